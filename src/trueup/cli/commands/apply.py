"""The commands that change things: apply, destroy and refresh."""

from __future__ import annotations

from typing import Any

import click

from trueup.cli import options
from trueup.cli.commands.plan import (
    LACKING,
    minimal_refresh_option,
    planning_options,
    refresh_option,
    run_options,
    take_options,
    target_option,
)
from trueup.cli.flags import GIVEN, command, switch
from trueup.cli.running import open_project
from trueup.diagnostics import Error
from trueup.engine.plans.model import Options
from trueup.operations import plan_and_apply as operations

_auto_approve = switch("-auto-approve", help="Do not ask for approval.")


@command(lacking=LACKING)
@click.argument("path", metavar="[PLAN]", required=False)
@_auto_approve
@switch("-settle", help="Let a saved plan take further rounds, under the rules of -auto-approve.")
@planning_options
@run_options
@options.backup_path
def apply(path: str | None, auto_approve: bool, settle: bool, **flags: Any) -> int:
    """Plan and make the changes, or make those of a saved plan. Exits with 2 if work is left over."""
    planning = take_options(flags)
    if path is None:
        _require_approval(auto_approve)
        return operations.apply(open_project(**flags), planning, auto_approve)
    if planning != Options():
        raise Error(
            "Cannot change a saved plan",
            "-destroy, -refresh, -minimal-refresh, -refresh-only, -replace and -target "
            'belong to "trueup plan".',
        )
    given = {name for name, _ in click.get_current_context().meta[GIVEN]}
    return operations.apply_saved(open_project(**flags), path, given, settle=settle)


@command(lacking=LACKING)
@_auto_approve
@refresh_option
@minimal_refresh_option
@target_option
@run_options
@options.backup_path
def destroy(auto_approve: bool, **flags: Any) -> int:
    """Delete everything that the state holds."""
    planning = take_options(flags)._replace(mode="destroy")
    _require_approval(auto_approve)
    return operations.apply(open_project(**flags), planning, auto_approve)


@command(lacking=LACKING)
@target_option
@run_options
@options.backup_path
def refresh(**flags: Any) -> int:
    """Update the state from the live objects, without asking."""
    planning = take_options(flags)
    return operations.refresh(open_project(**flags), planning)


def _require_approval(auto_approve: bool) -> None:
    if click.get_current_context().meta[options.JSON] and not auto_approve:
        detail = "With -json nothing is asked. Pass -auto-approve, or apply a saved plan."
        raise Error("Plan file or auto-approve required", detail)
