"""`trueup init` and `trueup get`."""

from __future__ import annotations

from typing import Any

import click

from trueup.cli import flags, options, process
from trueup.cli.views import choose_view
from trueup.diagnostics import Error
from trueup.operations.init import InitOptions, get_modules, initialize

_NO_TESTS = "trueup has no test command."


@flags.command(
    lacking={
        "-from-module": "Copy the module's files here first.",
        "-test-directory": _NO_TESTS,
    }
)
@flags.switch("-backend", "with_backend", default=True, help="Leave the backend alone.")
@click.option("-backend-config", multiple=True, metavar="FILE|KEY=VALUE", help="Add to the backend block.")
@flags.switch("-migrate-state", help="Copy the state to a backend that has changed.")
@flags.switch("-force-copy", help="The same, without asking.")
@flags.switch("-reconfigure", help="Use a backend that has changed, and copy nothing.")
@flags.switch("-get", "with_modules", default=True, help="Fetch no modules.")
@flags.switch("-upgrade", help="Take the newest versions that the constraints allow.")
@click.option(
    "-plugin-dir", "plugin_dirs", multiple=True, metavar="DIR", help="Take providers only from here."
)
@click.option("-lockfile", type=click.Choice(["readonly"]), help="Do not change .terraform.lock.hcl.")
@options.locking
@options.remote_version
@options.interactive
@options.variables
@options.json_stream
def init(lockfile: str | None, **given: Any) -> None:
    """Install the providers and modules, and set up the backend."""
    chosen = InitOptions(readonly=bool(lockfile), **given)
    if chosen.upgrade and chosen.readonly:
        raise Error(
            "Invalid command line", "-upgrade changes the lock file, so -lockfile=readonly rules it out."
        )
    initialize(process.environment(), choose_view(), chosen)


@flags.command(lacking={"-test-directory": _NO_TESTS})
@flags.switch("-update", help="Fetch them again, at the newest versions that the constraints allow.")
@options.variables
def get(update: bool, variables: Any) -> None:
    """Install the modules only."""
    get_modules(process.environment(), choose_view(), update, variables)
