"""The providers command."""

from __future__ import annotations

from collections.abc import Iterator

import click

from trueup.cli import flags, process
from trueup.cli.terminal import say
from trueup.config.addresses import BUILT_IN
from trueup.config.loader import load
from trueup.config.model import Module
from trueup.config.modules.manifest import read_manifest
from trueup.config.versions import normal_form
from trueup.diagnostics import Error
from trueup.workdir.backends import open_backend
from trueup.workdir.catalog import needing_a_binary


@flags.command(lacking={"-test-directory": "trueup has no test command."})
@click.argument("subcommand", required=False, metavar="")
def providers(subcommand: str | None) -> None:
    """List the providers that the configuration and the state need."""
    if subcommand:
        detail = f'trueup has no "providers {subcommand}". Run it with Terraform or OpenTofu.'
        raise Error("Unsupported command", detail)
    environment = process.environment()
    config = load(modules=read_manifest(environment.data_dir), environment=environment)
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
