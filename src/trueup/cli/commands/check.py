"""The check command."""

from __future__ import annotations

from typing import Any

import click

from trueup.cli import options, process, terminal
from trueup.cli.flags import command, switch
from trueup.cli.running import open_project
from trueup.diagnostics import Error, explain
from trueup.operations.check import terraform_plan
from trueup.operations.check.configuration_check import check_configuration
from trueup.operations.check.plan_check import check_plan
from trueup.operations.check.result import CheckResult
from trueup.project.project import Project
from trueup.render.check import check_annotations, check_json, check_markdown, check_sarif, check_text


@command()
@click.argument("path", metavar="[PLAN.json]", required=False)
@switch("-offline", help="Use no AWS account.")
@switch("-json", "as_json", help="Print the report as JSON.")
@click.option(
    "-format",
    type=click.Choice(["dns", "markdown", "github", "sarif"]),
    help="Text, a comment, annotations or SARIF.",
)
@click.option(
    "-state", "state_path", metavar="FILE", help="The state that the plan was made from, for its order."
)
@click.option(
    "-drain",
    metavar="DURATION",
    help="The longest that cached answers may lead to what is deleted, or off. The default is 5m.",
)
@options.rules
@options.variables
def check(
    path: str | None, state_path: str | None, offline: bool, as_json: bool, format: str | None, **flags: Any
) -> int:
    """Check the configuration, or the JSON of a Terraform plan ("-" reads it from the input).

    It changes nothing, and exits with 2 on findings.
    """
    environment = process.environment()
    try:
        if as_json and format:
            raise Error("Incompatible options", "-json and -format cannot be used together.")
        project = open_project(needs="everything" if path is None else "settings", **flags)
        result = _run(project, path, state_path, offline=offline)
    except Exception as failure:
        if not (as_json or format in ("markdown", "github", "sarif")):
            raise
        # A program reads these formats, and needs a report whatever went wrong.
        result = CheckResult.of_failure(explain(failure, environment.debug))
    if as_json:
        terminal.say_json(check_json(result), indent=2)
    elif format == "github":
        terminal.say(check_annotations(result, process.folder_in_repository()))
    elif format == "sarif":
        terminal.say_json(check_sarif(result, process.folder_in_repository()), indent=2)
    else:
        terminal.say(check_markdown(result) if format == "markdown" else check_text(result))
    return result.exit_code


def _run(project: Project, path: str | None, state_path: str | None, *, offline: bool) -> CheckResult:
    project.environment = project.environment._replace(native=True)
    if path is None:
        if state_path:
            raise Error("Incompatible options", "-state goes with a plan. Name the plan's JSON file too.")
        return check_configuration(project, offline=offline)
    if path == "-":
        document = terraform_plan.parse(terminal.read_input(), "The input")
    else:
        document = terraform_plan.read(project.environment.path(path), path)
    state = (
        terraform_plan.read_state(project.environment.path(state_path), state_path) if state_path else None
    )
    return check_plan(project, document, state, offline=offline)
