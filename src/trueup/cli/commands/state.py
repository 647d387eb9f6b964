"""`trueup state ...`."""

from __future__ import annotations

import sys
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any

import click

from trueup.cli import flags, options, process
from trueup.cli.terminal import confirm, say, say_exactly
from trueup.cli.views import current_view
from trueup.config.parse_address import parse_address, parse_provider_source, parse_target
from trueup.diagnostics import Error
from trueup.state.backends.base import Store, same_content
from trueup.state.edits import apply_move, instances, plan_move
from trueup.state.format import Damaged, parse, serialize
from trueup.state.model import State
from trueup.values.text import go_quote
from trueup.workdir.editing import existing, locked, open_store

_dry_run = flags.switch("-dry-run", help="Only say what would be done.")
_LIST_THEM = 'Run "trueup state list" to see what it has.'


@flags.group()
def state() -> None:
    """List, show, move or remove objects in the state."""


@state.command("list")
@options.state_path
@click.option("-id", metavar="ID", help="List only the objects with this id.")
@click.argument("addresses", nargs=-1)
def list_(state_path: str | None, id: str | None, addresses: tuple[str, ...]) -> None:
    """List the instances in the state, or those under the given addresses."""
    targets = [parse_target(text) for text in addresses]
    objects = existing(open_store(process.environment(), current_view(), state_path)).objects
    found = [] if targets else instances(objects)
    for target in targets:
        matches = instances(filter(target.contains, objects))
        if not matches:
            raise Error("Unknown address", f"The state has nothing at {target}. {_LIST_THEM}")
        found += matches
    if id:
        found = [a for a in found if a in objects and (objects[a].attributes or {}).get("id") == id]
    say_exactly("".join(f"{address}\n" for address in found))


@state.command()
@options.state_path
@options.variables
@click.argument("address")
def show(address: str, **given: Any) -> None:
    """Show one instance's attributes."""
    from trueup.cli.running import new_run
    from trueup.render.text.state import object_text

    wanted = parse_address(address)
    run = new_run(**given)
    stored = existing(run.backend).objects.get(wanted)
    if stored is None:
        raise Error("No instance found for the given address", f"The state has no {wanted}. {_LIST_THEM}")
    with run.engine({}) as engine:
        say(object_text(wanted, stored, engine.schema(wanted, stored.provider)))


@state.command(lacking=options.REMOTE_ONLY)
@_dry_run
@options.state_path
@click.option("-state-out", metavar="PATH", help="Move the objects into this other local state file.")
@options.backup_path
@click.option("-backup-out", metavar="PATH", help="Where to back up that other file.")
@options.locking
@options.unused_variables
@click.argument("source")
@click.argument("destination")
def mv(
    dry_run: bool,
    state_path: str | None,
    state_out: str | None,
    backup_path: str | None,
    backup_out: str | None,
    lock: bool,
    lock_timeout: float,
    source: str,
    destination: str,
) -> None:
    """Give a module, a resource or an instance another address."""
    targets = parse_target(source), parse_target(destination)
    store = other = open_store(
        process.environment(), current_view(), state_path, backup_path, dated_backup=True
    )
    if state_out and Path(state_out).resolve() != Path(store.name).resolve():
        other = open_store(process.environment(), current_view(), state_out, backup_out, dated_backup=True)
    with ExitStack() as locks:
        for each in dict.fromkeys((store, other)):
            locks.enter_context(locked(each, "state-mv", lock, lock_timeout))
        origin = existing(store)
        home = origin if other is store else other.read()
        move = plan_move(origin, targets[0], home, targets[1])
        for old, new in move.lines:
            say(f"{'Would move' if dry_run else 'Move'} {go_quote(old)} to {go_quote(new)}")
        if dry_run:
            return
        apply_move(origin, home, move)
        other.write(home)  # first, so that a failure leaves the objects in both states and not in neither
        store.write(origin)
    say(f"Successfully moved {len(move.lines)} object(s).")


@state.command(lacking=options.REMOTE_ONLY)
@_dry_run
@options.state_path
@options.backup_path
@options.locking
@options.unused_variables
@click.argument("addresses", nargs=-1, required=True)
def rm(
    dry_run: bool,
    state_path: str | None,
    backup_path: str | None,
    lock: bool,
    lock_timeout: float,
    addresses: tuple[str, ...],
) -> None:
    """Forget objects, without deleting them."""
    targets = [parse_target(text) for text in addresses]
    store = open_store(process.environment(), current_view(), state_path, backup_path, dated_backup=True)
    with locked(store, "state-rm", lock, lock_timeout):
        current = existing(store)
        found = [a for a in current.objects if any(target.contains(a) for target in targets)]
        if not found and not dry_run:
            raise Error("Invalid target address", f"Nothing in the state matches. {_LIST_THEM}")
        if not dry_run:
            for address in found:
                del current.objects[address]
            store.write(current)
    lines = [f"{'Would remove' if dry_run else 'Removed'} {address}" for address in instances(found)]
    say("\n".join(lines) or "Would have removed nothing.")
    if not dry_run:
        say(f"Successfully removed {len(lines)} resource instance(s).")


@state.command()
@options.unused_variables
def pull() -> None:
    """Print the stored state."""
    current = open_store(process.environment(), current_view(), None).read()
    if current != State():
        say_exactly(serialize(current).decode())


@state.command(lacking=options.REMOTE_ONLY)
@flags.switch("-force", help="Overwrite a newer, unrelated or damaged state.")
@options.locking
@options.unused_variables
@click.argument("path")
def push(force: bool, lock: bool, lock_timeout: float, path: str) -> None:
    """Store a state file, or with "-" the standard input, in the backend."""
    pushed = parse(sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes(), path)
    store = open_store(process.environment(), current_view(), None)
    with store.lock("state-push", lock_timeout) if lock else nullcontext():
        try:
            stored = store.read()
        except Damaged:
            if not force:
                raise
            store.put(pushed)
            return
        if not _belongs_to_journal(path, pushed, stored, store):
            store.require_settled()
        if not force:
            _check_push(pushed, stored, store)
        store.take_over(pushed)


def _belongs_to_journal(path: str, pushed: State, stored: State, store: Store) -> bool:
    """Whether it is the state that the interrupted run could not save, or the one that it ran on."""
    is_rescued = Path(path).match("errored*.tfstate")
    return (is_rescued or pushed.lineage != stored.lineage) and pushed.lineage in store.journal.lineages()


def _check_push(pushed: State, stored: State, store: Store) -> None:
    if stored.is_empty and not (stored.lineage == pushed.lineage and store.journal.entries()):
        return
    if stored.lineage and pushed.lineage != stored.lineage:
        cause = f'Its lineage is "{pushed.lineage}", and the stored one is "{stored.lineage}"'
    elif pushed.serial < stored.serial:
        cause = f"Its serial is {pushed.serial}, and the stored state is newer, at {stored.serial}"
    elif pushed.serial == stored.serial and not same_content(pushed, stored):
        cause = f"It differs from the stored state, which has the same serial, {stored.serial}"
    else:
        return
    raise Error("The state was not pushed", f"{cause}. Pass -force to overwrite {store.name} all the same.")


@state.command("replace-provider", lacking=options.REMOTE_ONLY)
@flags.switch("-auto-approve", help="Do not ask first.")
@options.state_path
@options.backup_path
@options.locking
@options.unused_variables
@click.argument("old")
@click.argument("new")
def replace_provider(
    auto_approve: bool,
    state_path: str | None,
    backup_path: str | None,
    lock: bool,
    lock_timeout: float,
    old: str,
    new: str,
) -> None:
    """Change the provider source of every object that has the old one."""
    before, after = str(parse_provider_source(old)), parse_provider_source(new)
    store = open_store(process.environment(), current_view(), state_path, backup_path, dated_backup=True)
    with locked(store, "state-replace-provider", lock, lock_timeout):
        current = existing(store)
        found = {a: stored for a, stored in current.objects.items() if str(stored.provider.source) == before}
        if not found:
            say("No matching resources found.")
            return
        resources = instances(address._replace(key=None) for address in found)
        say(
            f"  ~ Updating provider:\n    - {before}\n    + {after}\n\nChanging {len(resources)} resources:\n"
        )
        say("".join(f"  {resource}\n" for resource in resources))
        if not auto_approve and not confirm("Do you want to make these changes?"):
            say("Cancelled replacing providers.")
            return
        for address, stored in found.items():
            current.objects[address] = stored._replace(provider=stored.provider._replace(source=after))
        store.write(current)
    say(f"Successfully replaced provider for {len(resources)} resources.")
