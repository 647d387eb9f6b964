"""What no plain name server can show: aliases, routing policies, private zones, and what is not known."""

import pytest

from trueup.dns.records import ListedRecords
from trueup.dns.recordset import PENDING, Alias, RecordSet
from trueup.dns.resolver import Query, Resolver, Status
from trueup.dns.routing import Client, clients_of, served
from trueup.dns.zone import Zone

APEX = "example.com."
WWW, HOST = f"www.{APEX}", f"host.{APEX}"


def plain(name, value, type="A", **more):
    return RecordSet(name, type, ttl=60, values=(value,), **more)


def alias(name, target, type="A", zone_id="Z", **more):
    return RecordSet(name, type, alias=Alias(target, zone_id, False), **more)


def zone(*sets, id="Z", name=APEX, is_partial=False, **more):
    return Zone(id, name, ListedRecords(sets, is_partial=is_partial), **more)


def outcome(zones, query):
    """The values and the outside targets at the ends, and each other way in which it ends."""
    resolution = Resolver(zones).resolve(query)
    ends = {step.status for step in resolution.steps.values()} - {Status.ANSWER}
    answers = {rrset.alias.name if rrset.alias else rrset.values[0] for rrset in resolution.answers}
    return answers | ends | ({"loop"} if resolution.loops else set())


@pytest.mark.parametrize(
    ("sets", "expected"),
    [
        ([alias(WWW, HOST), plain(HOST, "1")], {"1"}),
        ([alias(WWW, HOST), alias(HOST, APEX), plain(APEX, "1")], {"1"}),
        ([alias(WWW, "lb.example.net.", zone_id="ELB")], {"lb.example.net."}),
        ([alias(WWW, HOST)], {Status.NO_DATA}),
        ([alias(WWW, HOST), plain(HOST, "::1", "AAAA")], {Status.NO_DATA}),
        ([alias(WWW, HOST, "AAAA"), plain(HOST, "1")], {Status.NO_DATA}),
        ([alias(WWW, HOST), plain(f"\\052.{APEX}", "1")], {Status.NO_DATA}),
        ([alias(WWW, HOST), plain(HOST, APEX, "CNAME"), plain(APEX, "1")], {Status.NO_DATA}),
        ([alias(WWW, HOST, "CNAME"), plain(HOST, APEX, "CNAME"), plain(APEX, "1")], {"1"}),
        ([alias(f"\\052.{APEX}", HOST), plain(HOST, "1")], {"1"}),
        ([alias(WWW, HOST), plain(HOST, "1"), plain(HOST, "ns.example.net.", "NS")], {"1"}),
        ([alias(WWW, HOST), alias(HOST, WWW)], {"loop"}),
        ([plain(WWW, PENDING, "CNAME")], {Status.UNKNOWN}),
        (
            [
                alias(WWW, HOST, set_id="a", policy="weighted", routing=(1,)),
                plain(WWW, "2", set_id="b", policy="weighted", routing=(1,)),
            ],
            {"2", Status.NO_DATA},
        ),
    ],
)
def test_aliases(sets, expected):
    assert outcome([zone(*sets)], Query(WWW, "A")) == expected


WORLD, EUROPE, US, TEXAS = ("", "*", ""), ("EU", "", ""), ("", "US", ""), ("", "US", "TX")


def group(policy, routings, checked=""):
    """Its sets are called a, b and so on. `checked` names those with a health check."""
    return [
        plain(WWW, id, set_id=id, policy=policy, routing=routing, health_check="h" * (id in checked))
        for id, routing in zip("abcd", routings, strict=False)
    ]


@pytest.mark.parametrize(
    ("policy", "routings", "checked", "client", "expected"),
    [
        ("weighted", [(1,), (9,), (0,)], "", None, "ab"),
        ("weighted", [(1,), (9,), (0,)], "a", None, "ab"),
        ("weighted", [(1,), (9,), (0,)], "ab", None, "abc"),
        ("weighted", [(0,), (0,)], "", None, "ab"),
        ("weighted", [(PENDING,), (0,)], "", None, "ab"),
        ("failover", [("PRIMARY",), ("SECONDARY",)], "", None, "a"),
        ("failover", [("PRIMARY",), ("SECONDARY",)], "a", None, "ab"),
        ("failover", [("SECONDARY",)], "", None, "a"),
        ("latency", [("us-east-1",), ("eu-west-1",)], "", Client(), "ab"),
        ("multivalue", [(), ()], "", Client(), "ab"),
        ("geolocation", [WORLD, EUROPE, US, TEXAS], "", None, "abcd"),
        ("geolocation", [WORLD, EUROPE, US, TEXAS], "", Client(), "a"),
        ("geolocation", [WORLD, EUROPE, US, TEXAS], "", Client("EU", "FR"), "b"),
        ("geolocation", [WORLD, EUROPE, US, TEXAS], "", Client("NA", "US", "WA"), "c"),
        ("geolocation", [WORLD, EUROPE, US, TEXAS], "", Client("NA", "US", "TX"), "d"),
        ("geolocation", [WORLD, EUROPE, US, TEXAS], "d", Client("NA", "US", "TX"), "dc"),
        ("geolocation", [EUROPE, US], "", Client(), ""),
        ("cidr", [("id", "*"), ("id", "office")], "", Client(cidr_location="office"), "b"),
        ("cidr", [("id", "*"), ("id", "office")], "", Client(cidr_location="home"), "a"),
        ("cidr", [("id", "office")], "", Client(), ""),
    ],
)
def test_routing_policies(policy, routings, checked, client, expected):
    sets = group(policy, routings, checked)
    assert "".join(rrset.set_id for rrset in served(sets, client)) == expected
    assert outcome([zone(*sets)], Query(WWW, "A", client=client)) == (set(expected) or {Status.NO_DATA})


def test_each_place_of_a_group_has_a_client():
    assert clients_of(group("geolocation", [WORLD, EUROPE, TEXAS])) == [Client("EU"), Client("", "US", "TX")]
    assert clients_of(group("cidr", [("id", "*"), ("id", "office")])) == [Client(cidr_location="office")]


def private(*sets, id="P", vpcs=frozenset({"vpc-1"}), **more):
    return zone(*sets, id=id, is_private=True, vpcs=vpcs, **more)


@pytest.mark.parametrize(
    ("zones", "vpc", "expected"),
    [
        ([private(plain(WWW, "inside"))], "", "public"),
        ([private(plain(WWW, "inside"))], "vpc-1", "inside"),
        ([private(plain(WWW, "inside"))], "vpc-2", "public"),
        ([private()], "vpc-1", Status.NO_NAME),
        ([private(name="com.")], "vpc-1", Status.NO_NAME),
        ([private(name=HOST)], "vpc-1", "public"),
        ([private(plain(WWW, "far")), private(plain(WWW, "near"), id="Q", name=WWW)], "vpc-1", "near"),
        ([private(plain(WWW, "far")), private(id="Q", name=WWW, vpcs={"vpc-2"})], "vpc-1", "far"),
        ([private(plain(WWW, "inside"), vpcs=None)], "vpc-1", Status.UNKNOWN),
        ([private(is_partial=True)], "vpc-1", Status.UNKNOWN),
        ([private(plain(WWW, "ns.example.net.", "NS"))], "vpc-1", Status.ELSEWHERE),
        ([zone(id="twin")], "", Status.UNKNOWN),
    ],
)
def test_what_a_vpc_sees(zones, vpc, expected):
    assert outcome([zone(plain(WWW, "public")), *zones], Query(WWW, "A", vpc)) == {expected}


def test_a_public_cname_leads_a_vpc_into_its_private_zone():
    inner = "db.internal."
    zones = [zone(plain(WWW, inner, "CNAME")), private(plain(inner, "inside"), name="internal.")]
    assert outcome(zones, Query(WWW, "A", "vpc-1")) == {"inside"}
    assert outcome(zones, Query(WWW, "A")) == {Status.ELSEWHERE}


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([], None),
        ([zone(plain(WWW, "public"))], None),
        ([private(plain(WWW, "1"), id="Q")], ["1"]),
        ([private(id="Q")], []),
        ([private(id="Q", vpcs={"vpc-2"})], None),
        ([private(id="Q", vpcs=None)], None),
        ([private(id="Q"), private(id="R", name=WWW, vpcs=None, is_partial=True)], None),
    ],
)
def test_a_target_of_a_private_zone_is_sought_in_the_zones_of_its_vpcs(others, expected):
    asker = private(name="internal.")
    sets = Resolver([asker, *others]).target_sets(asker, WWW)
    assert (sets and [rrset.values[0] for rrset in sets]) == expected
