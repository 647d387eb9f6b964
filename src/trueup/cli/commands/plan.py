"""The plan command, and the options that apply shares with it."""

from __future__ import annotations

import shlex
from typing import Any, Literal

import click

from trueup.cli import options
from trueup.cli.flags import command, switch
from trueup.config.parse_address import parse_address, parse_target
from trueup.diagnostics import Error
from trueup.engine.engine import Engine
from trueup.engine.plans.model import Options, Plan
from trueup.render.text.plan import plan_text
from trueup.workdir.run import Session

LACKING = {
    "-json": 'Save a plan with "plan -out=FILE", and read it with "show -json FILE".',
    "-generate-config-out": 'For Route 53, "trueup adopt" writes the configuration.',
    "-state-out": "Copy the state there first, and name the copy with -state.",
    "-invoke": "Actions are not supported.",
    "-exclude": "Use -target.",
    "-allow-deferral": "Blocks with an unknown count or for_each are always deferred.",
}

# What a Session takes.
session_options = options.together(
    options.variables,
    options.dns,
    options.interactive,
    options.locking,
    options.parallelism,
    options.state_path,
    switch("-compact-warnings", help="Show only the titles of warnings."),
)
target_option = click.option(
    "-target", multiple=True, metavar="ADDRESS", help="Only this resource or module, and what it needs."
)
refresh_option = switch("-refresh", default=True, help="Trust the state, and do not read the live objects.")
# What `take_options` takes.
planning_options = options.together(
    switch("-destroy", help="Delete everything."),
    switch("-refresh-only", help="Only update the state from the live objects."),
    refresh_option,
    click.option("-replace", multiple=True, metavar="ADDRESS", help="Replace this instance."),
    target_option,
)


@command(lacking=LACKING)
@planning_options
@click.option("-out", metavar="FILE", help='Save the plan, for "trueup apply FILE".')
@switch("-detailed-exitcode", help="Exit with 0 for no changes, 1 for an error and 2 for changes.")
@session_options
def plan(out: str | None, detailed_exitcode: bool, **flags: Any) -> int:
    """Show what an apply would change. It changes nothing."""
    planning = take_options(flags)
    session = Session(**flags)
    if planning.mode != "destroy":
        session.require_files()
    with session.running("plan") as engine:
        found = make_plan(session, engine, planning)
        if not show_plan(session, found):
            return 1
        if out:
            from trueup.workdir.saved_plans import save

            save(session, engine, found, out)
            session.say(f"\nSaved the plan to: {out}")
            session.say(f"\nTo perform exactly these actions, run:\n    trueup apply {shlex.quote(out)}")
    return 2 if detailed_exitcode and not found.is_empty else 0


def take_options(flags: dict[str, Any]) -> Options:
    """Takes the planning options out of a command's parameters."""
    destroy, refresh_only = flags.pop("destroy", False), flags.pop("refresh_only", False)
    refresh, replace = flags.pop("refresh", True), tuple(map(parse_address, flags.pop("replace", ())))
    clashes = {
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
    return Options(mode, refresh, tuple(map(parse_target, flags.pop("target"))), replace)


def make_plan(session: Session, engine: Engine, planning: Options) -> Plan:
    state, recovered = engine.recover(session.backend, planning)
    found = engine.plan(state, planning)
    found.diagnostics += recovered
    return found


def show_plan(session: Session, found: Plan) -> bool:
    """Shows the plan or its errors, and tells whether it can be applied."""
    if not found.errored:
        session.say(plan_text(found))
    session.report(found.diagnostics)
    return not found.errored
