"""Plans one instance of a resource."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from trueup.config.addresses import Address
from trueup.config.schema import Schema
from trueup.diagnostics import Diagnostic, Error
from trueup.engine.evaluation.ignore_changes import ignored_marks
from trueup.engine.evaluation.stored_objects import hidden_paths, with_marks, with_provider_object
from trueup.engine.evaluation.walk import Instance, Walk
from trueup.engine.planning.imports import ImportTarget
from trueup.engine.planning.refresh import Refresher
from trueup.engine.runtime.scheduler import CallFailed
from trueup.providers.changes import Action, Change
from trueup.providers.protocol import Planned, ProviderObject
from trueup.providers.write_only import is_write_only
from trueup.state.secrets import secret_names
from trueup.values.marks import mark
from trueup.values.model import List, Object, Origin, Path, Unknown, Value
from trueup.values.ops import LEAVES, equal, is_known, rebuild, unknowns_to_null
from trueup.values.paths import at


async def plan_managed(
    walk: Walk, refresher: Refresher, instance: Instance, forced: str, wanted: ImportTarget | None
) -> Change:
    """`forced` is the reason to replace it, whatever the provider says."""
    block, address = instance.block, instance.address
    written, marks = walk.configuration(instance)
    prior = await refresher.get(address, instance.service)
    change = None
    if prior and refresher.is_put_off(address):
        warnings: list[Diagnostic] = []
        trial = instance._replace(diagnostics=warnings)
        change = await _change(walk, refresher, trial, forced, prior, written, marks)
        if change.action is Action.NO_OP:
            instance.diagnostics.extend(warnings)
        else:
            change, prior = None, await refresher.refresh(address, instance.service)
    if prior is None and wanted:
        prior = await _import(refresher, instance, wanted)
    change = change or await _change(walk, refresher, instance, forced, prior, written, marks)

    if prior:
        _update_record(walk, refresher, instance, change, prior)
    if change.action is Action.REPLACE and not block.resource.lifecycle.destroy:
        change.action, change.before, change.forgotten = Action.CREATE, None, change.before
    assert change.after is not None
    if block.resource.provisioners and change.action in (Action.CREATE, Action.REPLACE):
        from trueup.engine.evaluation.provisioners import check_provisioners

        names = {**instance.names, "self": mark(change.after, change.sensitive_after)}
        due = [
            p
            for p in block.resource.provisioners
            if p.when == "create" or (change.deletes and not change.create_before_destroy)
        ]
        check_provisioners(walk.context, due, instance.scope, names)
    walk.publish(instance, change.after, change.sensitive_after)
    return change


async def _change(
    walk: Walk,
    refresher: Refresher,
    instance: Instance,
    forced: str,
    prior: ProviderObject | None,
    written: Object,
    marks: tuple[Path, ...],
) -> Change:
    block, address, (provider_instance, schema), *_ = instance
    stored = refresher.state.objects.get(address)
    change = Change(address, provider_instance.address, schema, Action.CREATE, prior and prior.value, None)
    if stored:
        change.sensitive_before = hidden_paths(schema, change.before, stored.sensitive_paths)
        change.moved_from, change.import_id = refresher.origins.get(address), refresher.imported.get(address)
        if stored.tainted and forced != "replace_by_triggers":
            forced = "replace_because_tainted"

    change.written = written
    kept = None if stored and stored.tainted else prior
    planned, change.config = await walk.propose(instance, kept, written, marks, is_forced=bool(forced))
    if prior and not planned.held:
        change.replace_paths = differing(schema, planned.replace_paths, prior.value, planned.value)
        change.reason = forced or ("replace_because_cannot_update" if change.replace_paths else "")
        if kept and change.reason:
            kept = None
            planned, change.config = await walk.propose(instance, None, written, marks)
    if kept and change.config is not written:
        marks = ignored_marks(block.resource.lifecycle, change.sensitive_before, marks)
    change.sensitive_after = hidden_paths(schema, planned.value, marks)
    if change.sensitive_after:
        walk.context.conceal_names(secret_names(planned.value, change.sensitive_after))
    _decide(change, planned, kept)
    change.create_before_destroy = block in walk.create_first
    return change


def differing(
    schema: Schema, paths: Iterable[Path], before: Object, after: Object | None
) -> tuple[Path, ...]:
    """Providers also name paths that would force a replacement, but do not change.

    Of a write-only argument, only the provider can tell.
    """
    return tuple(p for p in paths if not equal(at(before, p), at(after, p)) or is_write_only(schema, p))


def stamped(address: Address, value: Object, config: Object) -> Object:
    """Each unknown attribute remembers where it came from. Providers hand them back blank."""
    changes = {}
    for name, item in value.items():
        if type(item) is Unknown:
            given = config[name]
            origins = given.origins if isinstance(given, Unknown) else None
            changes[name] = Unknown(
                item.type, origins or frozenset([Origin(str(address), name)]), item.not_null
            )
        elif type(item) not in LEAVES and not is_known(item):
            changes[name] = _stamped_within(item, config[name], Origin(str(address), name))
    return value.replace(changes) if changes else value


def _stamped_within(value: Value, given: Value, origin: Origin) -> Value:
    """Only what the provider computes is stamped, and not what the configuration leaves unknown."""
    if is_known(value):
        return value
    if is_known(given):
        if isinstance(value, Unknown):
            return Unknown(value.type, frozenset([origin]), value.not_null)
        return rebuild(value, lambda item: _stamped_within(item, None, origin))
    if isinstance(value, Object) and isinstance(given, dict):
        return value.replace({n: _stamped_within(item, given.get(n), origin) for n, item in value.items()})
    if isinstance(value, List) and isinstance(given, tuple) and len(value) == len(given):
        return List(
            [_stamped_within(*pair, origin) for pair in zip(value, given, strict=True)], value.element
        )
    return value


async def _import(refresher: Refresher, instance: Instance, wanted: ImportTarget) -> ProviderObject:
    try:
        return await refresher.import_(wanted.request, instance.service)
    except CallFailed:
        raise
    except Error as error:
        raise Error.of(d._replace(range=wanted.range) for d in error.diagnostics) from None


def _decide(change: Change, planned: Planned, kept: ProviderObject | None) -> None:
    assert planned.value is not None and change.config is not None
    change.is_unmade = planned.is_unmade
    if planned.held:
        change.held, change.reason, change.replace_paths = planned.held, "", ()
        change.action = Action.DELETE if planned.withdraw and change.before else Action.NO_OP
        value = change.before if change.before and not kept else planned.value
        # What will not be made has no id to wait for.
        change.after = unknowns_to_null(value) if is_known(change.config) else value
    elif kept and (planned.equivalent or planned.value is kept.value or equal(kept.value, planned.value)):
        marked_alike = _same_paths(change.sensitive_before, change.sensitive_after)
        change.action = Action.NO_OP if marked_alike else Action.UPDATE
        change.after = planned.value if planned.equivalent else kept.value
    else:
        change.action = Action.UPDATE if kept else Action.REPLACE if change.before else Action.CREATE
        change.after = stamped(change.address, planned.value, change.config)
        change.private = planned.private


def _same_paths(before: Sequence[Path], after: Sequence[Path]) -> bool:
    return before == after or set(before) == set(after)


def _update_record(
    walk: Walk, refresher: Refresher, instance: Instance, change: Change, prior: ProviderObject
) -> None:
    """What the state learns even if nothing is written: the order of deletes, and a new spelling."""
    block, stored = instance.block, refresher.state.objects[change.address]
    dependencies = walk.graph.dependencies(block.needs, block.loosely)
    if change.writes and change.import_id is not None:
        dependencies = stored.dependencies  # none, until it is written
    elif change.action is not Action.NO_OP or change.held:
        change.gains = tuple(name for name in dependencies if name not in stored.dependencies)
        dependencies = tuple(sorted({*dependencies, *stored.dependencies}))
    elif change.after is not None:
        if change.after is not prior.value:
            stored = with_provider_object(stored, prior._replace(value=change.after), change.schema)
            change.before = change.after
        stored = with_marks(stored, change.after, change.sensitive_after)
    create_first = block in walk.create_first
    if (dependencies, create_first) != (stored.dependencies, stored.create_before_destroy):
        stored = stored._replace(dependencies=dependencies, create_before_destroy=create_first)
    refresher.state.objects[change.address] = stored
