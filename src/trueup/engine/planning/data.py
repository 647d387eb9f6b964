"""Plans one instance of a data source: it is read now, or during apply."""

from __future__ import annotations

from trueup.diagnostics import Error, has_errors
from trueup.engine.evaluation.stored_objects import hidden_paths, with_marks, with_provider_object
from trueup.engine.evaluation.walk import Instance, Walk
from trueup.engine.planning.managed import stamped
from trueup.engine.runtime.error_context import as_warnings
from trueup.providers.changes import Action, Change
from trueup.providers.proposal import unknown_computed
from trueup.providers.protocol import ProviderObject
from trueup.state.model import State, Stored
from trueup.values.model import Object, Path
from trueup.values.ops import is_known

CHECK_NESTED = "read_because_check_nested"


async def plan_data(
    walk: Walk, state: State, instance: Instance, *, must_wait: bool, is_read_again: bool
) -> Change:
    """A check's data source is read now and, with `is_read_again`, once more at the end of the apply."""
    address, (provider_instance, schema) = instance.address, instance.service
    config, marks = walk.configuration(instance)
    change = Change(address, provider_instance.address, schema, Action.NO_OP, None, None, config)
    is_due = is_known(config) and not must_wait
    # A check forgives a read that fails, but not a mistake in the block.
    if not is_due or instance.block.resource.check:
        provider = await walk.ready(provider_instance)
        found = await walk.scheduler.offload(lambda: provider.validate(address, config))
        if has_errors(found):
            raise Error.of(found)
        instance.report(() if is_due else found)
    if is_due:
        value, paths = await read_data(walk, state, instance, config, marks)
        if is_read_again:
            change.action, change.reason = Action.READ, CHECK_NESTED
        else:
            change.before = value
    else:
        value, paths = _unread(instance, config, marks)
        change.action = Action.READ
        change.reason = (
            "read_because_dependency_pending" if is_known(config) else "read_because_config_unknown"
        )
    change.after, change.sensitive_after = value, paths
    walk.publish(instance, value, paths)
    return change


async def read_data(
    walk: Walk, state: State, instance: Instance, config: Object, marks: tuple[Path, ...]
) -> tuple[Object, tuple[Path, ...]]:
    """Reads it into the state. In a check, a failure is a warning and leaves its values unknown."""
    check = instance.block.resource.check
    try:
        value, paths = await walk.query(instance, config, marks)
    except Error as error:
        if not check:
            raise
        reasons = (f"{diagnostic.title}: {diagnostic.detail}" for diagnostic in error.diagnostics)
        walk.context.failed_reads[instance.address.module, check] = "\n".join(reasons)
        instance.report(as_warnings(error.diagnostics))
        state.objects.pop(instance.address, None)
        return _unread(instance, config, marks)
    if check:
        walk.context.failed_reads.pop((instance.address.module, check), None)
    store_data(state, instance, value, paths)
    return value, paths


def store_data(state: State, instance: Instance, value: Object, paths: tuple[Path, ...]) -> None:
    provider_instance, schema = instance.service
    stored = state.objects.get(instance.address)
    if stored is None or stored.provider.identity != provider_instance.address.identity:
        stored = Stored(provider_instance.address, None)
    state.objects[instance.address] = with_marks(
        with_provider_object(stored._replace(attributes=None), ProviderObject(value), schema), value, paths
    )


def _unread(instance: Instance, config: Object, marks: tuple[Path, ...]) -> tuple[Object, tuple[Path, ...]]:
    schema = instance.service.schema
    value = stamped(instance.address, unknown_computed(schema, config), config)
    return value, hidden_paths(schema, value, marks)
