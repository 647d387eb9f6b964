"""Runs the rules over a configuration. With no state, it cannot tell which live records are its own."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from functools import partial

from trueup.aws.route53.offline import FixedZones
from trueup.aws.route53.types import EXCLUSIVE, RECORD, ZONE
from trueup.config.addresses import Mode, ResourceAddress
from trueup.diagnostics import Diagnostic, in_order
from trueup.dns.rules import targets
from trueup.dns_plan.record_types import why_unread
from trueup.engine.engine import BlockSummary, Engine
from trueup.operations.check.references import AWS
from trueup.operations.check.result import OFFLINE, CheckResult, failures, why_zones_unread
from trueup.project.all_rules import RULES
from trueup.project.catalog import as_served, handed_over
from trueup.project.project import Project


def check_configuration(project: Project, *, offline: bool) -> CheckResult:
    project.require_files()
    values = project.unknown_if_unset()
    later = handed_over(project.environment, as_served(project.environment, project.config, values))
    if ("managed", RECORD) in later:
        name = later["managed", RECORD].name
        reason = f'Any record: only the installed provider knows "{name}". Check a plan instead.'
        return CheckResult([], [reason])
    with project.engine(values, fixed_zones=FixedZones()) as engine:
        plan = engine.preview(partial(_is_native, engine, later))
        diagnostics = engine.with_value_lines(map(_with_its_limit, plan.diagnostics))
        not_checked = list(_unread_blocks(engine.blocks))
    not_checked += (
        f'{type}: only the installed provider knows "{each.name}".' for (_, type), each in later.items()
    )
    not_checked += (f"{resource}: {reason}." for resource, reason, _ in plan.deferred)
    if failures(diagnostics):
        return CheckResult(diagnostics, not_checked)
    if offline:
        not_checked.append(f"{OFFLINE} So a target that they lack goes unnoticed.")
        return CheckResult(diagnostics, not_checked)

    with project.engine(values) as engine:
        live = engine.with_value_lines(engine.preview(partial(_is_native, engine, later)).diagnostics)
    if errors := failures(live):
        not_checked.append(why_zones_unread(errors))
    reported = {(diagnostic.address, diagnostic.rule) for diagnostic in diagnostics}
    for diagnostic in live:
        # A rule that needs the state would take the configuration's own records for someone else's.
        is_sound = diagnostic.rule and RULES[diagnostic.rule].needs != "state"
        if is_sound and (diagnostic.address, diagnostic.rule) not in reported:
            diagnostics.append(diagnostic)
    return CheckResult(in_order(diagnostics), not_checked)


def _unread_blocks(blocks: Mapping[ResourceAddress, BlockSummary]) -> Iterator[str]:
    for address in sorted(address for address in blocks if address.mode == "managed"):
        if address.type == EXCLUSIVE:
            yield f"{address}: its records are read only from a plan."
        elif reason := why_unread(address.type):
            yield f"{address}: {reason}."


def _with_its_limit(diagnostic: Diagnostic) -> Diagnostic:
    """A zone that the files make counts as new, though others may have written to the live one."""
    if diagnostic.rule != targets.TARGET_MISSING.id:
        return diagnostic
    limit = "Only these files were searched. If the target is made elsewhere, check a plan instead."
    return diagnostic._replace(detail=f"{diagnostic.detail}\n{limit}")


def _is_native(engine: Engine, later: Container[tuple[Mode, str]], address: ResourceAddress) -> bool:
    if (address.mode, address.type) in later:
        return False
    return address.type in (RECORD, ZONE) and engine.blocks[address].provider.source.identity == AWS
