"""Which sets of a routing policy a client can be given."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from trueup.dns.recordset import PENDING, RecordSet

_DEFAULT = "*"  # the country, or the CIDR location, of those whom no other set is for


class Client(NamedTuple):
    """Where a client is, as far as policies tell clients apart. With no field set, it is "everyone else"."""

    continent: str = ""
    country: str = ""
    subdivision: str = ""
    cidr_location: str = ""


def served(group: Sequence[RecordSet], client: Client | None) -> Sequence[RecordSet]:
    """Of the sets of one name and type, those that can answer. With no client, for any client.

    A set that stands in for unhealthy ones counts only if those can be found unhealthy.
    """
    if not group or any(PENDING in (rrset.policy, *rrset.routing) for rrset in group):
        return group
    match group[0].policy:
        case "weighted":
            return _with_fallback([rrset for rrset in group if rrset.routing != (0,)], group)
        case "failover":
            return _with_fallback([rrset for rrset in group if rrset.routing == ("PRIMARY",)], group)
        case "geolocation" if client:
            places = [
                ("", client.country, client.subdivision),
                ("", client.country, ""),
                (client.continent, "", ""),
                ("", _DEFAULT, ""),
            ]
            return _closest([[r for r in group if r.routing == place] for place in dict.fromkeys(places)])
        case "cidr" if client:
            locations = dict.fromkeys((client.cidr_location, _DEFAULT))
            return _closest([[r for r in group if r.routing[1:] == (location,)] for location in locations])
    return group


def clients_of(group: Sequence[RecordSet]) -> list[Client]:
    """One client for each place that a set is meant for."""
    clients = []
    for rrset in group:
        if rrset.policy == "geolocation" and _DEFAULT not in rrset.routing:
            clients.append(Client(*rrset.routing))
        elif rrset.policy == "cidr" and _DEFAULT not in rrset.routing:
            clients.append(Client(cidr_location=rrset.routing[1]))
    return clients


def _with_fallback(preferred: Sequence[RecordSet], group: Sequence[RecordSet]) -> Sequence[RecordSet]:
    return group if all(map(_can_be_unhealthy, preferred)) else preferred


def _closest(by_distance: Sequence[Sequence[RecordSet]]) -> Sequence[RecordSet]:
    sets: list[RecordSet] = []
    for matching in by_distance:
        sets += matching
        if not all(map(_can_be_unhealthy, matching)):
            break
    return sets


def _can_be_unhealthy(rrset: RecordSet) -> bool:
    return bool(rrset.health_check or (rrset.alias and rrset.alias.evaluate_target_health))
