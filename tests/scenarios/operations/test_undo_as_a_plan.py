"""An undo obeys what a plan obeys: the rules and their settings, `prevent_destroy`, and secrets."""

import re

import pytest

from tests.scenarios.operations.test_history import MAIL, NEW, OLD, runs, undo, www
from tests.support.project import ok
from tests.support.route53 import Block, Raw, apply, labels, live, record, weighted, write

HIDDEN = "(sensitive value)"
BROKEN = "<<<<<<< HEAD\n"
TYPO = "v=spf1 inclde:secret.example.net -all"


def rules(said):
    return set(re.findall(r"Rule: (\S+)", said))


def secret(value):
    return Raw(f'sensitive("{value}")')


def history(project):
    return ok(project, "history") + ok(project, "history", "-json")


def test_a_warning_does_not_quote_a_sensitive_value(project, aws):
    warned = apply(project, aws, record("spf", "", "TXT", secret(TYPO))).text
    apply(project, aws)
    said = undo(project)
    assert rules(said) == rules(warned) != set()
    assert "inclde" not in said and "secret.example" not in said


@pytest.mark.parametrize("rest", ["", BROKEN], ids=["sound", "broken"])
def test_strict_and_ignore_comments_are_obeyed(project, aws, rest):
    apply(project, aws, www(OLD), MAIL)
    project.write(".trueup.toml", "strict = true\n")
    assert rules(undo(project, code=1)) == {"last-mx-removed"} and len(live(aws)) == 2

    write(project, www(OLD), "# trueup:ignore last-mx-removed, no-such-rule\n", MAIL, rest)

    assert 'There is no rule "no-such-rule"' in undo(project)
    assert live(aws) == {}


@pytest.mark.parametrize("answer", ["gone", "there", "denied"])
def test_a_health_check_that_a_record_gets_back_is_looked_for(project, aws, answer):
    config = {"Type": "TCP", "FullyQualifiedDomainName": "host.example.net", "Port": 80}
    id = aws.route53.create_health_check(CallerReference="one", HealthCheckConfig=config)["HealthCheck"]["Id"]
    apply(project, aws, record("www", "www", "A", OLD, health_check_id=id, **weighted("a")))
    apply(project, aws, record("www", "www", "A", OLD, **weighted("a")))
    if answer != "there":
        aws.route53.delete_health_check(HealthCheckId=id)
    if answer == "denied":
        aws.deny("GetHealthCheck")
    said = undo(project, "-strict", code=int(answer == "gone"))
    assert rules(said) == ({"unknown-health-check"} if answer == "gone" else set())


def test_a_name_that_another_zone_needs_is_a_finding(project, aws):
    other = 'resource "aws_route53_zone" "other" { name = "example.org" }\n'
    link = record("link", "link", "CNAME", "www.example.com", zone_id=Raw("aws_route53_zone.other.zone_id"))
    apply(project, aws, other, link)
    apply(project, aws, other, link, www(OLD))
    project.write(".trueup.toml", "not toml")

    said = undo(project, "-rule=target-removed=error", code=1)

    assert rules(said) == {"target-removed"} and "aws_route53_record.link" in said
    assert "not valid TOML" in said and live(aws) == {"www A": [OLD]}


@pytest.mark.parametrize("rest", ["", BROKEN], ids=["sound", "broken"])
def test_a_protected_record_is_left_and_named(project, aws, rest):
    blocks = www(OLD, lifecycle=Block(prevent_destroy=True)), record("new", "new", "A", NEW)
    apply(project, aws, *blocks)
    write(project, *blocks, rest)

    said = undo(project, "-strict", code=2)

    assert rules(said) == {"undo-prevent-destroy"} and "aws_route53_record.www" in said
    assert live(aws) == {"www A": [OLD]} and labels(project) == ["www"]


def test_outputs_follow(project, aws):
    output = 'locals { ip = one(aws_route53_record.www.records) }\noutput "ip" { value = local.ip }\n'
    for address in (OLD, NEW):
        apply(project, aws, www(address), output)
    assert "out of date" not in undo(project)
    assert ok(project, "output", "-raw", "ip").strip() == OLD
    write(project, www(NEW), output, BROKEN)
    assert "keep their values: ip" in undo(project)


def test_the_first_of_two_renames_is_left_alone_until_the_second_is_undone(project, aws):
    for name in "abc":
        apply(project, aws, record("host", name, "A", OLD))
    second, first, _ = (run["id"] for run in runs(project))

    said = undo(project, first, code=2)

    assert "undo-changed-since" in rules(said) and "aws_route53_record.host" in said
    assert live(aws) == {"c A": [OLD]}
    undo(project, second)
    undo(project, first)
    assert live(aws) == {"a A": [OLD]} and labels(project) == ["host"]


def test_both_halves_of_a_rename_stay_if_one_was_edited(project, aws):
    for name in "ab":
        apply(project, aws, record("host", name, "A", OLD))
    aws.put("example.com", "b.example.com", "A", NEW)
    assert rules(undo(project, code=2)) == {"undo-changed-since", "undo-blocked"}
    assert live(aws) == {"b A": [NEW]}


def test_each_sensitive_part_is_hidden_and_nothing_else(project, aws):
    zone = (
        'resource "aws_route53_zone" "main" {\n name = sensitive("example.com")\n force_destroy = true\n}\n'
    )
    id = Raw("sensitive(aws_route53_zone.main.zone_id)")
    routed = {"set_identifier": secret("covert"), "weighted_routing_policy": Block(weight=1)}
    blocks = [
        www(OLD, ttl=Raw("sensitive(98765)"), zone_id=id, **routed),
        record("named", secret("stealth"), "A", NEW),
        record("one", "one", "TXT", secret("1")),
    ]
    apply(project, aws, *blocks, zone=zone)
    secrets = ["example.com", aws.zone_id("example.com"), "98765", "covert", "stealth"]

    shown = undo(project) + undo(project) + history(project)
    project.destroy()
    shown += history(project) + undo(project, code=2)

    assert [text for text in secrets if text in shown] == []
    values = [change["after"]["values"] for change in runs(project)[-1]["changes"]]
    assert sorted(values) == [[HIDDEN], [OLD], [NEW]]


def test_a_value_that_was_marked_later_is_hidden(project, aws):
    apply(project, aws, record("key", "key", "TXT", "late-secret"))
    apply(project, aws, record("key", "key", "TXT", secret("late-secret")))
    shown = history(project) + undo(project) + history(project)
    assert "key.example.com" in shown and "late-secret" not in shown


def test_a_name_that_was_marked_later_stays_hidden_in_other_zones_and_once_destroyed(project, aws):
    link = record("link", "link", "CNAME", "www.covert.example")
    for name in ('"covert.example"', 'sensitive("covert.example")'):
        apply(project, aws, f'resource "aws_route53_zone" "other" {{ name = {name} }}\n')
    apply(project, aws)
    shown = undo(project, code=2)
    apply(project, aws, link)
    shown += history(project) + undo(project)
    assert "link.example.com" in shown and "covert" not in shown


def test_a_record_that_comes_back_breaks_the_rules_that_it_broke_in_a_plan(project, aws):
    blocks = [
        record("db", "db", "CNAME", "db.example.net:5432"),
        record("web", "web", "HTTPS", '1 . ech="PLACEHOLDER"'),
        record("sub", "sub", "NS", "ns.sub.example.com"),
        record("any", "*", "NS", "ns.example.net"),
    ]
    planned = rules(apply(project, aws, *blocks).text)
    apply(project, aws)
    assert planned == {"target-not-a-host", "malformed-value", "missing-glue", "wildcard-ns"}
    assert rules(undo(project, "-strict", code=1)) == planned and live(aws) == {}
    assert rules(undo(project)) == rules(ok(project, "audit")) == planned


def test_an_error_that_is_lowered_does_not_keep_a_record_from_coming_back(project, aws):
    for server in ("ns.sub.example.com", "ns.example.net"):
        apply(project, aws, record("sub", "sub", "NS", server))
    assert rules(undo(project, code=2)) == {"undo-blocked"}
    assert rules(undo(project, "-rule=moved-without-glue=warning")) == {"moved-without-glue"}
    assert live(aws) == {"sub NS": ["ns.sub.example.com"]}


def test_a_record_in_the_way_keeps_its_sensitive_ttl(project, aws):
    apply(project, aws, www(OLD, **weighted("old")))
    apply(project, aws)
    deletion = runs(project)[0]["id"]
    apply(project, aws, record("new", "www", "A", NEW, ttl=Raw("sensitive(98765)"), **weighted("new")))
    said = undo(project, deletion, code=2)
    assert rules(said) == {"undo-blocked"} and "same TTL" in said and "98765" not in said
