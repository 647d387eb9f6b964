"""The applies that are interrupted. Each goes from one configuration to another."""

import json
from pathlib import Path
from typing import NamedTuple


class Story(NamedTuple):
    before: str
    after: str
    flags: tuple[str, ...] = ()  # Of the run that is interrupted. The next one is plain.
    command: str = "apply"
    rebuilt: str = ""  # A zone that is deleted before its successor is made, so that its names must go dark.


FIRST = "lifecycle { create_before_destroy = true }"


def zone(label="main", name="example.com", *more):
    return _block("aws_route53_zone", label, f'name = "{name}"', *more)


def record(label, name, type, value, *more, zone="main", ttl=300):
    """A value in square brackets, or that names a resource, is an expression."""
    records = value if value.startswith(("[", "aws_")) else f'["{value}"]'
    return _record(label, name, type, zone, f"ttl = {ttl}", f"records = {records}", *more)


def alias(label, name, target):
    to = f"name = aws_route53_record.{target}.fqdn", "zone_id = aws_route53_zone.main.zone_id"
    return _record(label, name, "A", "main", "alias {", *to, "evaluate_target_health = false", "}")


def weighted(label, name, value, ttl=300):
    policy = f'set_identifier = "{label}"', "weighted_routing_policy { weight = 1 }"
    return record(label, name, "A", value, *policy, ttl=ttl)


def delegation_set(name, *more):
    return _block("aws_route53_delegation_set", "brand", f'reference_name = "{name}"', *more)


def _record(label, name, type, zone, *more):
    place = f"zone_id = aws_route53_zone.{zone}.zone_id", f'name = "{name}"', f'type = "{type}"'
    return _block("aws_route53_record", label, *place, *more)


def _block(type, label, *lines):
    return "\n".join([f'resource "{type}" "{label}" {{', *lines, "}\n"])


def _tags(numbers, value="a"):
    return f"tags = {json.dumps({f'tag{number}': value for number in numbers})}"


def _private(*vpcs):
    return zone("inner", "internal.test", *(f'vpc {{ vpc_id = "vpc-{vpc}" }}' for vpc in vpcs))


def _large(third):
    """Four sets of 200 values. To update them all takes two batches."""
    values = f'[for n in range(200) : "10.${{count.index}}.{third}.${{n}}"]'
    return zone() + record("pool", "pool${count.index}", "A", values, "count = 4")


def _branded(name, *lifecycle):
    uses = "delegation_set_id = aws_route53_delegation_set.brand.id"
    return (
        zone()
        + delegation_set(name)
        + zone("shop", "shop.example.com", uses, _tags([1]), *lifecycle)
        + record("www", "www", "A", "192.0.2.1", *lifecycle, zone="shop")
        + record("delegation", "shop", "NS", "aws_route53_zone.shop.name_servers")
    )


_WHITE_LABEL = (Path(__file__).parents[2] / "examples" / "white-label" / "main.tf").read_text()
_SUB_ZONE = (
    zone()
    + zone("shop", "shop.example.com")
    + record("delegation", "shop", "NS", "aws_route53_zone.shop.name_servers")
    + 'output "servers" { value = aws_route53_zone.shop.name_servers }\n'
)
_OWN_SERVERS = record("server", "ns${count.index}", "A", "192.0.2.${count.index}", "count = 2") + record(
    "apex", "", "NS", "aws_route53_record.server[*].fqdn", zone="shop"
)
_SITE = (
    record("origin", "origin", "A", "192.0.2.1")
    + alias("top", "", "origin")
    + record("mail", "", "MX", "10 mail.example.net")
    + record("spf", "", "TXT", "v=spf1 -all")
)

STORIES = {
    "create": Story(
        "",
        zone("main", "example.com", _tags(range(12)))
        + _SITE
        + _private("a", "b")
        + record("db", "db", "CNAME", "db.example.net", zone="inner"),
    ),
    "update": Story(
        zone("main", "example.com", _tags([1, 2])) + _SITE + _private("a"),
        zone("main", "example.com", _tags([2, 3], "b"), 'comment = "Moved"')
        + record("origin", "origin", "A", "192.0.2.2")
        + alias("top", "", "origin")
        + record("mail", "", "MX", "10 mail.example.net", ttl=60)
        + record("proof", "_proof", "TXT", "${aws_route53_record.origin.fqdn}")
        + _private("b"),
    ),
    "two-batches": Story(_large(1), _large(2)),
    "swap-types": Story(
        zone()
        + record("www", "www", "A", "192.0.2.1")
        + record("old", "shop", "CNAME", "shops.example.net")
        + record("api", "api", "A", "192.0.2.2")
        + weighted("blue", "app", "192.0.2.3")
        + weighted("green", "app", "192.0.2.4"),
        zone()
        + record("www", "www", "CNAME", "${aws_route53_record.east.fqdn}")
        + alias("new", "shop", "blue")
        + weighted("east", "api", "192.0.2.2")
        + weighted("west", "api", "192.0.2.5")
        + weighted("blue", "app", "192.0.2.3", ttl=60)
        + weighted("green", "app", "192.0.2.4", ttl=60),
    ),
    "rename": Story(
        zone("old")
        + record("kept", "kept", "A", "192.0.2.1", zone="old")
        + record("left", "a", "A", "192.0.2.2", zone="old")
        + record("right", "b", "A", "192.0.2.3", zone="old")
        + record("host", "h${count.index}", "A", "192.0.2.4", "count = 2", zone="old"),
        zone()
        + "moved {\nfrom = aws_route53_zone.old\nto = aws_route53_zone.main\n}\n"
        + record("renamed", "kept", "A", "192.0.2.1")
        + record("left", "b", "A", "192.0.2.3")
        + record("right", "a", "A", "192.0.2.9")
        + record("host", "${each.key}", "A", "192.0.2.5", 'for_each = toset(["h1", "h2"])'),
    ),
    "replace-records": Story(
        zone()
        + _SITE
        + record("www", "www", "A", "192.0.2.2", FIRST)
        + record("ftp", "ftp", "A", "192.0.2.3"),
        zone()
        + _SITE.replace('"origin"\ntype', '"source"\ntype')
        + record("www", "web", "A", "192.0.2.2", FIRST)
        + record("ftp", "files", "A", "192.0.2.3"),
        ("-replace=aws_route53_record.mail",),
    ),
    "replace-zone": Story(_branded("old"), _branded("new"), rebuilt="shop.example.com"),
    "replace-zone-create-first": Story(_branded("old", FIRST), _branded("new", FIRST)),
    "white-label": Story("", _WHITE_LABEL),
    "to-white-label": Story(_SUB_ZONE, _SUB_ZONE + _OWN_SERVERS),
    "from-white-label": Story(_SUB_ZONE + _OWN_SERVERS, _SUB_ZONE),
    "destroy": Story(_WHITE_LABEL, _WHITE_LABEL, command="destroy"),
}
