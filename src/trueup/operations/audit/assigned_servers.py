"""The servers that AWS gave a zone, as far as the zone's own records show them."""

from __future__ import annotations

import re

from trueup.dns import names
from trueup.dns.rules.name_servers import hosts
from trueup.dns.zone import Zone

MANY_ZONES = 10  # with fewer, a plan reads each zone's description too
_SERVER = re.compile(r"ns-[0-9]+\.awsdns-[0-9]+\.(com|net|org|co\.uk)\.").fullmatch


def presumed_servers(zone: Zone) -> set[str]:
    """Those of its NS record, if that and the SOA look as Route 53 wrote them. Otherwise none."""
    apex, soa = (zone.get((zone.name, type, "")) for type in ("NS", "SOA"))
    if not (apex and soa and soa.values):
        return set()
    servers = hosts(apex.values)
    domains = {match[1] for match in map(_SERVER, servers) if match}
    primary = names.canonical(soa.values[0].split()[0])
    return servers if len(servers) == len(domains) == 4 and primary in servers else set()
