import pytest

from trueup.aws.route53.resources.schemas import RECORD_SCHEMA
from trueup.aws.route53.rules import arguments, single_record
from trueup.providers.consistency import with_empty_blocks
from trueup.values.json import from_json
from trueup.values.model import Unknown

SIMPLE = {"zone_id": "Z1", "name": "www", "type": "A", "ttl": 60, "records": ["192.0.2.1"]}
NS = {"type": "NS", "records": ["ns.example.net"]}
TARGET = {"name": "a.example.net", "zone_id": "Z2", "evaluate_target_health": False}
ALIAS = {"ttl": None, "records": None, "alias": [TARGET]}


def routed(policy, **block):
    return {"set_identifier": "a", f"{policy}_routing_policy": [block]}


def config(changes):
    return with_empty_blocks(RECORD_SCHEMA, from_json(SIMPLE | changes, RECORD_SCHEMA.type))


FAULTS = [
    ({"type": "cname"}, 'Did you mean "CNAME"'),
    ({"type": "ALIAS"}, "with an alias block"),
    ({"records": ["192.0.2.1\n"]}, "trimspace"),
    ({"records": ["192.0.2.1,192.0.2.2"]}, "element of its own"),
    ({"records": ["2001:db8::1"]}, "of type AAAA"),
    ({"records": ["host.example.net"]}, "a CNAME or an alias"),
    ({"type": "CAA", "records": ["0 issue ca.example.net"]}, r'"0 issue \"ca.example.net\""'),
    ({"zone_id": ""}, "must not be empty"),
    ({"name": "a" * 64}, "longer than 63"),
    ({"ttl": None}, "needs `ttl`"),
    ({"ttl": -1}, "from 0 to 2147483647"),
    ({"ttl": 1.5}, "whole number"),
    ({"records": []}, "has no value"),
    ({"records": [""]}, "is empty"),
    ({"records": [None]}, "is empty"),
    ({"type": "CNAME", "records": ["a", "b"]}, "at most 1"),
    ({"type": "TXT", "records": [f"{i}{'x' * 250}" for i in range(130)]}, "32000 characters"),
    ({"timeouts": {"create": "soon"}}, "duration"),
    (ALIAS | {"ttl": 60}, "has no values or TTL"),
    (ALIAS | {"alias": [TARGET | {"name": ""}]}, "name is empty"),
    (ALIAS | {"set_identifier": "a", "multivalue_answer_routing_policy": True}, "cannot be an alias"),
    ({"set_identifier": "a"}, "needs a routing policy"),
    (routed("weighted", weight=1) | {"set_identifier": None}, "needs a set_identifier"),
    (routed("weighted", weight=1) | {"set_identifier": "a" * 129}, "at most 128"),
    (routed("weighted", weight=1) | routed("latency", region="us-east-1"), "takes one policy"),
    (routed("weighted", weight=256), "from 0 to 255"),
    (routed("failover", type="primary"), "PRIMARY"),
    (routed("latency", region="europe"), "AWS region"),
    (routed("cidr", collection_id="x", location_name="*"), "CIDR collection"),
    (routed("geolocation", continent="EU", country="DE"), "either a continent or a country"),
    (routed("geolocation", continent="XX"), "The continents are"),
    (routed("geolocation", country="de"), "two capital letters"),
    (routed("geolocation", country="*", subdivision="WA"), "within a country"),
    (routed("geoproximity", bias=1), "exactly one of"),
    (routed("geoproximity", aws_region="us-east-1", bias=100), "from -99 to 99"),
    (routed("geoproximity", coordinates=[{"latitude": "91", "longitude": "0"}]), "from -90 to 90"),
]


@pytest.mark.parametrize(("changes", "expected"), FAULTS)
def test_each_fault_is_reported_alone(changes, expected):
    (found,) = (*single_record.check(config(changes)), *arguments.check_timeouts(config(changes)))
    assert found.is_error
    assert expected in f"{found.title} {found.detail}"


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"name": "*"} | NS, "is a wildcard"),
        (ALIAS | {"type": "NS"}, "cannot be an alias"),
        (routed("weighted", weight=1) | NS, "cannot have weighted"),
        ({"type": "DS", "records": ["1 13 2 abcd"]}, "64 hexadecimal digits"),
        ({"type": "HTTPS", "records": ["0 . alpn=h2"]}, "service parameters"),
        ({"type": "SVCB", "records": ["1 . port=http"]}, "service parameters"),
        ({"type": "CNAME", "records": ['"host.example.net"']}, "in quotes"),
    ],
)
def test_what_no_evidence_forbids_is_a_warning(changes, expected):
    (found,) = single_record.check(config(changes))
    assert (found.is_error, expected in found.detail) == (False, True)


def test_unknown_values_need_a_ttl_unless_there_may_be_an_alias():
    unknown = config({"ttl": None}).replace({"records": Unknown()})
    assert [finding.title for finding in single_record.check(unknown)] == ["The record has no TTL"]
    assert single_record.check(unknown.replace({"alias": Unknown()})) == []


@pytest.mark.parametrize("changes", [{}, {"ttl": 0}, ALIAS, routed("weighted", weight=0)])
def test_a_valid_record_passes_with_any_argument_unknown(changes):
    valid = config(changes)
    assert single_record.check(valid) == []
    for name, type in RECORD_SCHEMA.type.attributes.items():
        assert single_record.check(valid.replace({name: Unknown(type)})) == []


@pytest.mark.parametrize(
    ("type", "value", "expected"),
    [
        ("CNAME", "https://example.net/", "holds a URL"),
        ("CNAME", "192.0.2.1", "holds an address"),
        ("MX", "10 192.0.2.1.", "holds an address"),
        ("CNAME", "1.0/25.2.0.192.in-addr.arpa", None),
        ("CNAME", "db.example.net:5432", "ends in a port"),
        ("MX", "0 .", None),
    ],
)
def test_a_target_that_is_no_host_gets_a_warning(type, value, expected):
    found = single_record.check(config({"type": type, "records": [value]}))
    assert [(each.is_error, expected in each.detail) for each in found] == [(False, True)] * bool(expected)
