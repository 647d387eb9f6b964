"""`trueup sandbox`."""

from __future__ import annotations

import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from trueup.cli import flags, options, process, status
from trueup.cli.views.sandbox import show_copied, show_left, show_started
from trueup.diagnostics import Error
from trueup.operations.sandbox.launch import launch
from trueup.operations.sandbox.shell import marked_shell


@flags.command()
@flags.switch("-from-live", help="Start with a copy of the real state and its zones, which are only read.")
@options.variables_with(
    "Set a variable that -from-live needs to find the zones. A command inside needs its own -var.",
    "Read such variables from a file.",
)
@flags.switch("-throttle", help="Limit Route 53's requests and changes at AWS's rates.")
@click.option("-insync-delay", type=flags.Duration(), default=0, help="Keep each change PENDING this long.")
@click.argument("directory", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("command", metavar="[-- COMMAND]", nargs=-1)
def sandbox(
    from_live: bool,
    variables: Sequence[Any],
    throttle: bool,
    insync_delay: float,
    directory: Path,
    command: Sequence[str],
) -> int:
    """Run a command, or a shell, in a copy of DIR against an embedded AWS. Both are gone when it ends."""
    if variables and not from_live:
        raise Error(
            "Invalid command line",
            "Here -var and -var-file are only for -from-live. Give them to the command inside the sandbox.",
        )
    given = process.environment().variables
    with launch(directory, given, throttle=throttle, insync_delay=insync_delay) as inside:
        if from_live:
            from trueup.cli.running import open_project
            from trueup.operations.sandbox.rehearsal import copy_live

            show_copied(copy_live(open_project(variables=variables), directory, inside))
        show_started(directory, inside, is_shell=not command)
        with status.paused():
            if command:
                return _run(command, inside.directory, inside.variables)
            with marked_shell(inside.variables) as (shell, environment):
                code = _run(shell, inside.directory, environment)
    show_left(is_nested=bool(process.environment().sandbox))
    return code


def _run(command: Sequence[str], directory: Path, environment: Mapping[str, str]) -> int:
    # The terminal sends Ctrl-C to the command too, which needs AWS until it has wound down.
    signal.signal(signal.SIGINT, lambda *_: None)
    early: list[int] = []  # the command may be running before `Popen` has returned
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda number, _: early.append(number))
    try:
        child = subprocess.Popen(command, cwd=directory, env=environment)
    except OSError as error:
        raise Error("Cannot run the command", f"{command[0]}: {error.strerror}.") from None
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda number, _: child.send_signal(number))
    for received in early:
        child.send_signal(received)
    code = child.wait()
    return code if code >= 0 else 128 - code
