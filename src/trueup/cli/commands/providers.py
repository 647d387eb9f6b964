"""The providers command."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import click

from trueup.cli import flags, options, process
from trueup.cli.terminal import say
from trueup.cli.views import choose_view
from trueup.config.addresses import BUILT_IN
from trueup.config.loader import load
from trueup.config.model import Module
from trueup.config.modules.manifest import read_manifest
from trueup.config.parse_address import parse_provider_source
from trueup.config.versions import normal_form
from trueup.diagnostics import Error
from trueup.workdir.backends import open_backend
from trueup.workdir.catalog import needing_a_binary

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
    from trueup.workdir.initialize import lock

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
    environment = process.environment()
    config = load(modules=read_manifest(environment.data_dir), environment=environment, variables=variables)
    state = open_backend(environment, config.root).read()
    say("\n".join(["", "Providers required by configuration:", ".", *_tree(config.root), ""]))
    if stored := sorted({str(item.provider.source) for item in state.objects.values()}):
        say("Providers required by state:\n")
        say("\n".join(f"    provider[{name}]\n" for name in stored))
    used = {r.provider.source.identity for module in config.root.walk() for r in module.resources.values()}
    for source in sorted(used - needing_a_binary(environment, config, state) - {BUILT_IN}):
        say(f"trueup itself serves every type used from {source}, so it need not be installed.")


def _tree(module: Module) -> Iterator[str]:
    branches: list[tuple[str, list[str]]] = [
        (f"provider[{r.source}] {normal_form(', '.join(r.constraints))}".rstrip(), [])
        for r in sorted(module.requirements.values(), key=lambda r: str(r.source))
    ]
    branches += [(f"module.{name}", list(_tree(child))) for name, child in sorted(module.children.items())]
    for position, (label, lines) in enumerate(branches, 1):
        fork, stem = ("└── ", "    ") if position == len(branches) else ("├── ", "│   ")
        yield fork + label
        yield from (stem + line for line in lines)
