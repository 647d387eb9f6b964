"""Plans one instance of a data source: it is read now, or during apply."""

from __future__ import annotations

from trueup.diagnostics import Error, has_errors
from trueup.engine.objects import hidden_paths, with_live, with_marks
from trueup.engine.planning.managed import stamped
from trueup.engine.walk import Instance, Walk
from trueup.providers.changes import Action, Change
from trueup.providers.proposal import unknown_computed
from trueup.providers.protocol import Live
from trueup.state.model import State, Stored
from trueup.values.model import Object, Path
from trueup.values.ops import is_known


async def plan_data(walk: Walk, state: State, instance: Instance, *, must_wait: bool) -> Change:
    address, (station, schema) = instance.address, instance.service
    config, marks = walk.configuration(instance)
    change = Change(address, station.address, schema, Action.NO_OP, None, None, config)
    if is_known(config) and not must_wait:
        value, paths = await walk.query(instance, config, marks)
        change.before = value
        store_data(state, instance, value, paths)
    else:
        provider = await walk.ready(station)
        found = await walk.scheduler.offload(lambda: provider.validate(address, config))
        if has_errors(found):
            raise Error.of(found)
        instance.report(found)
        value = stamped(address, unknown_computed(schema, config), config)
        paths = hidden_paths(schema, value, marks)
        change.action = Action.READ
        change.reason = (
            "read_because_dependency_pending" if is_known(config) else "read_because_config_unknown"
        )
    change.after, change.sensitive_after = value, paths
    walk.publish(instance, value, paths)
    return change


def store_data(state: State, instance: Instance, value: Object, paths: tuple[Path, ...]) -> None:
    station, schema = instance.service
    stored = state.objects.get(instance.address)
    if stored is None or stored.provider.identity != station.address.identity:
        stored = Stored(station.address, None)
    state.objects[instance.address] = with_marks(with_live(stored, Live(value), schema), value, paths)
