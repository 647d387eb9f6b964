"""The blocks that create a zone with the records of a zone file."""

from __future__ import annotations

from collections.abc import Sequence

from trueup.aws.route53.dns import names
from trueup.aws.route53.types import RECORD, ZONE
from trueup.aws.route53.zone_files.comments import THIS_ZONE
from trueup.aws.route53.zone_files.reader import ZoneFile
from trueup.diagnostics import Error, Source, has_errors
from trueup.hcl.writer import Raw
from trueup.upkeep.adopt import selection
from trueup.upkeep.adopt.blocks import Draft
from trueup.upkeep.adopt.labels import Labels
from trueup.upkeep.adopt.managed import ManagedObjects
from trueup.values.text import go_quote


def draft_from_file(
    source: Source, name: str, holdings: ManagedObjects, alias: str, exclude: Sequence[str]
) -> Draft:
    zone = names.canonical(name)
    if fault := "is empty" if zone == "." else names.fault(zone):
        raise Error("Invalid zone name", f"{go_quote(name)} {fault}.")
    file = ZoneFile(source, zone, lambda found: selection.is_excluded(found, zone, exclude))
    if has_errors(file.diagnostics):
        raise Error.of(file.diagnostics)
    if not (file.sets or file.excluded):
        raise Error("Invalid zone file", f"{source.name} has no records but the old host's NS and SOA.")

    draft, sets = Draft(f"# A new hosted zone for {zone[:-1]}.\n", alias), file.sets
    foreign = selection.owned_by_external_dns(sets, zone)
    draft.warnings += [*file.diagnostics, *selection.external_dns_notice(sets, foreign)]
    draft.excluded = len(file.excluded)
    label, labels = Labels(holdings.labels(ZONE)).new(zone), Labels(holdings.labels(RECORD))
    draft.add_resource(ZONE, label, {"name": zone[:-1]}, [])
    for found in sets:
        if found.key not in foreign:
            draft.add_record(found, labels.new(*found.key), Raw(f"{ZONE}.{label}.zone_id"), THIS_ZONE)
    return draft
