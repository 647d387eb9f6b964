"""`trueup state ...`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from trueup.cli import flags, options
from trueup.cli.documents import say_document
from trueup.cli.state_access import state_access
from trueup.cli.terminal import confirm, read_input, say, say_exactly
from trueup.config.addresses import Address
from trueup.config.parse_address import parse_address, parse_provider_source, parse_target
from trueup.operations import state as operations
from trueup.render.text.state_edits import (
    move_text,
    provider_change_text,
    provider_changed_text,
    removal_text,
)

_dry_run = flags.switch("-dry-run", help="Only say what would be done.")


@flags.group()
def state() -> None:
    """List, show, move or remove objects in the state."""


@state.command("list")
@options.state_path
@click.option("-id", metavar="ID", help="List only the objects with this id.")
@click.argument("addresses", nargs=-1)
def list_(id: str | None, addresses: Sequence[str], **given: Any) -> None:
    """List the instances in the state, or those under the given addresses."""
    listed = operations.list_instances(state_access(**given), list(map(parse_target, addresses)), id)
    say_exactly("".join(f"{address}\n" for address in listed))


@state.command()
@options.state_path
@options.variables
@flags.switch("-json", "as_json", help="Print it as JSON, with its sensitive values.")
@click.argument("address")
def show(address: str, as_json: bool, **given: Any) -> int:
    """Show one instance's attributes."""
    from trueup.cli.running import open_project
    from trueup.render.text.state import object_text

    def document() -> dict[str, Any]:
        from trueup.render.json.state import resource_state_json

        wanted = parse_address(address)
        stored, schema, names = operations.read_instance(open_project(**given), wanted)
        return resource_state_json(wanted, stored, lambda *_: schema, names)

    if as_json:
        return say_document("resource", document, {})
    wanted = parse_address(address)
    say(object_text(wanted, *operations.read_instance(open_project(**given), wanted)))
    return 0


@state.command()
@_dry_run
@options.state_path
@click.option("-state-out", metavar="PATH", help="Move the objects into this other local state file.")
@options.backup_path
@click.option("-backup-out", metavar="PATH", help="Where to back up that other file.")
@options.locking
@options.remote_version
@options.unused_variables
@click.argument("source")
@click.argument("destination")
def mv(
    source: str, destination: str, state_out: str | None, backup_out: str | None, dry_run: bool, **given: Any
) -> None:
    """Give a module, a resource or an instance another address."""
    move = operations.move(
        state_access(**given),
        parse_target(source),
        parse_target(destination),
        state_out=state_out,
        backup_out=backup_out,
        dry_run=dry_run,
    )
    say(move_text(move, dry_run))


@state.command()
@_dry_run
@options.state_path
@options.backup_path
@options.locking
@options.remote_version
@options.unused_variables
@click.argument("addresses", nargs=-1, required=True)
def rm(addresses: Sequence[str], dry_run: bool, **given: Any) -> None:
    """Forget objects, without deleting them."""
    removed = operations.remove(state_access(**given), list(map(parse_target, addresses)), dry_run=dry_run)
    say(removal_text(removed, dry_run))


@state.command()
@options.unused_variables
def pull() -> None:
    """Print the stored state."""
    say_exactly(operations.pull(state_access()).decode())


@state.command()
@flags.switch("-force", help="Overwrite a newer, unrelated or damaged state.")
@options.locking
@options.remote_version
@options.unused_variables
@click.argument("path")
def push(path: str, force: bool, **given: Any) -> None:
    """Store a state file, or with "-" the standard input, in the backend."""
    content = read_input() if path == "-" else Path(path).read_bytes()
    operations.push(state_access(**given), content, path, force=force)


@state.command("replace-provider")
@flags.switch("-auto-approve", help="Do not ask first.")
@options.state_path
@options.backup_path
@options.locking
@options.remote_version
@options.unused_variables
@click.argument("old")
@click.argument("new")
def replace_provider(old: str, new: str, auto_approve: bool, **given: Any) -> None:
    """Change the provider source of every object that has the old one."""
    before, after = parse_provider_source(old), parse_provider_source(new)

    def approves(resources: Sequence[Address]) -> bool:
        say(provider_change_text(before, after, resources))
        return auto_approve or confirm("Do you want to make these changes?")

    say(provider_changed_text(operations.replace_provider(state_access(**given), before, after, approves)))
