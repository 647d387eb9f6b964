"""Selecting and moving objects by address, as the `state` commands do."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from trueup.config.addresses import Address, ModuleInstance, Target, module_text
from trueup.diagnostics import Error
from trueup.state.model import State


def instances(addresses: Iterable[Address]) -> list[Address]:
    """In order, and each once, whatever deposed objects it has."""
    return sorted({a._replace(deposed="") if a.deposed else a for a in addresses}, key=lambda a: a.order)


class Move(NamedTuple):
    lines: list[tuple[str, str]]  # from and to, as the user is told
    addresses: dict[Address, Address]


def _invalid(detail: str) -> Error:
    return Error("Invalid target address", detail)


def plan_move(origin: State, source: Target, home: State, destination: Target) -> Move:
    """`origin` and `home` are the same state unless the move is between two files."""
    if source.resource is None:
        found = [a for a in origin.objects if a.module[: len(source.module)] == source.module]
    else:
        found = [a for a in origin.objects if source.contains(a)]
    if not found:
        raise Error("Invalid source address", f"Cannot move {source}: it matches nothing in the state.")
    cannot = f"Cannot move {source} to {destination}:"
    if source.resource is None:
        if destination.resource:
            raise _invalid(f"{cannot} the target must also be a module.")
        return _module_move(found, len(source.module), destination.module, home)
    if destination.resource is None:
        raise _invalid(f"{cannot} the target must also be a resource.")
    if source.resource[:2] != destination.resource[:2]:
        raise Error("Invalid state move request", f"{cannot} the mode and the type must stay the same.")
    whole = source.key is None and any(a.key is not None for a in found)
    if whole and destination.key is not None:
        raise _invalid(f"{cannot} the source has many instances, so the target must be a whole resource.")
    resource = (destination.module, *destination.resource)
    neighbours = [a for a in home.objects if a[:4] == resource]
    if any(whole or a.key == destination.key for a in neighbours):
        raise _invalid(f"{cannot} the state already has an object there.")
    # The file names one provider for all of a resource's instances.
    if (
        neighbours
        and home.objects[neighbours[0]].provider.identity != origin.objects[found[0]].provider.identity
    ):
        raise _invalid(f"{cannot} the instances that are there use another provider configuration.")
    addresses = {a: Address(*resource, a.key if whole else destination.key, a.deposed) for a in found}
    return Move([(str(source), str(destination))], addresses)


def _module_move(found: list[Address], depth: int, destination: ModuleInstance, home: State) -> Move:
    modules = {a.module: destination + a.module[depth:] for a in found}
    if taken := {a.module for a in home.objects} & set(modules.values()):
        raise _invalid(f"Cannot move to {min(map(module_text, taken))}: the state already has that module.")
    lines = sorted((module_text(old), module_text(new)) for old, new in modules.items())
    return Move(lines, {a: a._replace(module=modules[a.module]) for a in found})


def apply_move(origin: State, home: State, move: Move) -> None:
    moved = {new: origin.objects.pop(old) for old, new in move.addresses.items()}
    home.objects.update(moved)
    extras = {
        Address(*new[:4]): extra
        for old, new in move.addresses.items()
        if (extra := origin.resource_extra.get(Address(*old[:4])))
    }
    home.resource_extra = {**home.resource_extra, **extras}
    # Whatever depended on the old name depends on the new one, which keeps the order of a later destroy.
    renamed = {str(old.resource): str(new.resource) for old, new in move.addresses.items()}
    remaining = {str(resource) for resource in {a.resource for a in home.objects}}
    for address, stored in home.objects.items():
        if not renamed.keys().isdisjoint(stored.dependencies):
            names = {renamed.get(name, name) for name in stored.dependencies}
            names |= remaining.intersection(stored.dependencies)
            home.objects[address] = stored._replace(
                dependencies=tuple(sorted(names - {str(address.resource)}))
            )
