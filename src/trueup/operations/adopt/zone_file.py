"""The blocks that create a zone with the records of a zone file."""

from __future__ import annotations

from collections.abc import Sequence

from trueup.aws.route53.types import RECORD, ZONE
from trueup.aws.route53.zone_files.checks import check_file
from trueup.aws.route53.zone_files.comments import THIS_ZONE
from trueup.aws.route53.zone_files.entries import read_entry
from trueup.diagnostics import Error, has_errors
from trueup.dns import names
from trueup.dns.rules.settings import Settings
from trueup.dns.zonefile.encoding import decode
from trueup.dns.zonefile.reader import ZoneFile
from trueup.hcl.source import read_bytes
from trueup.hcl.writer import Raw
from trueup.operations.adopt import selection
from trueup.operations.adopt.blocks import Draft
from trueup.operations.adopt.labels import Labels
from trueup.operations.adopt.managed import ManagedObjects
from trueup.values.text import go_quote


def draft_from_file(
    path: str, name: str, managed: ManagedObjects, alias: str, exclude: Sequence[str], rules: Settings
) -> Draft:
    zone = names.canonical(name)
    if fault := "is empty" if zone == "." else names.fault(zone):
        raise Error("Invalid zone name", f"{go_quote(name)} {fault}.")
    source = decode(path, read_bytes(path))
    file = ZoneFile(source, zone, lambda owner: selection.is_excluded(owner, zone, exclude), read_entry)
    diagnostics = [*file.diagnostics, *check_file(file, rules)]
    if has_errors(diagnostics):
        raise Error.of(diagnostics)
    if not (file.sets or file.excluded):
        raise Error("Invalid zone file", f"{source.name} has no records but the old host's NS and SOA.")

    draft, sets = Draft(f"# A new hosted zone for {names.to_text(zone)}.\n", alias), file.sets
    foreign = selection.owned_by_external_dns(sets, zone)
    draft.warnings += [*diagnostics, *selection.external_dns_notice(sets, foreign)]
    draft.excluded, draft.notes = len(file.excluded), file.omissions.notes()
    label, labels = Labels(managed.labels(ZONE)).new(zone), Labels(managed.labels(RECORD))
    draft.add_resource(ZONE, label, {"name": names.to_text(zone)}, [])
    for rrset in sets:
        if rrset.key not in foreign:
            draft.add_record(rrset, labels.new(*rrset.key), Raw(f"{ZONE}.{label}.zone_id"), THIS_ZONE)
    return draft
