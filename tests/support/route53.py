"""Short ways to write the configurations of the Route 53 scenarios, and to look at what they sent."""

import json

ZONE = 'resource "aws_route53_zone" "main" { name = "example.com" }\n'
LOOKED_UP = 'data "aws_route53_zone" "main" { name = "example.com" }\n'
BALANCER = "Z35SXDOTRQ7X7K"
FOREIGN_CHECK = "0f0e0d0c-0b0a-4908-8706-050403020100"  # Another account's health check.


class Raw(str):
    """An expression, where other values are literals."""


class Block(dict):
    """A nested block, where another dict is a map."""


MANAGED_ID, LOOKED_UP_ID = Raw("aws_route53_zone.main.zone_id"), Raw("data.aws_route53_zone.main.zone_id")


def expression(value):
    if isinstance(value, list):
        return f"[{', '.join(map(expression, value))}]"
    return value if isinstance(value, Raw) else json.dumps(value, ensure_ascii=False)


def body(arguments):
    return "".join(
        f"{name} {{\n{body(value)}}}\n" if isinstance(value, Block) else f"{name} = {expression(value)}\n"
        for name, value in arguments.items()
        if value is not None
    )


def resource(kind, label, /, **arguments):
    return f'resource "{kind}" "{label}" {{\n{body(arguments)}}}\n'


def record(label, name, type, *values, **more):
    data = {"ttl": 300, "records": list(values)} if values else {}
    arguments = {"zone_id": MANAGED_ID, "name": name, "type": type, **data, **more}
    return resource("aws_route53_record", label, **arguments)


def alias(name, zone_id=MANAGED_ID, evaluate=False):
    return Block(name=name, zone_id=zone_id, evaluate_target_health=evaluate)


def weighted(set_id, weight=1):
    return {"set_identifier": set_id, "weighted_routing_policy": Block(weight=weight)}


def late(label, value):
    """A resource whose `output` is known only after apply, and that expression."""
    return resource("terraform_data", label, input=value), Raw(f"terraform_data.{label}.output")


def write(project, *blocks, zone=ZONE):
    project.write("main.tf", zone + "".join(blocks))


def apply(project, aws, *blocks, flags=(), zone=ZONE):
    """Leaves only this apply in the log."""
    write(project, *blocks, zone=zone)
    aws.log.clear()
    result = project.apply(*flags)
    assert not aws.log.refused
    return result


def refused(project, aws, *blocks, flags=(), zone=ZONE):
    """The text of an apply that stops at its plan."""
    write(project, *blocks, zone=zone)
    aws.log.clear()
    result = project.run("apply", "-auto-approve", *flags)
    assert (result.code, aws.log.writes) == (1, []), result.output
    assert "bug in trueup" not in result.text
    return result.text


def sent(aws):
    """Each batch, as lines such as "CREATE www A"."""
    return [
        [f"{c.action} {c.record.name.removesuffix('.example.com.')} {c.record.type}" for c in batch.changes]
        for batch in aws.log.batches
    ]


def live(aws):
    """Values by short name and type, without the zone's own NS and SOA."""
    found = aws.records("example.com", apex=False)
    return {" ".join((name.removesuffix(".example.com"), *rest)): v for (name, *rest), v in found.items()}


def stored(project, label):
    (found,) = (r for r in project.state()["resources"] if (r["mode"], r["name"]) == ("managed", label))
    return found["instances"][0]["attributes"]


def labels(project):
    return sorted(r["name"] for r in project.state()["resources"] if r["type"] == "aws_route53_record")


VALUES = {
    "A": ["192.0.2.1", "192.0.2.2"],
    "AAAA": ["2001:db8::1"],
    "CAA": ['0 issue "ca.example.net; account=1"', '128 iodef "mailto:a@example.com"'],
    "CNAME": ["Target.example.org."],
    "DS": ["12345 13 2 " + "AB" * 32],
    "HTTPS": ['1 . alpn="h3,h2" ipv4hint="192.0.2.1"'],
    "MX": ["10 mail.example.com", "0 ."],
    "NAPTR": ['100 50 "u" "E2U+sip" "!^.*$!sip:info@example.com!" .'],
    "NS": ["ns1.example.org", "ns2.example.org."],
    "PTR": ["host.example.com"],
    "SPF": ["v=spf1 -all"],
    "SRV": ["10 5 443 host.example.com"],
    "SSHFP": ["4 2 " + "cd" * 32],
    "SVCB": ["1 svc.example.com. port=8443", "0 other.example.com"],
    "TLSA": ["3 1 1 " + "ef" * 32],
    "TXT": ["plain text", 'two""strings', 'a \\"quote\\"'],
}
SOA = "ns1.example.com. hostmaster.example.com. 1 7200 900 1209600 60"
POLICIES = {
    "weighted": {"weighted_routing_policy": Block(weight=0)},
    "failover": {"failover_routing_policy": Block(type="SECONDARY")},
    "latency": {"latency_routing_policy": Block(region="eu-west-1")},
    "state": {"geolocation_routing_policy": Block(country="US", subdivision="WA")},
    "continent": {"geolocation_routing_policy": Block(continent="EU")},
    "near": {"geoproximity_routing_policy": Block(aws_region="us-east-1", bias=-5)},
    "place": {"geoproximity_routing_policy": Block(coordinates=Block(latitude="49.22", longitude="-74.01"))},
    "multi": {"multivalue_answer_routing_policy": True},
}


def every_kind():
    """A record of each type but SOA, each policy but CIDR, and both kinds of alias."""
    target = alias("My-Front.us-east-1.elb.amazonaws.com.", BALANCER, True)
    return [
        *(
            record(type.lower(), "ns" if type == "DS" else type.lower(), type, *v)
            for type, v in VALUES.items()
        ),
        *(record(name, name, "A", "192.0.2.9", set_identifier="One_A", **p) for name, p in POLICIES.items()),
        record("front", "", "A", alias=target),
        record("inner", "*.Wild.example.com.", "A", alias=alias(Raw("aws_route53_record.a.fqdn"))),
    ]
