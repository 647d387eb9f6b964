"""The sandbox's Route 53 refuses what AWS refuses, and stores and lists as AWS does."""

import random

import pytest


def record(name, type, *values, ttl=60, **fields):
    data = {"TTL": ttl, "ResourceRecords": [{"Value": value} for value in values]} if values else {}
    return {"Name": f"{name}.example.com".lstrip("."), "Type": type, **data, **fields}


def weighted(set_id, ttl=60, name="w"):
    return record(name, "A", "192.0.2.1", ttl=ttl, SetIdentifier=set_id, Weight=1)


def alias(name, target, zone):
    target = {"HostedZoneId": zone, "DNSName": f"{target}.example.com", "EvaluateTargetHealth": False}
    return record(name, "A", AliasTarget=target)


def create(*sets):
    return [("CREATE", found) for found in sets]


WWW = record("www", "A", "192.0.2.1")


@pytest.mark.parametrize(
    ("type", "good", "bad"),
    [
        ("A", "192.0.2.255", ["", "192.0.2.256", "192.0.2.01", "192.0.2", "192.0.2.1\n", "::1"]),
        ("AAAA", "2001:DB8::1", ["192.0.2.1", "fe80::1%eth0"]),
        ("CAA", '0 issue "ca.example.net"', ["0 issue ca.example.net"]),
        ("CNAME", "example.net", ["a..b", "a b"]),
        ("DS", "1 13 2 " + "ab" * 32, ["1 13 2 xyz"]),
        ("HTTPS", '1 . alpn="h2"', ["one ."]),
        ("MX", "10 mail.example.net.", ["mail.example.net", "65536 a"]),
        ("NAPTR", '1 2 "U" "E2U+sip" "!^.*$!sip:a@example.net!" .', ["1 2 U E2U+sip x ."]),
        ("NS", "ns.example.net", ["x" * 64]),
        ("PTR", "host.example.net", [""]),
        ("SPF", '"v=spf1 -all"', ["v=spf1 -all"]),
        ("SRV", "1 2 443 .", ["1 2 host"]),
        ("SSHFP", "1 1 " + "ab" * 20, ["1 1 zz"]),
        ("SVCB", "0 svc.example.net.", ["svc"]),
        ("TLSA", "3 1 1 " + "ab" * 32, ["3 1"]),
        ("TXT", f'"{"x" * 255}" "<&\\"\\351"', ["bare", f'"{"x" * 256}"', '"open']),
    ],
)
def test_values(aws, zone, refusal, type, good, bad):
    for value in bad:
        assert "Invalid Resource Record" in refusal(aws.put, zone, "x.example.com", type, value), value
    aws.put(zone, "x.example.com", type, good)
    assert aws.record_sets(zone)[-1]["ResourceRecords"] == [{"Value": good}]
    reply = aws.ask("x.example.com", type)
    assert [found.rdtype.name for found in reply.answer or reply.authority] == [type]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (create(WWW), "already exists"),
        ([("DELETE", record("absent", "A", "192.0.2.1"))], "not found"),
        ([("DELETE", WWW | {"TTL": 61})], "do not match"),
        ([("DELETE", WWW)] * 2, "invalid set of changes"),
        (create(record("www", "CNAME", "example.net")), "conflicts"),
        ([*create(record("www", "CNAME", "example.net")), ("DELETE", WWW)], "conflicts"),
        (create(record("", "CNAME", "example.net")), "at apex"),
        (create(WWW | {"Name": "myexample.com"}), "not permitted in zone"),
        (create(record("x", "A", "192.0.2.1", "192.0.2.1")), "Duplicate Resource Record"),
        (create(record("x", "CNAME", "a.example.net", "b.example.net")), "exactly one value"),
        (create(weighted("a", name="www")), "another routing policy"),
        (create(weighted("a"), weighted("b", ttl=61)), "same TTL"),
        (create(*(weighted(str(n)) for n in range(101))), "limit of 100"),
        (create(record("x", "A", "192.0.2.1", Weight=1)), "SetIdentifier"),
        (create(record("x", "A", "192.0.2.1", HealthCheckId="absent")), "NoSuchHealthCheck"),
        ([("UPSERT", record(f"n{n}", "A", "192.0.2.1")) for n in range(500)], "limit of 1000"),
        (create(*(record(f"n{n}", "TXT", f'"{"x" * 248}"') for n in range(128))), "limit of 32000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_batch_changes_nothing(aws, zone, refusal, changes, message):
    aws.change(zone, *create(WWW))
    before = aws.records(zone)
    assert message in refusal(aws.change, zone, *create(record("innocent", "A", "192.0.2.7")), *changes)
    assert aws.records(zone) == before


def test_a_type_is_swapped_in_one_batch(aws, zone):
    aws.change(zone, *create(WWW))
    aws.change(zone, ("DELETE", WWW), *create(record("www", "CNAME", "example.net")))
    assert aws.records(zone, apex=False) == {("www.example.com", "CNAME"): ["example.net"]}


def test_an_alias_needs_its_target_first(aws, zone, refusal):
    assert "not found" in refusal(aws.change, zone, *create(alias("a", "www", zone), WWW))
    aws.change(zone, *create(WWW, alias("a", "WWW", zone)))
    assert aws.records(zone)["a.example.com", "A"] == ["ALIAS www.example.com."]
    assert "loop" in refusal(aws.change, zone, ("UPSERT", alias("www", "a", zone)))


def test_a_change_that_only_adds_a_dot_is_dropped(aws, zone):
    for target in ("example.net", "example.net."):
        aws.put(zone, "www.example.com", "CNAME", target)
    assert aws.records(zone)["www.example.com", "CNAME"] == ["example.net"]


def test_names_are_listed_escaped_and_in_order(aws, zone):
    aws.change(
        zone, *create(*(record(name, "A", "192.0.2.1") for name in ("B", "x.a", "a", "a-b", "*", "@")))
    )
    names = [found["Name"].removesuffix(".example.com.") for found in aws.record_sets(zone)[2:]]
    assert names == ["\\052", "\\100", "a-b", "a", "x.a", "b"]


def test_pages_break_inside_a_routed_group(aws, zone):
    sets = [weighted(f"{n:02}", name=name) for name in "abcd" for n in range(90)]
    aws.change(zone, *create(*random.Random(1).sample(sets, len(sets))))
    page = aws.route53.list_resource_record_sets(HostedZoneId=zone, MaxItems="1000")
    assert (len(page["ResourceRecordSets"]), page["NextRecordIdentifier"]) == (300, "28")
    assert aws.record_sets(zone)[2:] == [found | {"Name": found["Name"] + "."} for found in sets]
    after = aws.route53.list_resource_record_sets(HostedZoneId=zone, StartRecordName="bb.example.com")
    assert after["ResourceRecordSets"][0]["Name"] == "c.example.com."


def test_the_apex_sets_stay_and_a_zone_goes_only_when_empty(aws, zone, refusal):
    assert "at least one NS" in refusal(aws.delete, zone, "example.com", "NS")
    assert "exactly one SOA" in refusal(aws.delete, zone, "example.com", "SOA")
    aws.change(zone, *create(WWW))
    assert "HostedZoneNotEmpty" in refusal(aws.route53.delete_hosted_zone, Id=zone)
    aws.delete(zone, "www.example.com", "A")
    aws.route53.delete_hosted_zone(Id=zone)
    assert aws.zones() == []


def test_the_assigned_servers_are_not_the_apex_record(aws, zone):
    assigned = aws.name_servers(zone)
    assert aws.resolve("example.com", "NS") == [f"{server}." for server in assigned]
    aws.put(zone, "example.com", "NS", "ns1.example.net")
    assert sorted(aws.route53.get_hosted_zone(Id=zone)["DelegationSet"]["NameServers"]) == assigned
    assert set(aws.name_servers(aws.create_zone("example.com"))).isdisjoint(assigned)


def test_delegation_sets_and_caller_references(aws, refusal):
    id = aws.route53.create_reusable_delegation_set(CallerReference="a")["DelegationSet"]["Id"]
    assert "AlreadyCreated" in refusal(aws.route53.create_reusable_delegation_set, CallerReference="a")
    aws.create_zone("example.com", DelegationSetId=id, CallerReference="a")
    assert "HostedZoneAlreadyExists" in refusal(aws.create_zone, "example.org", CallerReference="a")
    assert "ConflictingDomainExists" in refusal(aws.create_zone, "sub.example.com", DelegationSetId=id)
    assert "DelegationSetInUse" in refusal(aws.route53.delete_reusable_delegation_set, Id=id)


def test_a_private_zone_keeps_its_last_vpc(aws, refusal):
    vpc = {"VPCRegion": "us-east-1", "VPCId": "vpc-1"}
    zone = aws.create_zone("example.internal", VPC=vpc)
    assert "ConflictingDomainExists" in refusal(aws.create_zone, "example.internal", VPC=vpc)
    assert "LastVPC" in refusal(aws.route53.disassociate_vpc_from_hosted_zone, HostedZoneId=zone, VPC=vpc)


def test_the_quota_of_records(aws, zone, refusal):
    aws.record_quota = 3
    aws.change(zone, *create(WWW))
    assert "limit of 3" in refusal(aws.put, zone, "more.example.com", "A", "192.0.2.1")
