"""The texts that would give away a sensitive part of some zones, wherever else they turn up."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from trueup.dns import names
from trueup.dns.recordset import PENDING, RecordSet
from trueup.dns.zone import Zone
from trueup.secrets import SecretName


def secret_names(zones: Iterable[Zone]) -> Iterator[SecretName]:
    """Other records point at these, and carry no mark for it."""
    for zone in zones:
        if "name" in zone.sensitive and zone.name != names.ROOT:
            yield SecretName(zone.name)
        if "id" in zone.sensitive and zone.id.isalnum():
            yield SecretName(zone.id)
        for (name, _, _), parts in zone.sensitive_records.items():
            if "name" in parts and name != zone.name and PENDING not in name:
                yield SecretName(name)


def secret_texts(zone: Zone) -> Iterator[str]:
    """What a finding about another record may quote."""
    if not zone.sensitive_records:
        return
    for rrset in zone.records.at_hand():
        for part in zone.sensitive_records.get(rrset.key, ()):
            yield from (text for text in _texts(rrset, part) if text and PENDING not in text)


def _texts(rrset: RecordSet, part: str) -> Iterable[str]:
    match part:
        case "values" if rrset.type in ("CNAME", "MX", "NS", "PTR", "SRV"):
            return [SecretName(host) for value in rrset.values for host in value.split()[-1:]]
        case "values":
            return rrset.values
        case "alias" if rrset.alias:
            return [SecretName(rrset.alias.name)]
        case "set_id" | "health_check":
            return [getattr(rrset, part)]
        case _:
            return ()
