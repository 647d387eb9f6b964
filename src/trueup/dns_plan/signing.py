"""What a plan does to the DNSSEC of its zones."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from trueup.aws.route53.review.claims import zone_key
from trueup.aws.route53.types import DNSSEC, SIGNING_KEY
from trueup.dns.zone import Signing, Zone
from trueup.providers.changes import Action, Change
from trueup.values.model import Object


def signers(changes: Iterable[Change]) -> Mapping[str, list[Change]]:
    """By `zone_key`, the resources that sign a zone or are its keys."""
    by_zone = defaultdict(list)
    for change in changes:
        if change.address.type in (DNSSEC, SIGNING_KEY) and change.action is not Action.FORGET:
            values = filter(None, (change.before, change.config))
            for key in {zone_key(value["hosted_zone_id"], loosely=True) for value in values}:
                by_zone[key].append(change)
    return by_zone


def signing_after(zone: Zone, changes: Sequence[Change]) -> Signing:
    is_on, keys = zone.signing()
    # What is left comes after what goes, as one resource may take the place of another.
    for change in sorted(changes, key=lambda change: change.action is not Action.DELETE):
        after = _left_in(zone, change)
        if change.address.type == DNSSEC:
            is_on = after is not None and after["signing_status"] != "NOT_SIGNING"
        elif keys is not None:
            keys = keys - {change.before["ds_record"]} if change.before else keys
            if after and after["status"] != "INACTIVE":
                keys = keys | {after["ds_record"]} if isinstance(after["ds_record"], str) else None
    return Signing(is_on, keys)


def _left_in(zone: Zone, change: Change) -> Object | None:
    is_here = change.config and zone_key(change.config["hosted_zone_id"], loosely=True) == zone.id
    return change.after if is_here and change.action is not Action.DELETE else None
