"""Reads and edits the state without a plan: `state`, `taint`, `untaint` and `force-unlock`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from trueup.backends.base import Store
from trueup.backends.local import LocalBackend
from trueup.config.addresses import Address, ProviderSource, Target
from trueup.diagnostics import Error, warning
from trueup.interrupts import postponed
from trueup.operations.stores import LIST_HINT, StateAccess, read_existing
from trueup.secrets import Secrets
from trueup.state.edits import Move, apply_move, instances, plan_move
from trueup.state.format import Damaged, parse, same_content, serialize
from trueup.state.model import State, Stored
from trueup.state.secrets import names_in

if TYPE_CHECKING:
    from trueup.config.schema import Schema
    from trueup.project.project import Project


def list_instances(access: StateAccess, targets: Sequence[Target], id: str | None) -> list[Address]:
    objects = read_existing(access.open()).objects
    listed = [] if targets else instances(objects)
    for target in targets:
        matches = instances(filter(target.contains, objects))
        if not matches:
            raise Error("Unknown address", f"The state has nothing at {target}. {LIST_HINT}")
        listed += matches
    if id:
        return [at for at in listed if at in objects and (objects[at].attributes or {}).get("id") == id]
    return listed


def read_instance(project: Project, address: Address) -> tuple[Stored, Schema, Secrets]:
    """With the state's sensitive names, which the instance may hold unmarked."""
    state = read_existing(project.backend)
    stored = state.objects.get(address)
    if stored is None:
        raise Error("No instance found for the given address", f"The state has no {address}. {LIST_HINT}")
    with project.engine({}) as engine:
        return stored, engine.schema(address, stored.provider), names_in(state)


def move(
    access: StateAccess,
    source: Target,
    destination: Target,
    *,
    state_out: str | None,
    backup_out: str | None,
    dry_run: bool,
) -> Move:
    """With `state_out`, the objects go into that other file."""
    from_store = to_store = access.open_to_write(dated_backup=True)
    if state_out and Path(state_out).resolve() != Path(from_store.name).resolve():
        to_store = access._replace(state_path=state_out, backup_path=backup_out).open(dated_backup=True)
    with ExitStack() as locks:
        for store in dict.fromkeys((from_store, to_store)):
            locks.enter_context(access.editing(store, "state-mv"))
        from_state = read_existing(from_store)
        to_state = from_state if to_store is from_store else to_store.read()
        planned = plan_move(from_state, source, to_state, destination)
        if not dry_run:
            apply_move(from_state, to_state, planned)
            with postponed():
                to_store.write(
                    to_state
                )  # first, so that a failure leaves the objects in both, not in neither
                from_store.write(from_state)
    return planned


def remove(access: StateAccess, targets: Sequence[Target], *, dry_run: bool) -> list[Address]:
    """Gives the instances that are forgotten."""
    store = access.open_to_write(dated_backup=True)
    with access.editing(store, "state-rm"):
        state = read_existing(store)
        matches = [at for at in state.objects if any(target.contains(at) for target in targets)]
        if not dry_run:
            if not matches:
                raise Error("Invalid target address", f"Nothing in the state matches. {LIST_HINT}")
            for address in matches:
                del state.objects[address]
            store.write(state)
    return instances(matches)


def pull(access: StateAccess) -> bytes:
    """Empty if no state is stored."""
    state = access.open().read()
    return b"" if state == State() else serialize(state)


def push(access: StateAccess, content: bytes, path: str, *, force: bool) -> None:
    pushed = parse(content, path)
    store = access.open_to_write()
    with access.locked(store, "state-push"):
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


def replace_provider(
    access: StateAccess,
    old: ProviderSource,
    new: ProviderSource,
    approves: Callable[[Sequence[Address]], bool],
) -> list[Address] | None:
    """Gives the resources that changed, or None if `approves` declined them."""
    store = access.open_to_write(dated_backup=True)
    with access.editing(store, "state-replace-provider"):
        state = read_existing(store)
        matches = {
            at: stored for at, stored in state.objects.items() if str(stored.provider.source) == str(old)
        }
        if not matches:
            return []
        resources = instances(address._replace(key=None) for address in matches)
        if not approves(resources):
            return None
        for address, stored in matches.items():
            state.objects[address] = stored._replace(provider=stored.provider._replace(source=new))
        store.write(state)
    return resources


def set_tainted(access: StateAccess, address: Address, tainted: bool, *, allow_missing: bool) -> bool:
    """Gives whether the state has the instance."""
    if address.mode != "managed":
        raise Error("Invalid address", f"{address} is a data source, which cannot be tainted.")
    store = access.open_to_write()
    with access.editing(store, "taint" if tainted else "untaint"):
        state = store.read()
        stored = state.objects.get(address)
        if stored is None:
            title, detail = "No such resource instance", f"The state has no {address}."
            if not allow_missing:
                raise Error(title, f"{detail} {LIST_HINT}")
            access.view.diagnostics([warning(title, detail)])
            return False
        if not tainted and not stored.tainted:
            raise Error("Resource instance is not tainted", f"{address} has no mark to take off.")
        state.objects[address] = stored._replace(tainted=tainted)
        store.write(state)
    return True


def force_unlock(access: StateAccess, lock_id: str, approves: Callable[[str], bool]) -> bool:
    """`approves` is given the name of a remote state. Gives False if it declined."""
    store = access.open()
    if not (isinstance(store, LocalBackend) or approves(store.name)):
        return False
    store.force_unlock(lock_id)
    return True
