"""The check command."""

from __future__ import annotations

import os
import sys
from typing import Any

import click

from trueup.cli import options, terminal
from trueup.cli.flags import command, switch
from trueup.cli.running import new_run
from trueup.diagnostics import Error
from trueup.render.check import check_annotations, check_json, check_markdown, check_text
from trueup.upkeep.check import terraform_plan
from trueup.upkeep.check.configuration_check import check_configuration
from trueup.upkeep.check.plan_check import check_plan
from trueup.upkeep.check.report import CheckReport
from trueup.values.model import Unknown
from trueup.workdir.run import Run


@command()
@click.argument("path", metavar="[PLAN.json]", required=False)
@switch("-offline", help="Use no AWS account.")
@switch("-json", "as_json", help="Print the report as JSON.")
@click.option(
    "-format", type=click.Choice(["dns", "markdown", "github"]), help="Text, a comment or annotations."
)
@options.rules
@options.variables
def check(path: str | None, offline: bool, as_json: bool, format: str | None, **flags: Any) -> int:
    """Check the configuration, or the JSON of a Terraform plan ("-" reads it from the input).

    It changes nothing, and exits with 2 on findings.
    """
    if as_json and format:
        raise Error("Incompatible options", "-json and -format cannot be used together.")
    run = new_run(**flags)
    run.environment = environment = run.environment._replace(native=True)
    try:
        if path is None:
            run.require_files()
            report = check_configuration(run, offline=offline)
        else:
            report = _check_plan(run, path, offline)
    except Error as error:
        if not (as_json or format in ("markdown", "github")):
            raise
        report = CheckReport(diagnostics=[d._replace(rule="") for d in error.diagnostics])
    if as_json:
        terminal.say_json(check_json(report), indent=2)
    elif format == "github":
        top = environment.first("GITHUB_WORKSPACE") or environment.started_in
        terminal.say(check_annotations(report, os.path.relpath(environment.directory, top)))
    else:
        terminal.say(check_markdown(report) if format == "markdown" else check_text(report))
    return report.exit_code


def _check_plan(run: Run, path: str, offline: bool) -> CheckReport:
    if path == "-":
        document = terraform_plan.parse(sys.stdin.buffer.read(), "The input")
    else:
        with open(run.environment.path(path), "rb") as file:
            document = terraform_plan.parse(file.read(), path)
    run.tolerate_broken_files()
    # Only the provider blocks are evaluated, with the values that the plan had.
    planned = terraform_plan.variables(document)
    values = {name: planned.get(name, Unknown()) for name in run.config.root.variables}
    with run.engine(values) as engine:
        report = check_plan(engine, document, run.rules, offline=offline)
    if any(found.title == "The configuration is broken" for found in run.warnings):
        report.not_checked.append(
            "The files here are broken, or a module is not installed. So findings lack their lines, and no "
            "trueup:ignore comment counts."
        )
    return report
