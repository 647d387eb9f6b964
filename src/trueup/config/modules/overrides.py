"""Merges the blocks of override files into the ones that they name, before anything is interpreted."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from trueup.config.arguments import Problems, constant
from trueup.diagnostics import Error
from trueup.hcl.body import content
from trueup.hcl.static import as_list
from trueup.hcl.syntax import Block, Body
from trueup.values.types import STRING

# Blocks that are merged by their own rules, so they must be told from arguments in JSON too.
_INNER: Mapping[str, Mapping[str, int]] = {
    "resource": {"dynamic": 1, "lifecycle": 0},
    "data": {"dynamic": 1, "lifecycle": 0},
    "ephemeral": {"dynamic": 1, "lifecycle": 0},
    "provider": {"dynamic": 1},
    "terraform": {"required_providers": 0, "backend": 1, "cloud": 0, "provider_meta": 1},
}
_FIXED = ("depends_on", "validation", "precondition", "postcondition")


def override(report: Problems, blocks: list[Block], overrides: list[Block]) -> list[Block]:
    result = list(blocks)
    places: dict[tuple[str, ...], list[int]] = {}  # blocks keep their places, as new ones go at the end
    for index, block in enumerate(blocks):
        places.setdefault((block.type, *block.labels), []).append(index)
    for block in overrides:
        with report.catching():
            if block.type == "terraform":
                result = [*(_superseded(b, block) if b.type == "terraform" else b for b in result), block]
            elif block.type == "locals":
                result = [*_without_locals(result, block), block]
            elif block.labels and block.type != "check":
                _merge_into(result, places.setdefault((block.type, *block.labels), []), block)
            else:
                detail = f'A "{block.type}" block can appear only in an ordinary file.'
                raise Error("Block cannot be overridden", detail, block.range)
    return result


def _merge_into(blocks: list[Block], namesakes: list[int], block: Block) -> None:
    for index in namesakes:
        if _alias(blocks[index]) == _alias(block):
            blocks[index] = _merge(blocks[index], block)
            return
    if block.type != "provider" or _alias(block):
        detail = f'No ordinary file declares {block.type} "{".".join(block.labels)}".'
        raise Error("Missing block to override", detail, block.range)
    namesakes.append(len(blocks))
    blocks.append(block)  # a default provider configuration exists even when it is not written


def _alias(block: Block) -> str:
    alias = block.body.attributes.get("alias") if block.type == "provider" else None
    return str(constant(alias.expression, STRING)) if alias else ""


def _kind(block: Block) -> str:
    return block.labels[0] if block.type == "dynamic" and block.labels else block.type


def _merge(base: Block, block: Block) -> Block:
    attributes, blocks = content(block.body, _INNER.get(block.type, {}))
    if "depends_on" in attributes and as_list(attributes["depends_on"].expression) == []:
        attributes = {name: attribute for name, attribute in attributes.items() if name != "depends_on"}
    names = {*attributes, *map(_kind, blocks)}
    for name in names.intersection(_FIXED):
        raise Error("Unsupported override", f'"{name}" cannot be overridden.', block.range)
    old_lifecycle = [b for b in content(base.body, _INNER.get(base.type, {}))[1] if b.type == "lifecycle"]
    blocks = [_merge(old_lifecycle[0], b) if b.type == "lifecycle" and old_lifecycle else b for b in blocks]
    kept = _without(base, names).body
    body = Body({**kept.attributes, **attributes}, kept.blocks + blocks, kept.range)
    body.is_json = kept.is_json or block.body.is_json
    return Block(base.type, base.labels, body, base.range)


def _without(block: Block, names: Collection[str], change: Callable[[Block], Block] = lambda b: b) -> Block:
    attributes, blocks = content(block.body, _INNER.get(block.type, {}))
    body = Body(
        {name: attribute for name, attribute in attributes.items() if name not in names},
        [change(inner) for inner in blocks if _kind(inner) not in names],
        block.body.range,
        block.body.is_json,
    )
    return Block(block.type, block.labels, body, block.range)


def _without_locals(blocks: list[Block], block: Block) -> list[Block]:
    declared = {name for base in blocks if base.type == "locals" for name in base.body.attributes}
    attributes, _ = content(block.body, {})
    for name, attribute in attributes.items():
        if name not in declared:
            raise Error("Missing block to override", f"No ordinary file sets local.{name}.", attribute.range)
    return [_without(base, attributes) if base.type == "locals" else base for base in blocks]


def _superseded(base: Block, block: Block) -> Block:
    """A `terraform` block, less the settings that an overriding one gives."""
    attributes, blocks = content(block.body, _INNER["terraform"])
    names = set(attributes)
    if any(inner.type in ("backend", "cloud") for inner in blocks):
        names |= {"backend", "cloud"}
    providers = {name for b in blocks if b.type == "required_providers" for name in b.body.attributes}
    return _without(base, names, lambda b: _without(b, providers) if b.type == "required_providers" else b)
