"""What zones hold and what Route 53 allows, said without any of trueup's own code."""

from itertools import combinations
from typing import NamedTuple

ZONES = {"example.com": "com", "example.org": "org"}  # With the label of each one's resource.

# Each name as Route 53 lists it, and other ways to write it.
NAMES = {
    "": [],
    "www": ["WWW"],
    "app": ["\\141pp"],
    "a.app": ["A.App"],
    "\\052": ["*"],
    "_sip._tcp": [],
    "xn--caf-dma": ["café"],
}

# A value is a row. The rest of the row are other ways to write it.
_HOSTS = [["one.example.net", "one.example.net.", "ONE.example.net"], ["two.example.net", "two.example.net."]]
_TEXTS = [["v=spf1 -all"], ["caf\\303\\251", "café"], ['say \\"Hi\\"'], ["k" * 300]]
VALUES = {
    "A": [["192.0.2.1"], ["192.0.2.2"], ["192.0.2.3"]],
    "AAAA": [["2001:db8::1", "2001:DB8:0:0:0:0:0:1"], ["2001:db8::a0", "2001:0db8::00a0"]],
    "CAA": [['0 issue "ca.example.net"'], ['128 iodef "mailto:ca@example.net"']],
    "CNAME": _HOSTS,
    "DS": [[f"1 13 2 {'ab' * 32}", f"1 13 2 {'AB' * 32}"], [f"2 13 2 {'01' * 32}"]],
    "HTTPS": [['1 . alpn="h2"'], ["2 two.example.net. port=8443"]],
    "MX": [[f"10 {host}" for host in row] for row in _HOSTS],
    "NAPTR": [[f'100 10 "S" "SIP+D2U" "" {host}' for host in row] for row in _HOSTS],
    "NS": _HOSTS,
    "PTR": _HOSTS,
    "SOA": [[f"{host} admin.example.net. 1 7200 900 1209600 60" for host in row] for row in _HOSTS],
    "SPF": _TEXTS,
    "SRV": [[f"1 5 5060 {host}" for host in row] for row in _HOSTS],
    "SSHFP": [[f"4 2 {'cd' * 32}", f"4 2 {'CD' * 32}"], [f"1 1 {'02' * 20}"]],
    "SVCB": [["1 one.example.net. port=53"], ['2 . alpn="dot"']],
    "TLSA": [[f"3 1 1 {'ef' * 32}", f"3 1 1 {'EF' * 32}"], [f"2 0 1 {'03' * 32}"]],
    "TXT": _TEXTS,
}
BAD = '"'  # No type takes it.

# By Route 53's name for a policy: its block, and choices as the block and as Route 53 have them.
_COLLECTION = "11111111-2222-3333-4444-555555555555"
POLICIES = {
    "Weight": ("weighted", [({"weight": n}, str(n)) for n in (0, 1, 255)]),
    "Region": ("latency", [({"region": r}, r) for r in ("us-east-1", "eu-west-1", "ap-south-1")]),
    "Failover": ("failover", [({"type": t}, t) for t in ("PRIMARY", "SECONDARY")]),
    "GeoLocation": (
        "geolocation",
        [
            ({"country": "*"}, {"CountryCode": "*"}),
            ({"continent": "EU"}, {"ContinentCode": "EU"}),
            ({"country": "US", "subdivision": "WA"}, {"CountryCode": "US", "SubdivisionCode": "WA"}),
        ],
    ),
    "GeoProximityLocation": (
        "geoproximity",
        [
            ({"aws_region": "us-east-1", "bias": 5}, {"AWSRegion": "us-east-1", "Bias": "5"}),
            ({"aws_region": "eu-west-1", "bias": -5}, {"AWSRegion": "eu-west-1", "Bias": "-5"}),
        ],
    ),
    "CidrRoutingConfig": (
        "cidr",
        [
            (
                {"collection_id": _COLLECTION, "location_name": n},
                {"CollectionId": _COLLECTION, "LocationName": n},
            )
            for n in ("*", "office")
        ],
    ),
    "MultiValueAnswer": ("", [({}, "true")]),
}
_EXCLUSIVE = ("Region", "Failover", "GeoLocation", "CidrRoutingConfig")
BALANCER = "Z35SXDOTRQ7X7K", "lb-1.us-east-1.elb.amazonaws.com"


class Set(NamedTuple):
    zone: str
    name: str  # A key of NAMES.
    type: str
    set_id: str = ""
    ttl: int | None = None
    values: frozenset[str] = frozenset()  # The first of each row.
    target: str | None = None  # An alias has a name in its zone, or the balancer's.
    policy: str = ""
    choice: int = 0

    @property
    def key(self):
        return self[:4]

    @property
    def is_fixture(self):
        return self.name == "" and self.type in ("NS", "SOA")

    @property
    def pointer(self):
        """What an alias inside the zone needs to find."""
        return (self.zone, self.target, self.type) if self.target in NAMES else None

    def __repr__(self):
        data = (
            f"-> {self.target!r}"
            if self.target is not None
            else f"{self.ttl} {sorted(v[:24] for v in self.values)}"
        )
        routing = f" {self.set_id}:{self.policy}:{self.choice}" if self.policy else ""
        return f"<{full(self.name, self.zone)} {self.type}{routing} {data}>"


def full(name, zone):
    return f"{name}.{zone}" if name else zone


def from_sandbox(zone, found):
    def short(name):
        return name.removesuffix(".").removesuffix(zone).removesuffix(".")

    def meaning(value):
        text = value[1:-1].replace('" "', "") if found.type in ("TXT", "SPF") else value
        return next((row[0] for row in VALUES[found.type] if text in row), value)

    choices = [routing for _, routing in POLICIES[found.policy][1]] if found.policy else [""]
    values = frozenset(map(meaning, found.values))
    assert len(values) == len(found.values)
    target = short(found.alias.name) if found.alias else None
    place = zone, short(found.name), found.type, found.set_id
    return Set(*place, found.ttl, values, target, found.policy, choices.index(found.routing))


def is_sound(one):
    """On its own."""
    return not (
        BAD in one.values
        or (one.type in ("CNAME", "SOA") and len(one.values) > 1)
        or (one.type in ("CNAME", "DS") and one.name == "")
        or (one.type == "SOA" and one.name != "")
        or (one.type == "NS" and one.name == "\\052")
        or (one.type in ("NS", "SOA", "DS") and one.policy)
        or (one.type in ("NS", "SOA") and one.target is not None)
        or (one.policy == "MultiValueAnswer" and (one.type == "CNAME" or one.target is not None))
    )


def clash(a, b):
    if a[:2] != b[:2]:
        return False
    if a.type != b.type:
        return "CNAME" in (a.type, b.type)
    return (
        a.set_id == b.set_id
        or a.policy != b.policy
        or (a.policy == "Weight" and None not in (a.ttl, b.ttl) and a.ttl != b.ttl)
        or (a.policy in _EXCLUSIVE and a.choice == b.choice)
    )


def grounded(sets):
    """The names and types at which no alias dangles or loops."""
    found = set()
    while (
        more := {s[:3] for s in sets} - {s[:3] for s in sets if s.pointer and s.pointer not in found} - found
    ):
        found |= more
    return found


def lit(sets):
    """The names and types that give some answer."""
    found = set()
    while more := {s[:3] for s in sets if not s.pointer or s.pointer in found} - found:
        found |= more
    return found


def is_valid(sets):
    return (
        all(map(is_sound, sets))
        and not any(clash(a, b) for a, b in combinations(sets, 2))
        and grounded(sets) == {s[:3] for s in sets}
    )
