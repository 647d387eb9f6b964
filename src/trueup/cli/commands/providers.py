"""The providers command."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import click

from trueup.cli import flags, options, process
from trueup.cli.terminal import say
from trueup.cli.views import choose_view
from trueup.config.parse_address import parse_provider_source
from trueup.diagnostics import Error
from trueup.operations.providers import needed_providers
from trueup.render.text.providers import providers_text

_NO_TESTS = {"-test-directory": "trueup has no test command."}


def _platforms(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> Sequence[str]:
    for platform in given:
        if not re.fullmatch("[a-z0-9]+_[a-z0-9]+", platform):
            raise click.BadParameter(f'"{platform}" is not OS_ARCH, such as linux_amd64 or darwin_arm64.')
    return given


@flags.command("lock", lacking=_NO_TESTS)
@click.option(
    "-platform",
    "platforms",
    multiple=True,
    metavar="OS_ARCH",
    callback=_platforms,
    help="Lock for this platform. The default is this machine's.",
)
@click.option("-fs-mirror", metavar="DIR", help="Take the packages from this folder, not a registry.")
@click.option("-net-mirror", metavar="URL", help="Take the packages from this mirror, not a registry.")
@flags.switch("-enable-plugin-cache", help="No effect: each package is fetched.", expose_value=False)
@click.argument("sources", nargs=-1, metavar="[PROVIDER...]")
@options.variables
def lock(sources: Sequence[str], variables: Any, **given: Any) -> None:
    """Write the providers' versions and checksums to .terraform.lock.hcl, and install nothing."""
    from trueup.install.providers.locking import LockOptions
    from trueup.operations.init import lock

    chosen = LockOptions([parse_provider_source(source) for source in sources], **given)
    if chosen.fs_mirror and chosen.net_mirror:
        raise Error("Invalid command line", "Give -fs-mirror or -net-mirror, not both.")
    lock(process.environment(), choose_view(), chosen, variables)


@flags.command(lacking=_NO_TESTS)
@click.argument("subcommand", required=False, metavar="[lock]")
@options.variables
def providers(subcommand: str | None, variables: Any) -> None:
    """List the providers that the configuration and the state need. "providers lock" locks them."""
    if subcommand:
        detail = f'trueup has no "providers {subcommand}". Run it with Terraform or OpenTofu.'
        raise Error("Unsupported command", detail)
    say(providers_text(needed_providers(process.environment(), variables)))
