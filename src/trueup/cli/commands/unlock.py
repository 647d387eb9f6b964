"""`trueup force-unlock`."""

from __future__ import annotations

import click

from trueup.cli import flags, process
from trueup.cli.terminal import confirm, say
from trueup.cli.views import current_view
from trueup.state.backends.local import LocalBackend
from trueup.workdir.editing import open_store


@flags.command("force-unlock")
@flags.switch("-force", help="Do not ask first.")
@click.argument("lock_id")
def force_unlock(force: bool, lock_id: str) -> int:
    """Release a lock that a dead run left behind."""
    store = open_store(process.environment(), current_view(), None)
    risk = f"If the run that locked {store.name} is still alive, two runs can then write the state."
    if not (force or isinstance(store, LocalBackend) or confirm("Do you really want to force-unlock?", risk)):
        say("force-unlock cancelled.")
        return 1
    store.force_unlock(lock_id)
    say("The state has been successfully unlocked!")
    return 0
