"""`trueup providers`, and the question that `init` shares with it: which providers need a binary."""

from __future__ import annotations

from collections.abc import Iterator

import click

from trueup.cli import flags
from trueup.cli.terminal import say
from trueup.config.addresses import BUILT_IN, ProviderSource
from trueup.config.loader import load
from trueup.config.model import Config, Module
from trueup.config.modules.manifest import read_manifest
from trueup.config.versions import normal_form
from trueup.diagnostics import Error
from trueup.state.model import State
from trueup.workdir.backends import open_backend
from trueup.workdir.catalog import Providers
from trueup.workdir.data_dir import data_dir


@flags.command(lacking={"-test-directory": "trueup has no test command."})
@click.argument("subcommand", required=False, metavar="")
def providers(subcommand: str | None) -> None:
    """List the providers that the configuration and the state need."""
    if subcommand:
        detail = f'trueup has no "providers {subcommand}". Run it with Terraform or OpenTofu.'
        raise Error("Unsupported command", detail)
    config = load(modules=read_manifest(data_dir()))
    state = open_backend(config.root).read()
    say("\n".join(["", "Providers required by configuration:", ".", *_tree(config.root), ""]))
    if stored := sorted({str(item.provider.source) for item in state.objects.values()}):
        say("Providers required by state:\n")
        say("\n".join(f"    provider[{name}]\n" for name in stored))
    used = {r.provider.source.identity for module in config.root.walk() for r in module.resources.values()}
    for source in sorted(used - needing_a_binary(config, state) - {BUILT_IN}):
        say(f"trueup itself serves every type used from {source}, so it need not be installed.")


def needing_a_binary(config: Config, state: State) -> set[ProviderSource]:
    """By identity. A block counts even if it may turn out to have no instances."""
    modules = list(config.root.walk())
    uses = {
        (r.provider.source, r.address.mode, r.address.type) for m in modules for r in m.resources.values()
    }
    uses |= {(item.provider.source, at.mode, at.type) for at, item in state.objects.items()}
    catalog = Providers(config)
    needed = {use[0] for use in uses if catalog.route(*use) == "plugin"}
    calling = [text for text in config.files.values() if "provider::" in text]
    for module in modules:
        for name, requirement in module.requirements.items():
            if any(f"provider::{name}::" in text for text in calling):
                needed.add(requirement.source)
    return {source.identity for source in needed} - {BUILT_IN}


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
