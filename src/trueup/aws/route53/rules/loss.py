"""What a plan takes away from a zone."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.aws.route53.dns import names, rdata
from trueup.aws.route53.dns.recordset import RecordKey, RecordSet, is_apex_ns_or_soa
from trueup.aws.route53.rules.settings import Thresholds
from trueup.aws.route53.rules.table import loss as rules
from trueup.aws.route53.rules.zone_states import Diff, Zone, is_pending, of_type
from trueup.diagnostics import Diagnostic
from trueup.values.text import one_line

_BORN_WITH = 2  # the NS and the SOA


def check(zone: Zone, thresholds: Thresholds) -> Iterator[tuple[RecordKey, Diagnostic]]:
    losses = [(diff.old, diff) for diff in zone.diffs if diff.old and not zone.is_new]
    yield from _share(
        zone, [diff for old, diff in losses if not is_apex_ns_or_soa(old, zone.name)], thresholds
    )
    for old, diff in () if zone.is_deleted else losses:
        if diagnostic := _loss(zone, old, diff):
            yield old.key, diagnostic


def values_that_go(old: RecordSet, new: RecordSet | None) -> str:
    """As text for a message, or nothing."""
    if old.alias:
        stays = new and new.alias and new.alias.name == old.alias.name
        return "" if stays else f"an alias to {names.shown(old.alias.name)}"
    kept = {rdata.comparable(old.type, value) for value in (new.values if new else ())}
    return one_line(", ".join(v for v in sorted(old.values) if rdata.comparable(old.type, v) not in kept))


def _share(zone: Zone, diffs: list[Diff], limits: Thresholds) -> Iterator[tuple[RecordKey, Diagnostic]]:
    total = (len(zone.sets) if zone.count is None else zone.count) - _BORN_WITH
    if (
        diffs
        and total >= limits.mass_change_records
        and 100 * len(diffs) > limits.mass_change_percent * total
    ):
        deleted = sum(diff.new is None for diff in diffs)
        counts = {"deletes": deleted, "changes": len(diffs) - deleted}
        does = " and ".join(f"{verb} {count:,}" for verb, count in counts.items() if count)
        detail = (
            f"This plan {does} of the {total:,} records in {zone.name[:-1]}, which is more than "
            f"{limits.mass_change_percent}%.\nCheck that the files and variables that list them are whole."
        )
        yield diffs[0].key, rules.MASS_CHANGE.broken(detail)


def _loss(zone: Zone, old: RecordSet, diff: Diff) -> Diagnostic | None:
    name, left = names.shown(old.name), zone.after(old.name)
    if old.type == "MX" and not of_type(left, "MX", "CNAME", "NS" if old.name != zone.name else ""):
        if not all(value.split()[1:] == ["."] for value in old.values):
            return rules.LAST_MX_REMOVED.broken(f"{name} will have no MX, so its mail stops arriving.")
    elif old.name == zone.name and old.type in ("A", "AAAA") and not of_type(left, "A", "AAAA"):
        return rules.APEX_ADDRESS_REMOVED.broken(
            f"With its {old.type} record, {name} loses its last address."
        )
    elif old.key == (zone.name, "NS", ""):
        # Unknown servers are most often those of the zone itself, with others added.
        if diff.new and not is_pending(diff.new) and (going := values_that_go(old, diff.new)):
            detail = (
                f"{name} will no longer name {going}.\nResolvers that follow the change reach only the new "
                "servers, so check that those serve the zone."
            )
            return rules.APEX_NS_REPLACED.broken(detail, "records")
    elif diff.takes_over and old.type != "SOA" and (going := values_that_go(old, diff.new)):
        detail = (
            f"{old} is live, and no resource here manages it. These values go: {going}\n"
            "To keep them, add them to this resource."
        )
        return rules.UNMANAGED_OVERWRITTEN.broken(detail, "allow_overwrite")
    return None
