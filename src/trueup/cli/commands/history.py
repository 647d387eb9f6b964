"""The history and undo commands."""

from __future__ import annotations

import sys
from typing import Any

import click

from trueup.cli import options, terminal
from trueup.cli.flags import command, switch
from trueup.cli.running import open_project
from trueup.cli.signals import stop_at_once
from trueup.operations.history.listing import list_history
from trueup.operations.history.planning import UndoPlan
from trueup.operations.history.undo import undo_run
from trueup.render.diagnostics import diagnostics_text
from trueup.render.history import history_json, history_text, undo_result_text, undo_text


@command()
@click.argument("name", metavar="[NAME|VALUE|RUN]", required=False)
@switch("-value", "is_value", help="Look for a name among the values: show the records that pointed at it.")
@switch("-json", "as_json", help="Print the runs as JSON.")
@switch("-offline", help="Do not ask Route 53 for other clients' changes.")
@options.state_path
def history(name: str | None, is_value: bool, as_json: bool, offline: bool, **flags: Any) -> None:
    """List what each run did to DNS, newest first. Give a DNS name, a value or a run to see only that."""
    project = open_project(needs="settings", **flags)
    runs, faults, others = list_history(project, name, is_value=is_value, offline=offline)
    if as_json:
        terminal.say_json(history_json(runs, others), indent=2)
    else:
        terminal.say(history_text(runs, others, name))
    if faults:
        terminal.say(diagnostics_text(faults), stream=sys.stderr)


@command()
@click.argument("id", metavar="[RUN]", required=False)
@click.option("-name", metavar="NAME", help="Put back only the records of this DNS name.")
@switch("-auto-approve", help="Do not ask for approval.")
@click.option("-drain", metavar="off", help="Also delete the records that cached answers may still lead to.")
@options.rules
@options.variables
@options.interactive
@options.locking
@options.state_path
@options.backup_path
def undo(id: str | None, name: str | None, auto_approve: bool, **flags: Any) -> int:
    """Put back the records of the last run, or of a given one. Exits with 2 if some are left alone."""
    project = open_project(needs="settings", **flags)
    result = undo_run(project, _UndoView(), id, name, auto_approve=auto_approve)
    terminal.say(undo_result_text(result))
    if result.status != "done":
        return 1
    return 0 if result.plan.is_whole else 2


class _UndoView:
    def planned(self, plan: UndoPlan) -> None:
        terminal.say(undo_text(plan))
        terminal.stop_if_unwritable()

    def ask_to_undo(self) -> bool:
        terminal.say()
        with stop_at_once():
            return terminal.confirm("Do you want to put these records back?")
