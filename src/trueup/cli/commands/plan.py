"""The plan command, and the options that apply shares with it."""

from __future__ import annotations

from typing import Any, Literal

import click

from trueup.cli import options
from trueup.cli.flags import command, switch
from trueup.cli.running import open_project
from trueup.config.parse_address import parse_address, parse_target
from trueup.diagnostics import Error
from trueup.engine.plans.model import Options
from trueup.operations import plan_and_apply as operations

LACKING = {
    "-generate-config-out": 'For Route 53, "trueup adopt" writes the configuration.',
    "-state-out": "Copy the state there first, and name the copy with -state.",
    "-invoke": "Actions are not supported.",
    "-exclude": "Use -target.",
    "-allow-deferral": "Blocks with an unknown count or for_each are always deferred.",
}

# What `open_project` takes.
run_options = options.together(
    options.variables,
    options.dns,
    options.drain,
    options.interactive,
    options.json_stream,
    options.plan_format,
    options.locking,
    options.parallelism,
    options.state_path,
    switch("-compact-warnings", help="Show only the titles of warnings."),
)
target_option = click.option(
    "-target", multiple=True, metavar="ADDRESS", help="Only this resource or module, and what it needs."
)
refresh_option = switch("-refresh", default=True, help="Trust the state, and do not read the live objects.")
minimal_refresh_option = switch("-minimal-refresh", help="Read only the objects that the plan would change.")
# What `take_options` takes.
planning_options = options.together(
    switch("-destroy", help="Delete everything."),
    switch("-refresh-only", help="Only update the state from the live objects."),
    refresh_option,
    minimal_refresh_option,
    click.option("-replace", multiple=True, metavar="ADDRESS", help="Replace this instance."),
    target_option,
)


@command(lacking=LACKING)
@planning_options
@click.option("-out", metavar="FILE", help='Save the plan, for "trueup apply FILE".')
@switch("-detailed-exitcode", help="Exit with 0 for no changes, 1 for an error and 2 for changes.")
@run_options
def plan(out: str | None, detailed_exitcode: bool, **flags: Any) -> int:
    """Show what an apply would change. It changes nothing."""
    planning = take_options(flags)
    planned = operations.plan(open_project(**flags), planning, out)
    if planned.errored:
        return 1
    return 2 if detailed_exitcode and not planned.is_empty else 0


def take_options(flags: dict[str, Any]) -> Options:
    """Takes the planning options out of a command's parameters."""
    destroy, refresh_only = flags.pop("destroy", False), flags.pop("refresh_only", False)
    refresh, replace = flags.pop("refresh", True), tuple(map(parse_address, flags.pop("replace", ())))
    minimal = flags.pop("minimal_refresh", False)
    clashes = {
        "-minimal-refresh and -refresh-only": minimal and refresh_only,
        "-minimal-refresh and -refresh=false": minimal and not refresh,
        "-destroy and -refresh-only": destroy and refresh_only,
        "-refresh-only and -refresh=false": refresh_only and not refresh,
        "-replace and -destroy": replace and destroy,
        "-replace and -refresh-only": replace and refresh_only,
    }
    for pair, given in clashes.items():
        if given:
            raise Error("Incompatible options", f"{pair} cannot be used together.")
    for address in replace:
        if address.mode == "data":
            raise Error("Invalid -replace address", f"{address} is a data source, which is only read.")
    mode: Literal["normal", "destroy", "refresh-only"]
    mode = "destroy" if destroy else "refresh-only" if refresh_only else "normal"
    targets = tuple(map(parse_target, flags.pop("target")))
    return Options(mode, refresh and not minimal, targets, replace, minimal_refresh=minimal)
