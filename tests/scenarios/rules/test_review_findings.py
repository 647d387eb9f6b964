"""What Route 53's own review finds has a rule's id, is said once, and shows nothing sensitive."""

import re

from tests.support.route53 import Raw, apply, record, resource, weighted, write

IP = "192.0.2.1"


def rules(result):
    return sorted(re.findall(r"^Rule: (.*)", result.output, re.MULTILINE))


def test_an_outside_edit_has_one_finding_without_a_refresh(project, aws):
    apply(project, aws, *(record(name, name, "A", IP) for name in ("kept", "gone")))
    aws.put("example.com", "kept.example.com", "A", "192.0.2.77")
    aws.put("example.com", "gone.example.com", "A", "192.0.2.88")
    write(project, record("kept", "kept", "A", "192.0.2.2"))
    result = project.run("plan", "-refresh=false")
    assert rules(result) == ["edit-reverted", "stale-state"]
    assert "now has 192.0.2.77" in result.text and "now has 192.0.2.88" in result.text


def test_a_finding_hides_what_it_would_quote_of_a_sensitive_record(project, aws):
    """These are too short to be found in a message by their text."""
    name, ttl = Raw('sensitive("qz")'), Raw("sensitive(777)")
    write(
        project,
        record("text", name, "TXT", "proof"),
        record("cname", name, "CNAME", "host.example.net"),
        record("a", "www", "A", IP, ttl=ttl, **weighted("a")),
        record("b", "www", "A", IP, **weighted("b")),
        record("token", "shop", "TXT", Raw('sensitive("token")')),
        record("shop", "shop", "CNAME", "host.example.net"),
    )
    result = project.run("plan")
    assert set(rules(result)) == {"cname-conflict", "weighted-ttl"}
    assert "qz.example.com" not in result.text and "TTL of 777" not in result.text
    assert "shop.example.com also has a record of type" in result.text


def test_a_finding_hides_a_sensitive_zone_name(project, aws):
    zone = resource("aws_route53_zone", "main", name=Raw('sensitive("qz")'))
    write(project, record("a", "www", "A", IP), record("b", "www", "A", "192.0.2.2"), zone=zone)
    result = project.run("plan")
    assert rules(result) == ["claimed-twice"]
    assert "www.qz" not in result.text


def test_a_finding_about_one_record_hides_a_sensitive_zone_name(project, aws):
    zone = resource("aws_route53_zone", "main", name=Raw('sensitive(lower("UNANNOUNCED.example"))'))
    write(project, record("apex", "", "CNAME", "host.example.net"), zone=zone)
    result = project.run("plan")
    assert rules(result) == ["cname-at-apex"]
    assert "unannounced" not in result.text
