"""Writes the configuration for a live zone or for a zone file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from trueup.config.addresses import Address
from trueup.diagnostics import Error
from trueup.dns import names
from trueup.operations.adopt.blocks import Draft
from trueup.operations.adopt.live_zone import LiveZoneDraft
from trueup.operations.adopt.managed import ManagedObjects
from trueup.operations.adopt.zone_choice import choose
from trueup.operations.native import provider_address, reach
from trueup.project.project import Project


class AdoptOptions(NamedTuple):
    zone: str  # its name, or a live zone's id
    out: str
    zone_file: str | None = None
    exclude: Sequence[str] = ()
    provider: str = "aws"


class Adoption(NamedTuple):
    zone_name: str  # as it may be shown
    draft: Draft  # it has been written, unless it has no text
    holder: Address | None  # the resource that had the zone already


def adopt(project: Project, options: AdoptOptions) -> Adoption:
    _check_out(options.out)
    provider = provider_address(project.config.root, options.provider)
    with project.engine(only_reads=True) as engine, project.locked("adopt"):
        state, recovered = engine.recover(project.backend)
        managed = ManagedObjects(engine, state)
        if options.zone_file is not None:
            from trueup.operations.adopt.zone_file import draft_from_file

            draft = draft_from_file(
                options.zone_file, options.zone, managed, provider.alias, options.exclude, project.rules
            )
            name, holder = names.canonical(options.zone), None
        else:
            account = reach(engine, state, provider)
            live = choose(account.zones, options.zone)
            draft = imports = LiveZoneDraft(account, live, managed, provider.alias, options.exclude)
            name, holder = live.name, imports.holder
    secrets = engine.secrets()
    project.report(map(secrets.hide_in, [*recovered, *draft.warnings]))
    if draft.text:
        _create(options.out, draft.text)
    return Adoption(secrets.hide(names.to_text(name)), draft, holder)


def _check_out(path: str) -> None:
    if os.path.lexists(path):
        raise _exists(path)
    if path.endswith(".json"):
        raise Error("Invalid -out file", "adopt writes HCL, so give a name that ends in .tf.")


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
