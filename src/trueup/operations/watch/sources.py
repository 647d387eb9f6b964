"""What address records point at: the instances, load balancers and data sources that they read."""

from __future__ import annotations

from collections.abc import Iterable

from trueup.aws.route53.types import RECORD, ZONE
from trueup.config.addresses import Address, ResourceAddress
from trueup.config.schema import Schema
from trueup.engine.engine import Engine, reachable
from trueup.state.model import State
from trueup.values.json import plain_json
from trueup.values.model import Object, Value
from trueup.values.ops import is_known


def read_by(engine: Engine, resource: ResourceAddress) -> set[ResourceAddress]:
    return {other for other, _ in engine.blocks[resource].reads}


def sources_of(engine: Engine, state: State, records: Iterable[Address]) -> set[Address]:
    """A resource is read by its id, but a data source by its arguments, so what those read counts too."""
    readers = {address.resource for address in records} & engine.blocks.keys()
    reached = reachable(
        {other for resource in readers for other in read_by(engine, resource)},
        lambda resource: read_by(engine, resource) if resource.mode == "data" else (),
    )
    resources = {resource for resource in reached if resource.type not in (RECORD, ZONE)}
    return {address for address in state.objects if address.resource in resources and not address.deposed}


def edited_data(engine: Engine, state: State, sources: Iterable[Address]) -> set[Address]:
    """The data sources that now ask another question than the state has the answer to."""
    data = {address for address in sources if address.mode == "data"}
    applied = set()
    for address, config in engine.configurations(state, data).items():
        stored = state.objects[address]
        if is_known(config) and _asks(config, engine.schema(address, stored.provider), state, address):
            applied.add(address)
    return data - applied


def _asks(config: Object, schema: Schema, state: State, address: Address) -> bool:
    stored = state.objects[address].attributes or {}
    for name, given in plain_json(config).items():
        field, had = schema.fields.get(name), stored.get(name)
        if given in (None, [], {}):
            # A provider fills in what is computed, and may have a default for a flag.
            if had and had is not True and not (field and field.computed):
                return False
        elif not _within(given, had):
            return False
    return True


def _within(given: Value, had: Value) -> bool:
    """Providers store an argument in their own spelling, and add to it."""
    match given, had:
        case dict(), {"type": _, "value": value} if len(had) == 2 and given.keys() != had.keys():
            return _within(given, value)  # how an argument of any type is stored
        case dict(), dict():
            return all(_within(item, had.get(key)) for key, item in given.items())
        case list(), list():
            return len(given) == len(had) and all(any(_within(a, b) for b in had) for a in given)
        case str(), str():
            return bool(given.removesuffix(".") == had.removesuffix("."))
    return bool(given is None or given == had or not (given or had))
