"""Reads the backend and the provider blocks of a root module whose other parts may be broken."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from trueup.config.arguments import Problems
from trueup.config.decode import body_references
from trueup.config.loader import build
from trueup.config.model import Config
from trueup.config.modules.files import Files
from trueup.config.modules.module_tree import read_outline
from trueup.diagnostics import Error, Range, Source
from trueup.environment import Environment
from trueup.hcl.syntax import Block, Body

_KEPT = ("terraform", "provider", "variable", "locals")
# Such a block as `fmt` lays it out: on one line, or up to a brace in the first column.
_BLOCK = re.compile(rf"^(?:{'|'.join(_KEPT)})\b(?:[^\n]*\}}\s*?$|.*?^\}})", re.MULTILINE | re.DOTALL)


def load_settings(environment: Environment) -> Config:
    """An argument that refers to anything but variables and locals is left out."""
    report = Problems()
    reader = _Settings(report, environment.directory)
    root = build(report, read_outline(report, reader, ".", (), lambda *_: None, environment))
    return Config(root, reader.texts, is_partial=True)


class _Settings(Files):
    def blocks(self, directory: str, caller: Range | None = None) -> list[Block]:
        blocks = [block for block in super().blocks(directory, caller) if block.type in _KEPT]
        declared = None
        while declared != (declared := set(_names(blocks))):
            blocks = [replace(block, body=_resolvable(block, declared)) for block in blocks]
        return blocks

    def _blocks_in(self, source: Source) -> list[Block]:
        with suppress(Error):
            return super()._blocks_in(source)
        blocks = []
        for found in _BLOCK.finditer(source.text):
            with suppress(Error):
                lines_above = "\n" * source.text.count("\n", 0, found.start())
                blocks += super()._blocks_in(Source(source.name, lines_above + found[0]))
        return blocks


def _names(blocks: Sequence[Block]) -> Iterator[tuple[object, ...]]:
    for block in blocks:
        if block.type == "variable":
            yield "var", block.labels[0]
        elif block.type == "locals":
            yield from (("local", name) for name in block.body.attributes)


def _resolvable(block: Block, declared: set[tuple[object, ...]]) -> Body:
    body = block.body

    def resolves(part: Body) -> bool:
        steps: Iterable[tuple[object, ...]] = (reference.steps for reference in body_references(part))
        return all(each[0] in ("path", "terraform") or each[:2] in declared for each in steps)

    if block.type == "terraform":
        return body
    if block.type == "variable":
        return replace(body, blocks=[])  # its validations may refer to anything
    return replace(
        body,
        attributes={
            name: attribute
            for name, attribute in body.attributes.items()
            if resolves(replace(body, attributes={name: attribute}, blocks=[]))
        },
        blocks=[inner for inner in body.blocks if resolves(replace(body, attributes={}, blocks=[inner]))],
    )
