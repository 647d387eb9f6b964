"""When names move between zones: fill the new place, switch the delegation, then empty the old place.

Where switches nest, the same rule gives one order: records are written, then delegations from the deepest up;
delegations are deleted from the top down, and then records.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from trueup.aws.route53.dns import names
from trueup.aws.route53.resources.record_values import is_placed
from trueup.aws.route53.review.cross_zone.layout import Layout, Record, hosts, upwards
from trueup.providers.changes import Change, Half, Review, delete_of, write_of
from trueup.values.ops import is_known

# It waits for a record to be seen from outside, and so for the delegation, with no reference to say so.
_VALIDATIONS = ("aws_acm_certificate_validation", "aws_ses_domain_identity_verification")


class Switch(NamedTuple):
    """The step after which resolvers ask other servers about a name and all below it."""

    name: str
    half: Half
    parent: str = ""  # the `zone_key` of the zone that delegates; nothing for a registrar
    is_new: bool = False  # the name had no delegation in that zone


def _switches(layout: Layout) -> list[Switch]:
    found = []
    for key, plan in layout.planned.items():
        for claim in plan.acting if layout.is_public(key) else ():
            sets = claim.had, claim.wants
            had, wants = (s if s and s.type == "NS" and s.name != plan.name else None for s in sets)
            if claim.mine and wants:
                there = plan.before.get(wants.key)
                servers = claim.after["records"] if claim.after else ()
                if not (there and _stays(layout, wants.name, hosts(there.values), servers)):
                    found.append(Switch(wants.name, write_of(claim.change), key, is_new=not there))
            ends = had and not plan.after.get(had.key) and key not in layout.going_first
            if claim.mine and had and ends and not (claim.change.writes and _goes_first(layout, had.name)):
                found.append(Switch(had.name, delete_of(claim.change), key))
    for id, zone in layout.going:
        if layout.is_mine(zone) and (name := layout.name_of(id)):
            found += [Switch(name, write_of(change)) for change in registrations(layout, id)]
    return found


def _goes_first(layout: Layout, name: str) -> bool:
    """Whether a zone of that name goes before its successor is made. Its delegation then cannot wait."""
    return not layout.going_first.isdisjoint(layout.named(name))


def _stays(layout: Layout, name: str, old: set[str], new: Sequence[str]) -> bool:
    """Whether the delegation leads to the same zone afterwards."""
    if is_known(new) and hosts(new) == old:
        return True
    named = layout.named(name)
    return any(
        old & layout.servers(key) and (hosts(new) & layout.servers(key) if is_known(new) else len(named) == 1)
        for key in named
    )


def registrations(layout: Layout, zone_id: str) -> Iterator[Change]:
    """Updates of what names the zone's servers outside Route 53's zones, as a registrar does."""
    servers = layout.servers(zone_id)
    for change, dropped in layout.dropped_hosts:
        if servers & dropped:
            yield change


def order_switches(layout: Layout, review: Review) -> None:
    if not (switches := _switches(layout)):
        return
    old, new = (_below(records, switches) for records in (layout.old, layout.new))
    emptied: dict[str, list[Half]] = defaultdict(list)
    for switch in switches:
        if not new[switch.name] or (switch.is_new and not _answers(layout, switch, old, new)):
            continue
        review.after_if_possible += [(switch.half, half) for half in _fills(layout, switch, new[switch.name])]
        if switch.half.deletes:
            review.delete_last.add(switch.half.address)
            emptied[switch.parent].append(switch.half)
        else:
            review.after += [(write_of(c), switch.half) for c in layout.of_type(*_VALIDATIONS)]
        for record in _leavers(layout, switch, old[switch.name]):
            review.after.append((delete_of(record.change), switch.half))
            review.delete_last.add(record.change.address)
            if record.claim.after:
                review.apart.add(delete_of(record.change))
            emptied[record.zone].append(delete_of(record.change))
    for id, zone in layout.going:
        if id in emptied:
            review.after += [(delete_of(zone), half) for half in emptied[id]]
            review.delete_last.add(zone.address)


def _below(records: Iterable[Record], switches: Sequence[Switch]) -> dict[str, list[Record]]:
    found: dict[str, list[Record]] = {switch.name: [] for switch in switches}
    for record in records:
        for name in upwards(record.name):
            if name in found:
                found[name].append(record)
    return found


def _answers(
    layout: Layout, switch: Switch, old: dict[str, list[Record]], new: dict[str, list[Record]]
) -> bool:
    """Whether anything that a new delegation covers has an answer today. If not, nothing has to wait."""
    plan = layout.planned[switch.parent]
    if old[switch.name] or not plan.live:
        return bool(old[switch.name])
    wanted = {record.name for record in new[switch.name] if record.claim.acts}
    wanted |= {names.WILDCARD + name for name in upwards(switch.name) if names.within(name, plan.name)}
    plan.live.load(wanted)
    return any(map(plan.live.at, wanted))


def _fills(layout: Layout, switch: Switch, below: Iterable[Record]) -> Iterator[Half]:
    """The writes that resolvers first see after the switch."""
    for record in below:
        is_seen = switch.half.deletes or record.zone != switch.parent
        if record.claim.acts and is_seen and not _is_its_key(record, switch):
            yield write_of(record.change)
    if switch.half.deletes:
        yield from (write_of(claim.change) for claim in layout.planned[switch.parent].unplaced)


def _leavers(layout: Layout, switch: Switch, below: Iterable[Record]) -> Iterator[Record]:
    """The records to delete that resolvers may see until the switch."""
    for record in below:
        if not (record.claim.acts and record.change.deletes) or record.zone in layout.going_first:
            continue
        if record.type in ("NS", "DS") and _goes_first(layout, record.name):
            continue
        is_hidden = record.zone == switch.parent and not switch.is_new
        if not (is_hidden or _is_its_key(record, switch) or _gives_way(layout, record)):
            yield record


def _gives_way(layout: Layout, record: Record) -> bool:
    """Whether another may take its place in its own zone. It then goes in that one's batch."""
    if record.claim.after and not is_placed(record.claim.after):
        return True
    return any(
        other.zone == record.zone
        and other.claim.acts
        and (other.type == record.type or "CNAME" in (other.type, record.type))
        for other in layout.new_at(record.name)
    )


def _is_its_key(record: Record, switch: Switch) -> bool:
    return (record.type, record.name, record.zone) == ("DS", switch.name, switch.parent)
