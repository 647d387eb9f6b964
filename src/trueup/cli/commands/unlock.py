"""`trueup force-unlock`."""

from __future__ import annotations

import click

from trueup.cli import flags
from trueup.cli.state_access import state_access
from trueup.cli.terminal import confirm, say
from trueup.operations import state


@flags.command("force-unlock")
@flags.switch("-force", help="Do not ask first.")
@click.argument("lock_id")
def force_unlock(force: bool, lock_id: str) -> int:
    """Release a lock that a dead run left behind."""

    def approves(state_name: str) -> bool:
        risk = f"If the run that locked {state_name} is still alive, two runs can then write the state."
        return force or confirm("Do you really want to force-unlock?", risk)

    if not state.force_unlock(state_access(), lock_id, approves):
        say("force-unlock cancelled.")
        return 1
    say("The state has been successfully unlocked!")
    return 0
