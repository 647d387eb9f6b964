"""Arguments that have nothing to point at, because what they are computed from is stopped or gone.

An empty list cannot carry its cause through an expression, as `AbsentText` does, and a stand-in member would
change its length. So the cause is sought afterwards, among the blocks that the argument's expression reads.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from trueup.config.addresses import Address, Mode
from trueup.diagnostics import Error
from trueup.engine.evaluation.settling_sources import provider_of
from trueup.engine.evaluation.value_store import ValueStore
from trueup.engine.graph.nodes import ResourceNode
from trueup.hcl.syntax import Body, Expression, Literal, TupleLiteral
from trueup.lang.access import EmptyList
from trueup.lang.evaluate import evaluate
from trueup.lang.references import references
from trueup.values.model import AbsentText, Object, Set, Unknown, Value
from trueup.values.ops import rebuild
from trueup.values.types import STRING, SetType

if TYPE_CHECKING:
    from trueup.engine.evaluation.walk import Instance


def with_absent_member(value_store: ValueStore, instance: Instance, config: Object) -> Object:
    """Gives an empty set one absent member, if that is why it is empty and nothing else gives a target."""
    names = _pointing(instance)
    if any(map(config.get, names)):
        return config
    written = instance.block.resource.body.attributes
    for name in names & written.keys():
        if isinstance(config[name], Set) and (
            cause := _cause(value_store, instance, written[name].expression)
        ):
            return config.replace({name: Set([AbsentText("", cause, True)], STRING)})
    return config


def with_unmade_absent(instance: Instance, config: Object) -> Object:
    """For a run that has failed: what would point at something still unknown has nothing to point at."""
    absent = AbsentText("", "The apply failed before the record's new target existed", True)

    def filled(value: Value) -> Value:
        if not isinstance(value, Unknown):
            return rebuild(value, filled) if isinstance(value, tuple | dict) else value
        if isinstance(value.type, SetType):
            return Set([absent], STRING)
        return absent if value.type is STRING else value

    return config.replace({name: filled(config[name]) for name in _pointing(instance) & config.keys()})


def without_empty_indexes(value_store: ValueStore, instance: Instance) -> Body | None:
    """The block's body, with an absent value for each that takes a member of a data source's empty list.

    None if there is none. A resource's missing instance stays an error, as the configuration itself says so.
    """
    absent: list[AbsentText] = []

    def mended(expression: Expression, is_list: bool) -> Expression:
        if isinstance(expression, TupleLiteral):
            return replace(expression, items=tuple(mended(item, False) for item in expression.items))
        try:
            evaluate(expression, instance.scope, instance.names)
        except Error as error:
            if isinstance(error, EmptyList) and (
                cause := _cause(value_store, instance, expression, ("data",))
            ):
                absent.append(text := AbsentText("", cause, True))
                return Literal(expression.range, (text,) if is_list else text)
        return expression

    body, fields = instance.block.resource.body, instance.service.schema.fields
    attributes = {
        name: replace(found, expression=mended(found.expression, fields[name].type is not STRING))
        for name, found in body.attributes.items()
        if name in _pointing(instance) and name in fields
    }
    return replace(body, attributes=body.attributes | attributes) if absent else None


def _pointing(instance: Instance) -> frozenset[str]:
    traits = instance.service.provider_instance.provider.traits(instance.address.type)
    return traits.pointing_arguments if instance.address.mode == "managed" else frozenset()


def _cause(
    value_store: ValueStore,
    instance: Instance,
    expression: Expression,
    modes: tuple[Mode, ...] = ("managed", "data"),
) -> str:
    causes = {
        provider_of(value_store.context.pool, block).why_empty(block.address, objects)
        for block in set(_read_by(value_store, instance.block, expression))
        if block.address.mode in modes and (objects := _objects(value_store, instance, block)) is not None
    }
    return "; ".join(sorted(filter(None, causes)))


def _read_by(value_store: ValueStore, block: ResourceNode, expression: Expression) -> Iterator[ResourceNode]:
    for reference in references(expression):
        if reference.steps[0] in ("count", "each"):
            node = block.repetition
        else:
            node = value_store.graph.names.resolve(block.module, reference)[0]
        if isinstance(node, ResourceNode):
            yield node
        elif node:
            yield from (other for other, _ in node.reads)


def _objects(value_store: ValueStore, reader: Instance, block: ResourceNode) -> dict[Address, Object] | None:
    """None if they are not all known."""
    is_sibling = block.module is reader.block.module
    modules = [reader.address.module] if is_sibling else value_store.module_instances(block.module.path)
    if isinstance(modules, Unknown):
        return None
    objects = {}
    for module in modules:
        keys = value_store.instances(block, module, frozenset())
        if isinstance(keys, Unknown):
            return None
        for address in (Address(module, *block.address[1:], key) for key in keys):
            found = value_store.peek(address, value_store.context.pool.of(block).schema)
            if found is None:
                return None
            objects[address] = found[0]
    return objects
