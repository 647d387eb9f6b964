"""Tells a failed create of the deletes that were made to wait for it, as they may be why it failed."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic
from trueup.engine.applying.steps import Step
from trueup.engine.evaluation.effect_links import provider_instance_of
from trueup.engine.graph.cycles import reachable
from trueup.engine.plans.model import Plan
from trueup.engine.runtime.context import RunContext
from trueup.engine.runtime.scheduler import Pending
from trueup.providers.changes import Action, Change, Half


def with_waiting_deletes(
    diagnostics: Sequence[Diagnostic], context: RunContext, plan: Plan, results: Mapping[Step, Pending[None]]
) -> list[Diagnostic]:
    undone = [step for step, result in results.items() if not result.succeeded]
    failed = {diagnostic.address for diagnostic in diagnostics if diagnostic.is_error}
    creates = {
        step: names for step in undone if (names := [str(c.address) for c in _creates(context, step, failed)])
    }
    if not creates:
        return list(diagnostics)
    waiting = (point for point, _ in (*plan.after, *plan.after_for_safety, *plan.after_if_possible))
    late = {point.address for point in waiting if isinstance(point, Half) and point.deletes}
    waiters: dict[Step, list[Step]] = defaultdict(list)
    for step in undone:
        for earlier in step.waits:
            waiters[earlier].append(step)
    hints = {}
    for step, names in creates.items():
        blocked = reachable([step], lambda earlier: waiters.get(earlier, []))
        deletes = [c.address for later in blocked for c in later.deletes if _was_made_late(context, c, late)]
        if deletes:
            hints.update(dict.fromkeys(names, _hint(sorted(deletes, key=lambda address: address.order))))
    return [
        d._replace(detail=f"{d.detail}\n\n{hints.pop(d.address)}".lstrip())
        if d.is_error and d.address in hints
        else d
        for d in diagnostics
    ]


def _is_record(context: RunContext, change: Change) -> bool:
    return provider_instance_of(context.pool, change).provider.traits(change.address.type).settles


def _creates(context: RunContext, step: Step, failed: Container[str]) -> Iterator[Change]:
    """A record is never refused for a reason that the delete of a target would mend."""
    for change in step.writes:
        is_create = change.action in (Action.CREATE, Action.REPLACE)
        if is_create and str(change.address) in failed and not _is_record(context, change):
            yield change


def _was_made_late(context: RunContext, change: Change, late: Container[Address]) -> bool:
    return change.action is Action.DELETE and change.address in late and not _is_record(context, change)


def _hint(deletes: Sequence[Address]) -> str:
    targets = dict.fromkeys(str(address._replace(deposed="")) for address in deletes)
    flags = " ".join(shlex.quote(f"-target={target}") for target in targets)
    return (
        f"The delete of {', '.join(targets)} waits for this create, so that DNS can move first. If that is "
        "what is in the way, as under a full quota, this command lets the delete go first, and its names are "
        f"down until the next apply:\n  trueup apply {flags}"
    )
