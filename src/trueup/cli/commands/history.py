"""The history and undo commands."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import click

from trueup.aws.route53.dns import names
from trueup.cli import options, terminal
from trueup.cli.flags import command, switch
from trueup.cli.running import new_run
from trueup.cli.signals import stop_at_once
from trueup.diagnostics import Error, has_errors
from trueup.engine.engine import stored_secrets
from trueup.render.history import history_json, history_text, undo_text
from trueup.render.style import counted, green
from trueup.upkeep.history.released import released_addresses
from trueup.upkeep.history.requests import restorations
from trueup.upkeep.history.runs import DnsRun, all_runs, at_or_below, find_run
from trueup.upkeep.history.undo import plan_undo
from trueup.workdir.run import Run


@command()
@click.argument("name", required=False)
@switch("-json", "as_json", help="Print the runs as JSON.")
@options.state_path
def history(name: str | None, as_json: bool, **flags: Any) -> None:
    """List what each run did to DNS, newest first. NAME is a DNS name or a run's id, to show only that."""
    run = new_run(**flags)
    run.tolerate_broken_files()
    runs = all_runs(run.backend.journal)
    secrets = {*stored_secrets(run.backend.read()), *(text for each in runs for text in each.secrets())}
    if name:
        runs = [each for each in runs if each.stamp.id == name] or _about(name, runs)
    if as_json:
        terminal.say_json(history_json(runs, secrets), indent=2)
    elif runs:
        terminal.say(history_text(runs, secrets, in_full=bool(name)))
    else:
        terminal.say(f"The history has no change{f' to {name}' if name else ''}.")


def _about(name: str, runs: list[DnsRun]) -> list[DnsRun]:
    top = names.canonical(name)
    narrowed = (
        replace(
            each,
            changes=at_or_below(name, each.changes),
            created_zones=[zone for zone in each.created_zones if names.within(zone, top)],
            deleted_zones=[zone for zone in each.deleted_zones if names.within(zone.name, top)],
        )
        for each in runs
    )
    return [each for each in narrowed if each.changes or each.created_zones or each.deleted_zones]


@command()
@click.argument("id", metavar="[RUN]", required=False)
@switch("-auto-approve", help="Do not ask for approval.")
@options.rules
@options.variables
@options.interactive
@options.locking
@options.state_path
@options.backup_path
def undo(id: str | None, auto_approve: bool, **flags: Any) -> int:
    """Put back the records of the last run, or of a given one. Exits with 2 if some are left alone."""
    run = new_run(**flags)
    run.tolerate_broken_files()
    run.tolerate_broken_variables()
    with run.running("undo") as engine:
        state, recovered = engine.recover(run.backend)
        plan = plan_undo(engine, state, find_run(run.backend.journal, id), run.rules)
        secrets = engine.context.secrets
        secrets.update(stored_secrets(state), plan.run.secrets())
        terminal.say(undo_text(plan, secrets))
        found = [*recovered, *plan.diagnostics, *released_addresses(engine, state, plan), *plan.left_alone]
        run.report(map(engine.secrets().hide_in, found))
        count = sum(each.writes for each in plan.reversals)
        if has_errors(found) or (count and not (auto_approve or _is_approved(run))):
            return 1
        found = engine.restore(state, run.backend, restorations(plan, state))
        run.report(found)
    if has_errors(found):
        terminal.say(f'\nThe undo is not finished. To do the rest, run "trueup undo {plan.run.stamp.id}".')
        return 1
    terminal.say("\n" + (green(f"Put back {counted(count, 'record')}.") if count else "Nothing to put back."))
    if plan.reversals and plan.run.stamp.operation != "undo":
        terminal.say("Revert the change in the files too, or the next apply will make it again.")
    return 2 if plan.left_alone else 0


def _is_approved(run: Run) -> bool:
    if not run.interactive:
        raise Error("Approval is needed", "Input is turned off. Pass -auto-approve.")
    terminal.say()
    with stop_at_once():
        if run.may_ask and terminal.confirm("Do you want to put these records back?"):
            return True
    terminal.say("Undo cancelled.")
    return False
