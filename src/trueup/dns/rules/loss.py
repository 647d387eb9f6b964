"""What a plan takes away from a zone."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.dns import names, rdata
from trueup.dns.changes import ChangeSet, RecordChange, ZoneChange
from trueup.dns.lookup import delegation
from trueup.dns.pointers import ADDRESSES
from trueup.dns.recordset import RecordSet, is_apex_ns_or_soa, of_type
from trueup.dns.resolver import Resolver
from trueup.dns.rules.example import IP, Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns.rules.settings import Thresholds
from trueup.values.text import one_line

MASS_CHANGE = Rule(
    "mass-change",
    "warning",
    "Much of the zone changes",
    "The plan deletes or changes more than `mass_change_percent` of a zone that has at least "
    "`mass_change_records` records, besides its NS and SOA.",
    Example(applied=[record(f"host{number}", "A", IP) for number in range(10)]),
)
LAST_MX_REMOVED = Rule(
    "last-mx-removed",
    "warning",
    "A name loses its last MX",
    "Without an MX, mail goes to the name's own address, or bounces.",
    Example(applied=[record("", "MX", "10 mail.example.net")]),
)
APEX_ADDRESS_REMOVED = Rule(
    "apex-address-removed",
    "warning",
    "The apex loses its address",
    "The zone's own name is left with no A or AAAA record.",
    Example(applied=[record("", "A", IP)]),
)
APEX_NS_REPLACED = Rule(
    "apex-ns-replaced",
    "warning",
    "The zone's name servers are replaced",
    "Servers are taken out of the NS record at the apex of a zone that already exists.",
    Example([record("", "NS", "ns.example.net", allow_overwrite=True)], applied=[record("www", "A", IP)]),
)
UNMANAGED_OVERWRITTEN = Rule(
    "unmanaged-overwritten",
    "warning",
    "Values that nobody here manages are overwritten",
    "`allow_overwrite` replaces every value of a live record, and no state or backup has the old ones.",
    Example([record("", "TXT", "proof", allow_overwrite=True)], live=[record("", "TXT", "v=spf1 -all")]),
)
UNMANAGED_DELETED = Rule(
    "unmanaged-deleted",
    "warning",
    "Records that nobody here manages are deleted",
    "`force_destroy` and `aws_route53_records_exclusive` delete records that no resource has, and that the "
    "plan's totals leave out.",
    Example(
        live=[{**record("proof", "TXT", "theirs"), "zone_id": "aws_route53_zone.other.zone_id"}],
        applied_blocks='resource "aws_route53_zone" "other" {\n  name          = "example.org"\n'
        "  force_destroy = true\n}\n",
    ),
)

_INITIAL_SETS = 2  # the NS and the SOA
_LISTED = 50


def check(changes: ChangeSet, zone: ZoneChange, thresholds: Thresholds) -> Iterator[Finding]:
    if zone.is_new:
        return
    yield from _mass_change(zone, thresholds)
    yield from _unmanaged_deleted(zone)
    for change in zone.records:
        if change.before and (finding := _loss(changes.after, zone, change.before, change)):
            yield finding.about(zone.before, change.key, change.owner)


def values_that_go(old: RecordSet, new: RecordSet | None) -> str:
    """As text for a message, or nothing."""
    if old.alias:
        stays = new and new.alias and new.alias.name == old.alias.name
        return "" if stays else f"an alias to {names.to_text(old.alias.name)}"
    kept = {rdata.comparable(old.type, value) for value in (new.values if new else ())}
    return one_line(", ".join(v for v in sorted(old.values) if rdata.comparable(old.type, v) not in kept))


def _mass_change(zone: ZoneChange, limits: Thresholds) -> Iterator[Finding]:
    name = zone.before.name
    losses = [
        change for change in zone.records if change.before and not is_apex_ns_or_soa(change.before, name)
    ]
    total = zone.before.records.count - _INITIAL_SETS if losses else 0
    if (
        losses
        and total >= limits.mass_change_records
        and 100 * len(losses) > limits.mass_change_percent * total
    ):
        deleted = sum(change.after is None for change in losses)
        counts = {"deletes": deleted, "changes": len(losses) - deleted}
        does = " and ".join(f"{verb} {count:,}" for verb, count in counts.items() if count)
        detail = (
            f"This plan {does} of the {total:,} records in {names.to_text(name)}, which is more than "
            f"{limits.mass_change_percent}%.\nCheck that the files and variables that list them are whole."
        )
        yield MASS_CHANGE.finding(detail).about(zone.before, address=losses[0].owner)


def _unmanaged_deleted(zone: ZoneChange) -> Iterator[Finding]:
    if deleted := [change for change in zone.records if change.is_unmanaged and not change.after]:
        detail = (
            f"This also deletes {zone.before.listed([change.rrset for change in deleted], _LISTED)}.\n"
            'Whoever made them may rely on them. "trueup export" saves the zone as a file first.'
        )
        yield UNMANAGED_DELETED.finding(detail).about(zone.before, address=deleted[0].owner)


def _loss(after: Resolver, zone: ZoneChange, old: RecordSet, change: RecordChange) -> Finding | None:
    name, new, is_apex = names.to_text(old.name), change.after, old.name == zone.before.name
    if old.type == "MX" and not new and not _is_still_served(after, zone, old.name, "MX", "CNAME"):
        if not all(value.split()[1:] == ["."] for value in old.values):
            return LAST_MX_REMOVED.finding(f"{name} will have no MX, so its mail stops arriving.")
    elif (
        is_apex and old.type in ADDRESSES and not (new or _is_still_served(after, zone, old.name, *ADDRESSES))
    ):
        return APEX_ADDRESS_REMOVED.finding(f"With its {old.type} record, {name} loses its last address.")
    elif is_apex and old.type == "NS":
        # Unknown servers are most often those of the zone itself, with others added.
        if new and not new.is_pending and (going := values_that_go(old, new)):
            detail = (
                f"{name} will no longer name {going}.\nResolvers that follow the change reach only the new "
                "servers, so check that those serve the zone."
            )
            return APEX_NS_REPLACED.finding(detail, "records")
    elif new and change.is_unmanaged and old.type != "SOA":
        return overwritten(old, new)
    return None


def overwritten(old: RecordSet, new: RecordSet) -> Finding | None:
    if going := values_that_go(old, new):
        detail = (
            f"{old} is live, and no resource here manages it. These values go: {going}\n"
            "To keep them, add them to this resource."
        )
        return UNMANAGED_OVERWRITTEN.finding(detail, "allow_overwrite")
    return None


def _is_still_served(after: Resolver, zone: ZoneChange, name: str, *types: str) -> bool:
    """By its zone, by one that the name is delegated to, or by whichever takes the place of a deleted one."""
    if not zone.is_deleted:
        return bool(of_type(zone.after.at(name), *types) or delegation(zone.after, name))
    heirs = (heir for heir in after.holding(name) if heir.is_private == zone.before.is_private)
    return any(of_type(heir.at(name), *types) for heir in heirs)
