"""The audit command."""

from __future__ import annotations

from typing import Any

import click

from trueup.cli import options, terminal
from trueup.cli.flags import command, switch
from trueup.cli.running import new_run
from trueup.render.audit import report_json, report_text
from trueup.upkeep.audit import auditor


@command()
@switch("-json", "as_json", help="Print the report as JSON.")
@click.option(
    "-elsewhere",
    multiple=True,
    metavar="PATTERN",
    help="A target that is in another account, and so is not checked. * matches any text.",
)
@switch("-query", help="Also ask the zones' name servers, and their parents'.")
@options.rules
@options.variables
@options.interactive
@options.locking
@options.state_path
def audit(as_json: bool, elsewhere: tuple[str, ...], query: bool, **flags: Any) -> int:
    """Look for broken delegations and dangling records. Changes nothing, and exits with 2 on findings."""
    run = new_run(**flags)
    run.interactive &= not as_json
    run.require_files()
    with run.engine() as engine, run.locked("audit"):
        state, _ = engine.recover(run.backend)
        report = auditor.audit(engine, state, elsewhere, run.rules, query=query)
    if as_json:
        terminal.say_json(report_json(report), indent=2)
    else:
        terminal.say(report_text(report))
    return 2 if report.findings else 0
