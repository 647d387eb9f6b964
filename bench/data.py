"""One set of records, written for each tool and as Route 53 should then hold it."""

import json
from ipaddress import ip_address
from typing import NamedTuple

TTL = 300


class Record(NamedTuple):
    name: str
    type: str
    values: tuple[str, ...]


Zones = dict[str, list[Record]]


def records(count: int) -> list[Record]:
    """Of every ten, five are A, one is a double A, two are CNAME, one is AAAA and one is TXT."""
    return [_record(index) for index in range(count)]


def zones(count: int, size: int) -> Zones:
    return {f"zone{index}.example.com": records(size) for index in range(count)}


def _record(index: int) -> Record:
    name, address = f"host{index}", ip_address("10.0.0.1") + 2 * index
    match index % 10:
        case 5:
            return Record(name, "A", (str(address), str(address + 1)))
        case 6 | 7:
            return Record(name, "CNAME", (f"site{index}.example.net.",))
        case 8:
            return Record(name, "AAAA", (str(ip_address("2001:db8::1") + index),))
        case 9:
            return Record(name, "TXT", (f"site-verification={index:032x}",))
    return Record(name, "A", (str(address),))


def live(zone: str, members: list[Record]) -> dict[tuple[str, str], list[str]]:
    return {
        (f"{name}.{zone}", type): sorted(f'"{value}"' if type == "TXT" else value for value in values)
        for name, type, values in members
    }


def as_yaml(members: list[Record]) -> str:
    return "---\n" + "".join(
        f"{name}:\n  ttl: {TTL}\n  type: {type}\n"
        + (f"  value: {values[0]}\n" if len(values) == 1 else f"  values: [{', '.join(values)}]\n")
        for name, type, values in members
    )


def as_for_each(wanted: Zones) -> str:
    """A map for each zone, spelled out, so that there is as much to parse as in the YAML."""
    parts = []
    for index, (zone, members) in enumerate(wanted.items()):
        entries = "".join(
            f'    {name} = {{ ttl = {TTL}, type = "{type}", values = {json.dumps(values)} }}\n'
            for name, type, values in members
        )
        parts.append(f"""
{_zone(index, zone)}
locals {{
  z{index} = {{
{entries}  }}
}}

resource "aws_route53_record" "z{index}" {{
  for_each = local.z{index}
  zone_id  = aws_route53_zone.z{index}.zone_id
  name     = each.key
  type     = each.value.type
  ttl      = each.value.ttl
  records  = each.value.values
}}
""")
    return "".join(parts)


def as_tagged(wanted: Zones) -> str:
    return 'provider "aws" {\n  default_tags { tags = { Team = "dns" } }\n}\n' + as_for_each(wanted)


def alias_chain(count: int, by_reference: bool = True) -> str:
    """Each alias points at the record before it."""

    def link(index: int) -> str:
        before = (
            f"aws_route53_record.z0_host{index - 1}.fqdn"
            if by_reference
            else f'"host{index - 1}.example.com"'
        )
        return f"""
resource "aws_route53_record" "z0_host{index}" {{
  zone_id = aws_route53_zone.z0.zone_id
  name    = "host{index}"
  type    = "A"
  alias {{
    name                   = {before}
    zone_id                = aws_route53_zone.z0.zone_id
    evaluate_target_health = false
  }}
}}
"""

    return as_blocks({"example.com": records(1)}) + "".join(map(link, range(1, count + 1)))


def as_blocks(wanted: Zones) -> str:
    return "".join(
        _zone(index, zone) + _blocks(index, f"aws_route53_zone.z{index}", members)
        for index, (zone, members) in enumerate(wanted.items())
    )


def as_guests(wanted: Zones) -> str:
    """Blocks in zones that are only looked up."""
    return "".join(
        f"data {_zone(index, zone).removeprefix('resource ')}"
        + _blocks(index, f"data.aws_route53_zone.z{index}", members)
        for index, (zone, members) in enumerate(wanted.items())
    )


def _zone(index: int, name: str) -> str:
    return f'resource "aws_route53_zone" "z{index}" {{\n  name = "{name}"\n}}\n'


def _blocks(index: int, zone: str, members: list[Record]) -> str:
    return "".join(
        f"""
resource "aws_route53_record" "z{index}_{name}" {{
  zone_id = {zone}.zone_id
  name    = "{name}"
  type    = "{type}"
  ttl     = {TTL}
  records = {json.dumps(values)}
}}
"""
        for name, type, values in members
    )


def instances(count: int, image: str) -> str:
    return f"""
{_zone(0, "example.com")}
resource "aws_instance" "web" {{
  count         = {count}
  ami           = "{image}"
  instance_type = "t3.nano"
}}

resource "aws_route53_record" "web" {{
  count   = {count}
  zone_id = aws_route53_zone.z0.zone_id
  name    = "web${{count.index}}"
  type    = "A"
  ttl     = {TTL}
  records = [aws_instance.web[count.index].public_ip]
}}
"""
