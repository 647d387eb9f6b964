"""The audit command."""

from __future__ import annotations

from typing import Any

import click

from trueup.cli import options, process, terminal
from trueup.cli.flags import command, switch
from trueup.cli.running import open_project
from trueup.diagnostics import Error
from trueup.operations.audit import auditor
from trueup.render.audit import audit_json, audit_text
from trueup.render.audit_reports import audit_markdown, audit_sarif


@command()
@switch("-json", "as_json", help="Print the report as JSON.")
@click.option("-format", type=click.Choice(["markdown", "sarif"]), help="A comment, or SARIF.")
@click.option(
    "-elsewhere",
    multiple=True,
    metavar="PATTERN",
    help="A target that is in another account, and so is not checked. * matches any text.",
)
@switch("-account", help="Audit every zone of the account. It needs no configuration.")
@switch("-query", help="Also ask the zones' name servers and their parents', and look up outside names.")
@options.rules
@options.variables
@options.interactive
@options.locking
@options.state_path
def audit(
    as_json: bool, format: str | None, elsewhere: tuple[str, ...], query: bool, account: bool, **flags: Any
) -> int:
    """Look for broken delegations and dangling records. Changes nothing, and exits with 2 on findings."""
    if as_json and format:
        raise Error("Incompatible options", "-json and -format cannot be used together.")
    project = open_project(**flags)
    project.interactive &= not (as_json or format)
    result = auditor.audit(project, elsewhere, query=query, account=account)
    if as_json:
        terminal.say_json(audit_json(result), indent=2)
    elif format == "sarif":
        terminal.say_json(audit_sarif(result, process.folder_in_repository()), indent=2)
    else:
        terminal.say(audit_markdown(result) if format else audit_text(result))
    return 2 if result.has_errors else 0
