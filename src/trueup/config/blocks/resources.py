"""Resource, data and ephemeral blocks: their meta-arguments and lifecycle."""

from __future__ import annotations

from trueup.config.addresses import Mode, ModulePath, ResourceAddress
from trueup.config.arguments import (
    Arguments,
    Problems,
    bare_steps,
    check_name,
    forbid_blocks,
    provider_name,
)
from trueup.config.blocks.provisioners import read_provisioners
from trueup.config.model import Lifecycle, MapKey, Resource
from trueup.config.modules.provider_wiring import Wiring
from trueup.diagnostics import Error
from trueup.hcl.static import as_keyword, as_native, as_traversal
from trueup.hcl.syntax import Block, Body, Expression, Literal
from trueup.lang.references import references
from trueup.values.model import Path

_MODES: dict[str, Mode] = {"resource": "managed", "data": "data", "ephemeral": "ephemeral"}
_NAMES = ("count", "for_each", "provider", "depends_on")
_MANAGED_BLOCKS = {"lifecycle": 0, "provisioner": 1, "connection": 0, "_": 0}
_DATA_BLOCKS = {"lifecycle": 0, "_": 0}
_META = frozenset({*_NAMES, *_MANAGED_BLOCKS})
_LIFECYCLE = ("create_before_destroy", "prevent_destroy", "ignore_changes", "replace_triggered_by", "destroy")
_NOT_RESOURCES = ("var", "local", "module", "data", "ephemeral", "path", "terraform", "each", "count", "self")


def read_resource(report: Problems, block: Block, path: ModulePath, wiring: Wiring) -> Resource:
    type, name = block.labels
    check_name(type, "resource type", block.range)
    check_name(name, "resource", block.range)
    managed = block.type == "resource"
    address = ResourceAddress(path, _MODES[block.type], type, name)
    provider = type.partition("_")[0], ""
    written = block.body
    forbid_blocks(report, block, ("locals",))
    if _META.isdisjoint(written.attributes) and not (
        written.blocks and any(b.type in _META for b in written.blocks)
    ):
        body = Body(written.attributes, written.blocks, block.range, written.is_json)
        return Resource(address, block.range, body, wiring.resolve(provider, block.range))

    arguments = Arguments(report, block, _NAMES, _MANAGED_BLOCKS if managed else _DATA_BLOCKS, open=True)
    body = Body(arguments.rest, arguments.rest_blocks, block.range, written.is_json)
    if escaped := arguments.one("_"):  # holds a provider's arguments that are named like meta-arguments
        for twice in body.attributes.keys() & escaped.body.attributes.keys():
            detail = f'"{twice}" is also set outside the "_" block. Remove one.'
            report.forbid("Duplicate argument", detail, escaped.body.attributes[twice].range)
        body.attributes.update(escaped.body.attributes)
        body.blocks.extend(escaped.body.blocks)
    connections = arguments.all("connection")
    chosen, lifecycle = arguments.get("provider"), arguments.one("lifecycle")
    return Resource(
        address,
        block.range,
        body,
        wiring.resolve(provider_name(report, chosen) if chosen else provider, (chosen or block).range),
        *arguments.repetition(),
        arguments.depends_on(),
        _lifecycle(report, lifecycle, managed) if lifecycle else Lifecycle(),
        read_provisioners(arguments),
        connections[0].body if connections else None,
    )


def _lifecycle(report: Problems, block: Block, managed: bool) -> Lifecycle:
    arguments = Arguments(
        report, block, _LIFECYCLE if managed else (), {"precondition": 0, "postcondition": 0}
    )
    ignored = arguments.get("ignore_changes")
    ignore_all = ignored is not None and as_keyword(ignored) == "all"
    paths = []
    for item in () if ignore_all else arguments.items("ignore_changes"):
        with report.catching():
            paths.append(_ignored_path(report, item))
    triggers = [as_native(item) or item for item in arguments.items("replace_triggered_by")]
    for trigger in triggers:
        with report.catching():
            _check_trigger(trigger)
    return Lifecycle(
        arguments.flag("create_before_destroy"),
        arguments.flag("prevent_destroy"),
        ignore_all,
        tuple(paths),
        tuple(triggers),
        arguments.conditions("precondition"),
        arguments.conditions("postcondition"),
        destroy=arguments.get("destroy") is None or arguments.flag("destroy"),
    )


def _ignored_path(report: Problems, item: Expression) -> Path:
    if isinstance(item, Literal) and item.value == "*":
        raise Error("Invalid ignore_changes wildcard", "Write ignore_changes = all.", item.range)
    path = tuple(step for step in bare_steps(report, item) if step is not None)
    if isinstance(path[-1], str) and item.range.text.rstrip('"').endswith('"]'):
        return *path[:-1], MapKey(path[-1])
    return path


def _check_trigger(expression: Expression) -> None:
    title = "Invalid replace_triggered_by expression"
    traversal = as_traversal(expression)
    if traversal is None or traversal[0] in _NOT_RESOURCES or not traversal[1]:
        raise Error(title, "Name a managed resource, one of its instances or an attribute.", expression.range)
    for key in traversal[1]:
        for steps, range in () if isinstance(key, str) else references(key):
            if steps[:2] not in (("count", "index"), ("each", "key")):
                raise Error(title, "A key here may use only count.index or each.key.", range)
