import socket
import sys

import dns.flags
import dns.message
import dns.query
import pytest
from dns.rcode import NOERROR, NXDOMAIN, REFUSED

from tests.support.route53 import FOREIGN_CHECK


def target(zone, name):
    return {"HostedZoneId": zone, "DNSName": name, "EvaluateTargetHealth": False}


def test_a_missing_name_a_missing_type_and_a_foreign_zone(aws, zone):
    aws.put(zone, "a.b.example.com", "A", "192.0.2.1")
    assert aws.resolve("A.b.Example.com") == ["192.0.2.1"]
    for name, type, code in [("c", "A", NXDOMAIN), ("b", "A", NOERROR), ("a.b", "TXT", NOERROR)]:
        reply = aws.ask(f"{name}.example.com", type)
        assert (reply.rcode(), reply.answer, reply.authority[0].ttl) == (code, [], 900)
    assert aws.ask("example.org").rcode() == REFUSED


def test_a_wildcard_covers_only_names_that_do_not_exist(aws, zone):
    aws.put(zone, "*.example.com", "A", "192.0.2.1")
    aws.put(zone, "a.b.example.com", "TXT", '"text"')
    found = {name: aws.resolve(f"{name}.example.com") for name in ("x", "x.y", "b", "a.b", "x.b")}
    assert found == {"x": ["192.0.2.1"], "x.y": ["192.0.2.1"], "b": [], "a.b": [], "x.b": []}


def test_cnames_are_followed_across_zones_and_not_round_a_loop(aws, zone):
    aws.put(aws.create_zone("example.org"), "end.example.org", "A", "192.0.2.1")
    for name, value in {"www": "End.example.org", "out": "example.net", "loop": "loop.example.com"}.items():
        aws.put(zone, f"{name}.example.com", "CNAME", value)
    assert aws.resolve("www.example.com") == ["192.0.2.1"]
    for name in ("out", "loop"):
        reply = aws.ask(f"{name}.example.com")
        assert (reply.rcode(), len(reply.answer)) == (NOERROR, 1)


def test_aliases(aws, zone):
    aws.put(zone, "www.example.com", "A", "192.0.2.1")
    aws.put(zone, "example.com", "A", AliasTarget=target(zone, "www.example.com"))
    assert aws.resolve("example.com") == ["192.0.2.1"]
    for name, prefix in (("a", ""), ("b", "dualstack.")):
        aws.put(zone, f"{name}.example.com", "A", AliasTarget=target("ZELB", f"{prefix}lb.example.net"))
    assert aws.resolve("a.example.com") == aws.resolve("b.example.com") != []


def test_routed_sets(aws, zone):
    aws.put(zone, "w.example.com", "A", "192.0.2.1", SetIdentifier="a", Weight=0)
    aws.put(zone, "w.example.com", "A", "192.0.2.2", SetIdentifier="b", Weight=1)
    aws.put(zone, "f.example.com", "A", "192.0.2.1", SetIdentifier="a", Failover="SECONDARY")
    aws.put(
        zone,
        "f.example.com",
        "A",
        "192.0.2.2",
        SetIdentifier="b",
        Failover="PRIMARY",
        HealthCheckId=FOREIGN_CHECK,
    )
    assert aws.resolve("w.example.com") == aws.resolve("f.example.com") == ["192.0.2.2"]


def test_a_parent_refers_with_glue_and_the_delegated_twin_answers(aws, zone):
    for address in ("192.0.2.1", "192.0.2.2"):
        child = aws.create_zone("sub.example.com")
        aws.put(child, "www.sub.example.com", "A", address)
    aws.put(child, "sub.example.com", "NS", "ns.sub.example.com")
    aws.put(zone, "sub.example.com", "NS", "ns.sub.example.com")
    aws.put(zone, "ns.sub.example.com", "A", "192.0.2.53")
    aws.put(zone, "sub.example.com", "DS", "1 13 2 " + "ab" * 32)
    reply = aws.ask("www.sub.example.com", recurse=False)
    assert (reply.answer, reply.flags & dns.flags.AA) == ([], 0)
    assert [str(found[0]) for found in reply.authority + reply.additional] == [
        "ns.sub.example.com.",
        "192.0.2.53",
    ]
    assert aws.resolve("www.sub.example.com") == ["192.0.2.2"]
    assert len(aws.resolve("sub.example.com", "DS")) == 1


def test_a_long_answer_needs_tcp_and_escapes_are_octal(aws, zone):
    aws.put(zone, "example.com", "TXT", " ".join([f'"{"x" * 255}"'] * 3 + ['"\\101"']))
    query = dns.message.make_query("example.com", "TXT")
    assert dns.query.udp(query, "127.0.0.1", 30, aws.dns_port).flags & dns.flags.TC
    assert dns.query.tcp(query, "127.0.0.1", 30, aws.dns_port).answer[0][0].strings[3] == b"A"


def test_a_damaged_question_is_ignored(aws, zone, capfd):
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"not DNS at all", ("127.0.0.1", aws.dns_port))
    assert aws.resolve("example.com", "SOA")
    assert capfd.readouterr().err == ""


@pytest.mark.skipif(sys.platform != "linux", reason="needs 127.0.0.0/8")
def test_a_delegation_leads_from_the_root_to_servers_that_refuse_once_their_zone_is_gone(aws, zone):
    def ask(address, name, type="A"):
        return dns.query.udp(dns.message.make_query(name, type, flags=0), address, 30, aws.dns_port)

    def follow(referral):
        assert not referral.answer and not referral.flags & dns.flags.AA
        return str(ask(root, min(referral.authority[0]).target).answer[0][0])

    child = aws.create_zone("shop.example.com")
    aws.put(zone, "shop.example.com", "NS", *aws.name_servers(child))
    with aws.dns_hierarchy() as root:
        parent_server = follow(ask(root, "shop.example.com", "SOA"))
        child_server = follow(ask(parent_server, "shop.example.com", "SOA"))
        reply = ask(child_server, "shop.example.com", "SOA")
        assert reply.answer and reply.flags & dns.flags.AA
        assert sorted(str(server)[:-1] for server in reply.authority[0]) == aws.name_servers(child)
        assert ask(child_server, "example.com").rcode() == REFUSED

        aws.route53.delete_hosted_zone(Id=child)
        assert ask(child_server, "shop.example.com", "SOA").rcode() == REFUSED
        assert follow(ask(parent_server, "shop.example.com", "SOA")) == child_server
