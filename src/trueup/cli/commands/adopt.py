"""The adopt command."""

from __future__ import annotations

import os
from typing import Any

import click

from trueup.aws.route53.dns import names
from trueup.cli import options, terminal
from trueup.cli.flags import command
from trueup.cli.running import new_run
from trueup.config.addresses import ProviderAddress, ProviderSource
from trueup.config.model import Module
from trueup.diagnostics import Error, did_you_mean
from trueup.hcl.source import read_source
from trueup.render.style import counted, green
from trueup.upkeep.adopt.live_zone import LiveZoneDraft
from trueup.upkeep.adopt.managed import ManagedObjects
from trueup.upkeep.adopt.zone_choice import choose
from trueup.upkeep.native import reach

provider_option = click.option(
    "-provider", metavar="aws.ALIAS", default="aws", help="The provider configuration to use."
)


@command()
@click.argument("zone")
@click.option("-out", metavar="FILE", required=True, help="The file to write. It must not exist.")
@click.option("-from", "zone_file", metavar="FILE", help="A zone file to make a new zone from.")
@click.option("-exclude", multiple=True, metavar="PATTERN", help="Leave out the names that match.")
@provider_option
@options.variables
@options.interactive
@options.locking
@options.state_path
def adopt(
    zone: str, out: str, zone_file: str | None, exclude: tuple[str, ...], provider: str, **flags: Any
) -> None:
    """Write the configuration for a live zone, given by name or id, or for a zone file."""
    if os.path.lexists(out):
        raise _exists(out)
    if out.endswith(".json"):
        raise Error("Invalid -out file", "adopt writes HCL, so give a name that ends in .tf.")
    run = new_run(**flags)
    address = provider_address(run.config.root, provider)
    with run.engine() as engine, run.locked("adopt"):
        state, recovered = engine.recover(run.backend)
        holdings = ManagedObjects(engine, state)
        if zone_file is not None:
            from trueup.upkeep.adopt.zone_file import draft_from_file

            draft = draft_from_file(read_source(zone_file), zone, holdings, address.alias, exclude)
            name, holder = names.canonical(zone), None
        else:
            account = reach(engine, state, address)
            live = choose(account.zones, zone)
            draft = imports = LiveZoneDraft(account, live, holdings, address.alias, exclude)
            name, holder = live.name, imports.holder
    secrets = engine.secrets()
    run.report(map(secrets.hide_in, [*recovered, *draft.warnings]))

    if not draft.text:
        terminal.say(f"Nothing to adopt: {holder} holds the zone, and no record is left to add.")
        return
    _create(out, draft.text)
    what = counted(draft.written, "record")
    what = f"{what} of {name[:-1]}" if holder else f"the zone {name[:-1]} and {what}"
    terminal.say(green(f"Wrote {secrets.hide(what)} to {out}."))
    if draft.held:
        terminal.say(f"Left out {counted(draft.held, 'record')} that this configuration has already.")
    if exclude:
        terminal.say(f"Left out {counted(draft.excluded, 'record')} for -exclude.")
    terminal.say(f'Run "trueup apply" to {"import" if zone_file is None else "create"} them.')


def provider_address(root: Module, text: str) -> ProviderAddress:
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
