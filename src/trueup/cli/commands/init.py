"""`trueup init` and `trueup get`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from trueup.cli import flags, options
from trueup.cli.commands.providers import needing_a_binary
from trueup.cli.terminal import report, say
from trueup.config.loader import load
from trueup.config.modules.manifest import read_manifest
from trueup.diagnostics import Diagnostic, Error
from trueup.install.modules.installer import install_modules
from trueup.install.providers.requirements import install_providers, requirements
from trueup.render.style import green
from trueup.state.model import State
from trueup.workdir.backends import init_backend, open_backend
from trueup.workdir.data_dir import data_dir

_NO_TESTS = "trueup has no test command."


class _Terminal:
    def step(self, text: str) -> None:
        say(f"- {text}")

    def warn(self, warning: Diagnostic) -> None:
        report([warning])

    @contextmanager
    def download(self, label: str, size: int | None) -> Iterator[Callable[[int], None]]:
        if not sys.stdout.isatty():
            self.step(f"Downloading {label}" + (f" ({size / 1e6:.1f} MB)" if size else ""))
            yield lambda count: None
            return
        from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

        columns = TextColumn("- {task.description}", markup=False), BarColumn(), DownloadColumn()
        with Progress(*columns, TimeRemainingColumn(), transient=True) as progress:
            task = progress.add_task(label, total=size)
            yield lambda count: progress.advance(task, count)


@flags.command(
    lacking={
        "-from-module": "Copy the module's files here first.",
        "-json": "Read the exit code instead.",
        "-ignore-remote-version": "It is for HCP Terraform.",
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
@options.interactive
def init(
    with_backend: bool,
    backend_config: tuple[str, ...],
    migrate_state: bool,
    force_copy: bool,
    reconfigure: bool,
    with_modules: bool,
    upgrade: bool,
    plugin_dirs: tuple[str, ...],
    lockfile: str | None,
    lock: bool,
    lock_timeout: float,
    interactive: bool,
) -> None:
    """Install the providers and modules, and set up the backend."""
    if upgrade and lockfile:
        raise Error(
            "Invalid command line", "-upgrade changes the lock file, so -lockfile=readonly rules it out."
        )
    folder, terminal = data_dir(), _Terminal()
    config = (
        install_modules(folder, terminal, upgrade) if with_modules else load(modules=read_manifest(folder))
    )
    report(config.warnings)
    if not config.files:
        say("There are no .tf files here, so there is nothing to set up.")
        return
    state = State()
    if with_backend:
        init_backend(
            config.root,
            backend_config,
            migrate=migrate_state,
            force_copy=force_copy,
            reconfigure=reconfigure,
            interactive=interactive,
            lock=lock,
            lock_timeout=lock_timeout,
        )
        state = open_backend(config.root).read()
    required = requirements(config, {item.provider.source for item in state.objects.values()})
    needed = needing_a_binary(config, state)
    if needed:
        # Those that nothing uses are installed too, as Terraform will not run here without them.
        used = {
            r.provider.source.identity for module in config.root.walk() for r in module.resources.values()
        }
        install_providers(
            required,
            needed | (required.keys() - used),
            folder,
            terminal,
            plugin_dirs=plugin_dirs,
            upgrade=upgrade,
            readonly=bool(lockfile),
        )
    else:
        terminal.step("No provider is needed: trueup itself serves every type used here.")
    say(green("\ntrueup has been successfully initialized!"))


@flags.command(lacking={"-test-directory": _NO_TESTS})
@flags.switch("-update", help="Fetch them again, at the newest versions that the constraints allow.")
def get(update: bool) -> None:
    """Install the modules only."""
    install_modules(data_dir(), _Terminal(), update)
