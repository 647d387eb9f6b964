"""The adopt command."""

from __future__ import annotations

import os
from typing import Any

import click

from trueup.cli import options, terminal
from trueup.cli.flags import command
from trueup.cli.running import new_run
from trueup.config.addresses import ProviderAddress, ProviderSource
from trueup.config.model import Module
from trueup.diagnostics import Error, did_you_mean
from trueup.render.style import counted, green
from trueup.upkeep.adopt.blocks import GeneratedBlocks
from trueup.upkeep.adopt.managed import ManagedObjects
from trueup.upkeep.adopt.zone_choice import choose
from trueup.upkeep.native import reach


@command()
@click.argument("zone")
@click.option("-out", metavar="FILE", required=True, help="The file to write. It must not exist.")
@click.option("-provider", metavar="aws.ALIAS", default="aws", help="The provider configuration to use.")
@options.variables
@options.interactive
@options.locking
@options.state_path
def adopt(zone: str, out: str, provider: str, **flags: Any) -> None:
    """Write resource and import blocks for a live zone, given by name or id, and for its records."""
    if os.path.lexists(out):
        raise _exists(out)
    if out.endswith(".json"):
        raise Error("Invalid -out file", "adopt writes HCL, so give a name that ends in .tf.")
    run = new_run(**flags)
    address = _provider(run.config.root, provider)
    with run.engine() as engine, run.locked("adopt"):
        state, recovered = engine.recover(run.backend)
        account = reach(engine, state, address)
        live = choose(account.zones, zone)
        draft = GeneratedBlocks(account, live, ManagedObjects(engine, state), address.alias)
    secrets = engine.secrets()
    run.report(map(secrets.hide_in, [*recovered, *draft.warnings]))

    if not draft.text:
        terminal.say(f"Nothing to adopt: {draft.holder} holds the zone, and no record is left to add.")
        return
    _create(out, draft.text)
    what = counted(draft.written, "record")
    what = f"{what} of {live.name[:-1]}" if draft.holder else f"the zone {live.name[:-1]} and {what}"
    terminal.say(green(f"Wrote {secrets.hide(what)} to {out}."))
    if draft.held:
        terminal.say(f"Left out {counted(draft.held, 'record')} that this configuration has already.")
    terminal.say('Run "trueup apply" to import them.')


def _provider(root: Module, text: str) -> ProviderAddress:
    required = root.requirements.get("aws")
    default = ProviderAddress((), required.source if required else ProviderSource("", "hashicorp", "aws"))
    known = {"aws": default} | {
        f"aws.{address.alias}": address
        for address in root.providers
        if address.alias and address.source.identity == default.source.identity
    }
    if text not in known:
        hint = did_you_mean(text, known) or f" It has: {', '.join(known)}."
        raise Error("Unknown provider configuration", f'The root module has no "{text}".{hint}')
    return known[text]


def _create(path: str, text: str) -> None:
    try:
        file = open(path, "x", encoding="utf-8", newline="\n")  # noqa: SIM115
    except FileExistsError:
        raise _exists(path) from None
    try:
        with file:
            file.write(text)
    except BaseException:
        os.unlink(path)  # half a zone would pass for a whole one
        raise


def _exists(path: str) -> Error:
    return Error("The file exists", f"adopt never overwrites a file. Give another name than {path}.")
