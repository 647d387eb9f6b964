"""A saved plan: a header line with the format's version, then compressed JSON."""

from __future__ import annotations

import json
import os
import stat
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from trueup import __version__
from trueup.config.addresses import (
    Address,
    Mode,
    ModulePath,
    ProviderAddress,
    ProviderSource,
    ResourceAddress,
    Target,
)
from trueup.config.modules.manifest import InstalledModule
from trueup.config.schema import Field, Nested, Schema
from trueup.diagnostics import Error
from trueup.engine.plans.model import Deferred, Link, Options, OutputChange, Plan
from trueup.engine.plans.serialization import pack, unpack
from trueup.providers.changes import Action, CacheTime, Change, Drain, Half, Join, SavedNote
from trueup.providers.write_only import without_write_only
from trueup.state.format import same_content
from trueup.state.model import State, Stored, StoredOutput
from trueup.values.model import Value

FORMAT = 1
_HEADER = b"trueup plan "
_PLAN_AGAIN = 'Run "trueup plan" again.'


class SavedPlan(NamedTuple):
    """Everything that applying or showing a plan needs, but the providers."""

    plan: Plan
    files: Mapping[str, str]
    modules: Mapping[ModulePath, InstalledModule]
    variables: Mapping[str, Value]
    schemas: Mapping[tuple[str, Mode, str], Schema]  # by provider source, mode and type
    locks: Mapping[str, str]  # each provider's version in the lock file
    backend: str  # where the state is kept
    workspace: str
    provider_options: Mapping[str, Any]  # the caller's own; the engine only keeps them
    written_by: str = __version__
    ephemeral_variables: tuple[str, ...] = ()  # those that were set, which the apply needs again
    drain: str = ""  # as -drain or TRUEUP_DRAIN gave it


# Only these classes are built from a file. The tags are part of the format.
_TAGS: dict[type, str] = {
    SavedPlan: "SavedPlan",
    ResourceAddress: "ResourceAddress",
    Address: "Address",
    Target: "Target",
    ProviderSource: "ProviderSource",
    ProviderAddress: "ProviderAddress",
    InstalledModule: "InstalledModule",
    Field: "Field",
    Nested: "Nested",
    Schema: "Schema",
    Stored: "Stored",
    StoredOutput: "StoredOutput",
    State: "State",
    Action: "Action",
    Change: "Change",
    Half: "Half",
    Join: "Join",
    CacheTime: "CacheTime",
    Drain: "Drain",
    Options: "Options",
    OutputChange: "OutputChange",
    Link: "Link",
    Deferred: "Deferred",
    Plan: "Plan",
}


def save(saved: SavedPlan, path: str, base: str = "") -> None:
    noted = list(map(_storable, saved.plan.changes))
    table = pack(saved._replace(plan=replace(saved.plan, changes=noted, diagnostics=[])), _TAGS)
    root = table[-1][1]
    root |= root.pop("provider_options")  # the format has them beside the other fields
    body = zlib.compress(json.dumps(table, separators=(",", ":"), check_circular=False).encode(), 1)
    try:
        with open(
            os.path.join(base, path), "wb", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                os.fchmod(file.fileno(), 0o600)
            file.write(b"%s%d\n%s" % (_HEADER, FORMAT, body))
    except OSError as error:
        raise Error("Cannot save the plan", f"Writing {path} failed: {error.strerror}.") from None


def _storable(change: Change) -> Change:
    change = replace(change, written=None)  # it may hold ephemeral values, and only the review reads it
    if change.config and (config := without_write_only(change.schema, change.config)) is not change.config:
        change = replace(change, config=config)
    # The file has each note as plain JSON, so that it depends on no class of a provider.
    return replace(change, note=change.note.to_json()) if change.note else change


def read(path: str, base: str = "") -> bytes:
    try:
        with open(os.path.join(base, path), "rb") as file:
            return file.read()
    except IsADirectoryError:
        raise Error("Not a saved plan", f"{path} is a directory. To run there, use -chdir.") from None
    except OSError as error:
        raise Error("Cannot read the file", f"Reading {path} failed: {error.strerror}.") from None


def parse(data: bytes, name: str) -> SavedPlan:
    if data.startswith(b"PK\x03\x04"):
        detail = f"{name} looks like a plan of Terraform or OpenTofu. Each tool reads only its own. "
        raise Error("Plan saved by another tool", detail + _PLAN_AGAIN)
    if not data.startswith(_HEADER):
        raise Error("Not a saved plan", f'{name} was not written by "trueup plan -out".')
    version, _, body = data.removeprefix(_HEADER).partition(b"\n")
    newer = Error("Plan saved by a newer trueup", f"This release cannot read {name}. Upgrade, or plan again.")
    if version.isdigit() and version != b"%d" % FORMAT:
        raise newer
    try:
        table: Any = json.loads(zlib.decompress(body))
    except (zlib.error, ValueError, RecursionError):
        raise Error("Damaged plan", f"{name} was cut short or altered. {_PLAN_AGAIN}") from None
    try:
        root = table[-1][1]
        root["provider_options"] = {name: root.pop(name) for name in [*root] if name not in SavedPlan._fields}
        saved = unpack(table, _TAGS)
    except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError):
        # The checksum held, so it has something that this release does not know.
        raise newer from None
    if not isinstance(saved, SavedPlan):
        raise newer
    for change in saved.plan.changes:
        if change.note is not None:
            change.note = SavedNote(change.note)
    return saved


def check_state(saved: SavedPlan, state: State) -> None:
    """Refuses a plan that was made on any other state than this one."""
    planned = saved.plan.stored
    if planned.lineage and planned.lineage != state.lineage:
        detail = f"It was made on lineage {planned.lineage}, and this state has {state.lineage or 'none'}. "
        raise Error("Saved plan is for another state", detail + _PLAN_AGAIN)
    if planned.serial != state.serial:
        detail = f"The state was at serial {planned.serial} then, and is at {state.serial} now. "
        raise Error("Saved plan is stale", detail + _PLAN_AGAIN)
    if not same_content(planned, state):
        raise Error("Saved plan is stale", f"The state was changed after the plan was made. {_PLAN_AGAIN}")
