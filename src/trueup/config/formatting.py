"""What `fmt` makes of a file: HCL's layout, after Terraform's rewrites of older spellings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from trueup.hcl.layout import lay_out
from trueup.hcl.parser import parse_file
from trueup.hcl.source import decode
from trueup.hcl.syntax import Block, Body
from trueup.hcl.tokens import Token, tokenize
from trueup.hcl.writer import quote

_OLD_TYPES = {
    '"string"': "string",
    '"list"': "list(string)",
    '"map"': "map(string)",
    **{name: f"{name}(any)" for name in ("list", "map", "set")},
}


def formatted(name: str, data: bytes) -> bytes:
    body = parse_file(decode(name, data))
    text = data.decode("utf-8-sig")  # with its own line endings, which are kept
    margin = len(text) - len(text.rstrip(" \t"))
    tokens = tokenize(text)
    if tokens and tokens[-1].kind == "comment" and not tokens[-1].text.startswith("/*"):
        margin *= tokens[-1].ends_line  # or the spaces are part of the comment
    return (lay_out(list(_rewritten(tokens, _blocks(body)))) + " " * margin).encode()


def _blocks(body: Body) -> Iterator[Block]:
    for block in body.blocks:
        yield block
        yield from _blocks(block.body)


def _rewritten(tokens: Sequence[Token], blocks: Iterator[Block]) -> Iterator[Token]:
    inside: list[str] = []  # the types of the open blocks
    position = 0
    while position < len(tokens):
        token = tokens[position]
        yield token
        position += 1
        if token.kind == "}":
            inside.pop()
        if token.kind != "name":
            continue
        end = _end_of_item(tokens, position)
        rest = tokens[position:end]
        if tokens[_past_comments(tokens, position)].kind == "=":
            yield from _attribute(rest, is_type=inside == ["variable"] and token.text == "type")
        else:
            yield from _labels(rest, next(blocks))
            inside.append(token.text)
        position = end


def _past_comments(tokens: Sequence[Token], position: int, step: int = 1) -> int:
    while tokens[position].kind == "comment":
        position += step
    return position


def _end_of_item(tokens: Sequence[Token], start: int) -> int:
    """Where an attribute ends, or a block's header."""
    is_block = tokens[_past_comments(tokens, start)].kind != "="
    depth = 0
    for position in range(start, len(tokens)):
        token = tokens[position]
        if not depth and (token.kind == "{" if is_block else token.ends_line or token.kind == "}"):
            return position
        depth += token.nesting
    return len(tokens)


def _labels(header: Sequence[Token], block: Block) -> Iterator[Token]:
    """Labels are quoted. Of the comments among them, only those after the last are kept."""
    for label in block.labels:
        yield from tokenize(quote(label))
    yield from header[_past_comments(header, len(header) - 1, -1) + 1 :] if block.labels else header


def _attribute(rest: Sequence[Token], is_type: bool) -> list[Token]:
    """`rest` is all that follows the name."""
    start = _past_comments(rest, _past_comments(rest, 0) + 1)
    end = _past_comments(rest, len(rest) - 1, -1) + 1
    value = rest[start:end]
    if not is_type:
        value = _unwrapped(value)
    elif newer := _OLD_TYPES.get("".join(token.text for token in value)):
        value = tokenize(newer)
    return [*rest[:start], *value, *rest[end:]]


def _unwrapped(value: Sequence[Token]) -> Sequence[Token]:
    """`"${x}"` is written `x`."""
    if [token.kind for token in (*value[:2], *value[-2:])] != ["string", "${", "sequence end", "string end"]:
        return value
    inner, strings = list(value[2:-2]), 0
    for token in inner:
        strings += (token.kind == "string") - (token.kind == "string end")
        if not strings and token.kind in ("${", "sequence end"):
            return value
    while inner[0].kind == "\n":
        inner.pop(0)
    while inner[-1].kind == "\n":
        inner.pop()
    if any(token.kind == "\n" for token in inner) and (inner[0].kind, inner[-1].kind) != ("(", ")"):
        return [Token("(", "("), *inner, Token(")", ")")]
    return inner
