"""Zones with guardrails, protections and a change history."""

import json

import pytest

from tests.support.project import ok
from tests.support.route53 import ZONE, Raw, alias, apply, live, record, refused, resource, sent, write

ONE, TWO = "192.0.2.1", "192.0.2.2"
OCCLUSION, LISTING = "NS_OCCLUSION_CHECK", "ListResourceRecordSetProtections"
WHO = "arn:aws:iam::123456789012:user/sandbox"
WWW = record("www", "www", "A", ONE)
CHILD = resource("aws_route53_zone", "sub", name="sub.example.com")
CUT = record("cut", "sub", "NS", ttl=300, records=Raw("aws_route53_zone.sub.name_servers"))


def hosts(**more):
    return [record(name, f"{name}.sub.example.com", "A", ONE, **more) for name in "ab"]


SPLIT = [CHILD, CUT, *hosts(zone_id=Raw("aws_route53_zone.sub.zone_id"))]
SPLITTING = ["CREATE sub NS", "DELETE a.sub A", "DELETE b.sub A"]
MERGING = ["CREATE a.sub A", "CREATE b.sub A", "DELETE sub NS"]


def sent_to_parent(aws):
    parent = aws.zone_id("example.com")
    return [sorted(s) for s, batch in zip(sent(aws), aws.log.batches, strict=True) if batch.zone_id == parent]


def undo(project, aws):
    aws.log.clear()
    ok(project, "undo", "-auto-approve")
    assert not aws.log.refused


@pytest.mark.parametrize("flags", [(), ("-drain=5m",)])
def test_a_sub_zone_is_split_off_and_merged_back_in_one_batch_each(project, aws, flags):
    apply(project, aws, *hosts())
    aws.guard("example.com", OCCLUSION)
    apply(project, aws, *SPLIT, flags=flags)
    assert sent(aws)[0] == ["CREATE a.sub A", "CREATE b.sub A"]  # the child is filled first
    assert sent_to_parent(aws) == [SPLITTING]
    apply(project, aws, *hosts())
    assert sent_to_parent(aws) == [MERGING] and aws.zones() == ["example.com"]


@pytest.mark.parametrize("is_guarded_first", [True, False])
def test_a_split_is_undone_in_one_batch(project, aws, is_guarded_first):
    apply(project, aws, *hosts())
    aws.guard("example.com", *[OCCLUSION] * is_guarded_first)
    apply(project, aws, *SPLIT)
    aws.guard("example.com", OCCLUSION)
    undo(project, aws)
    assert sent_to_parent(aws) == [MERGING]


def test_a_delegation_and_its_glue_change_together(project, aws):
    def served_by(host):
        return record("cut", "sub", "NS", f"{host}.sub.example.com"), record(host, f"{host}.sub", "A", ONE)

    apply(project, aws, *served_by("old"))
    aws.guard("example.com", OCCLUSION)
    apply(project, aws, *served_by("new"))
    assert len(sent(aws)) == 1


def test_what_a_guardrail_surely_refuses_fails_the_plan(project, aws):
    cut = record("other", "cut", "NS", "ns.example.net")
    apply(project, aws, WWW, cut)
    aws.put("example.com", "theirs.sub.example.com", "TXT", '"x"')
    target = {"DNSName": "www.example.com", "HostedZoneId": aws.zone_id("example.com")}
    aws.put("example.com", "to.example.com", "A", AliasTarget=target | {"EvaluateTargetHealth": False})
    aws.guard("example.com", OCCLUSION, "ALIAS_TARGET_CHECK")
    wrong = [
        record("under", "a.cut", "A", ONE),
        record("typo", "x", "NS", "ns-1025.awsdns-02.og"),
        CHILD,
        CUT,
    ]
    said = refused(project, aws, cut, *wrong)
    assert "The delegation of cut.example.com would hide a.cut.example.com A" in said
    assert "sub.example.com NS would hide theirs.sub.example.com TXT" in said
    assert "an alias that stays (to.example.com A), and the zone has ALIAS_TARGET_CHECK on" in said
    assert "ns-1025.awsdns-02.og looks like a server of Route 53" in said


def test_an_alias_goes_with_its_target(project, aws):
    apply(project, aws, WWW, record("to", "to", "A", alias=alias("www.example.com")))
    aws.guard("example.com", "ALIAS_TARGET_CHECK")
    apply(project, aws)
    assert live(aws) == {}


@pytest.mark.parametrize(
    ("guardrail", "block", "asked"),
    [
        ("ACTIVE_RECORD_CHECK", WWW, "www"),
        ("ACTIVE_DELEGATION_CHECK", record("cut", "cut", "NS", "ns.example.net"), "a.cut"),
    ],
)
def test_a_guardrail_that_goes_by_traffic_warns_and_its_refusal_is_explained(
    project, aws, guardrail, block, asked
):
    apply(project, aws, block)
    aws.guard("example.com", guardrail)
    aws.ask(f"{asked}.example.com")
    write(project)
    assert "guardrail-may-refuse" in project.plan().text
    result = project.run("apply", "-auto-approve", "-rule=guardrail-may-refuse=off")
    assert result.code == 1 and "15 minutes plus its TTL" in result.text and live(aws)

    answered = aws.account.zone(aws.zone_id("example.com")).answered
    answered.update({key: time - (900 + 300) for key, time in answered.items()})
    apply(project, aws)
    assert live(aws) == {}


def test_servers_that_lack_the_child_are_refused_and_explained(project, aws):
    write(project, record("cut", "sub", "NS", ttl=300, records=Raw("aws_route53_zone.main.name_servers")))
    result = project.run("apply", "-auto-approve")
    assert result.code == 1 and "Create the child zone first" in result.text


def test_a_write_to_a_protected_name_fails_the_plan_with_the_comment(project, aws):
    apply(project, aws, WWW)
    write(project, record("www", "www", "A", TWO))
    ok(project, "plan", "-out=saved")
    project.write("plan.json", ok(project, "show", "-json", "saved"))
    aws.protect("example.com", "www.example.com", "A", "Ask the web team")
    aws.protect("example.com", "kept.example.com", "A", "Reserved")
    other = record("other", "other", "A", ONE)
    assert "Ask the web team" in refused(project, aws, record("www", "www", "A", TWO), other)
    assert "Ask the web team" in refused(project, aws, other)
    assert "Reserved" in refused(project, aws, WWW, record("kept", "kept", "A", ONE))
    assert "Ask the web team" in project.run("check", "plan.json").text

    result = project.run("undo", "-auto-approve")
    assert result.code == 1 and "Ask the web team" in result.text and not aws.log.writes
    apply(project, aws, WWW, other)


def test_a_protection_that_the_plan_itself_deletes_does_not_count(project, aws):
    apply(project, aws, WWW)
    ok(project, "plan", "-destroy", "-out=saved")
    plan = json.loads(ok(project, "show", "-json", "saved"))
    aws.protect("example.com", "www.example.com", "A", "Ask the web team")
    assert "zone-protected" in project.run("check", "-", stdin=json.dumps(plan)).text

    type = "aws_route53_record_set_protection"
    before = {"zone_id": aws.zone_id("example.com"), "record_name": "WWW.example.com", "record_type": "A"}
    change = {"actions": ["delete"], "before": before, "after": None}
    plan["resource_changes"].append(
        plan["resource_changes"][0] | {"address": f"{type}.www", "type": type, "change": change}
    )
    result = project.run("check", "-", stdin=json.dumps(plan))
    assert result.code != 1 and "-protected" not in result.text, result.output


def test_a_zone_with_a_protection_is_not_half_destroyed(project, aws):
    zone = resource("aws_route53_zone", "main", name="example.com", force_destroy=True)
    apply(project, aws, WWW, zone=zone)
    aws.put("example.com", "theirs.example.com", "A", ONE)
    ok(project, "plan", "-destroy", "-out=saved")
    aws.protect("example.com", "absent.example.com", "MX", "Mail comes here")
    assert "Mail comes here" in refused(project, aws, WWW, zone=zone, flags=["-destroy"])
    assert "Mail comes here" in refused(project, aws, zone="")

    write(project, WWW, zone=zone)
    aws.log.clear()
    result = project.run("apply", "saved")
    assert (result.code, aws.log.writes) == (1, []) and "Mail comes here" in result.text

    aws.fault(LISTING, "AccessDenied")  # as if the protection came during the apply
    result = project.run("apply", "saved")
    assert result.code == 1 and "it was not emptied" in result.text and "theirs A" in live(aws)


@pytest.mark.parametrize("comment", ["Ask the web team", None], ids=["plain", "sensitive"])
def test_a_saved_plan_stops_at_a_later_protection_before_any_change(project, aws, comment):
    aws.create_zone("example.com")
    zone_id, unchanged = aws.zone_id("example.com"), aws.create_zone("example.org")
    kept = record("kept", "kept", "A", ONE, zone_id=unchanged)
    apply(project, aws, kept, zone="")
    name = "hushed" if comment else Raw('sensitive("hushed")')
    new = [record("a", name, "A", ONE, zone_id=zone_id), record("b", "b", "A", ONE, zone_id=zone_id)]
    write(project, kept, *new, resource("terraform_data", "first"), zone="")
    ok(project, "plan", "-out=saved")
    aws.protect("example.com", "hushed.example.com", "A", comment or "")
    before = project.state()
    aws.log.clear()
    result = project.run("apply", "saved")
    assert (result.code, aws.log.writes, project.state()) == (1, [], before)
    assert "record-protected" in result.text and "main.tf line" in result.text
    assert comment in result.text if comment else "hushed.example" not in result.text
    assert aws.log.counts[LISTING] == 1 and not any(unchanged in each.path for each in aws.log.requests)


def test_only_zones_that_change_are_asked(project, aws):
    apply(project, aws, WWW, CHILD)
    assert LISTING not in aws.log.counts
    aws.log.clear()
    assert project.plan().is_empty and LISTING not in aws.log.counts
    apply(project, aws, record("www", "www", "A", TWO), CHILD)
    assert aws.log.counts[LISTING] == 1


@pytest.mark.parametrize("code", ["AccessDenied", "InvalidAction", "InternalError"])
def test_a_listing_that_fails_is_no_error(project, aws, code):
    apply(project, aws, WWW)
    aws.guard("example.com")
    aws.put("example.com", "www.example.com", "A", TWO)
    for operation in (LISTING, "ListResourceRecordSetChanges"):
        aws.fault(operation, code, times=None)
    assert "edit-reverted" in apply(project, aws, WWW).text
    result = project.run("history")
    assert result.code == 0 and "Other clients' changes may be missing" in result.text


def test_drift_says_who_made_the_edit_and_when(project, aws):
    apply(project, aws, WWW, record("old", "old", "A", ONE))
    aws.guard("example.com")
    aws.delete("example.com", "old.example.com", "A")
    filler = {"Type": "A", "TTL": 60, "ResourceRecords": [{"Value": ONE}]}
    aws.change("example.com", *(("CREATE", {"Name": f"h{n}.example.com", **filler}) for n in range(150)))
    aws.put("example.com", "www.example.com", "A", TWO)
    said = project.plan().text
    assert f"It was changed by {WHO} at 20" in said and f"It was deleted by {WHO} at 20" in said


def test_history_lists_other_clients_changes_and_hides_what_is_sensitive(project, aws):
    apply(project, aws)
    aws.guard("example.com")
    apply(project, aws, WWW, record("key", "key", "TXT", Raw('sensitive("first")')), zone=ZONE)
    aws.put("example.com", "www.example.com", "A", TWO)
    aws.put("example.com", "key.example.com", "TXT", '"second"')
    said = ok(project, "history")
    assert said.count(f"outside this history by {WHO}") == 2 and "second" not in said
    assert said.index(TWO) < said.index(ONE)
    [batch] = json.loads(project.run("history", "-json", TWO).stdout)["other_changes"]
    assert (batch["who"], batch["changes"][0]["name"]) == (WHO, "www.example.com")
    aws.log.clear()
    assert "outside" not in ok(project, "history", "-offline") and not aws.log.requests


def test_a_saved_plan_writes_with_the_credentials_that_it_makes(project, aws):
    """The look for protections comes before they exist, or while they are the old ones."""
    provider = 'provider "aws" {\naccess_key = terraform_data.key.input\nsecret_key = "dummy"\n}\n'
    for key, value in (("first", ONE), ("second", TWO)):
        write(
            project, provider, resource("terraform_data", "key", input=key), record("www", "www", "A", value)
        )
        ok(project, "plan", "-out=saved")
        aws.log.clear()
        ok(project, "apply", "saved")
        assert {each.access_key for each in aws.log.writes} == {key} and live(aws) == {"www A": [value]}
