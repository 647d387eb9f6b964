"""What `trueup check` says of the steps of plans that are written by hand."""

import json

import pytest

from tests.scenarios.operations.test_check_documents import IP, change, create, delete, report, save, values
from tests.support.project import refused

BLUE = {
    "address": "aws_eip.blue",
    "change": {"actions": ["delete"], "before": {"id": "a", "public_ip": "54.0.0.1"}},
}
KEY, DNSSEC = "aws_route53_key_signing_key.main", "aws_route53_hosted_zone_dnssec.main"


@pytest.fixture
def zone(aws):
    return aws.create_zone("example.com")


def said(project, *flags):
    findings = report(project, *flags)["diagnostics"]
    assert all("rule" in each for each in findings), findings
    return {(each["rule"], each["address"].partition(".")[2]): each["detail"] for each in findings}


def stored(*resources):
    return {"prior_state": {"values": {"root_module": {"resources": resources}}}}


def on_blue(zone, aws, **more):
    aws.put("example.com", "www.example.com", "A", "54.0.0.1")
    old = values(zone, "www.example.com", "A", "54.0.0.1")
    return old, stored({"address": "aws_route53_record.www", "values": old, **more})


@pytest.mark.parametrize("is_last", [False, True])
def test_the_state_tells_whether_a_removed_target_goes_last(project, aws, zone, is_last):
    old, prior = on_blue(zone, aws, depends_on=["aws_eip.blue"])
    save(project, BLUE, change("www", ["update"], old, old | {"records": [IP]}), **prior)
    blue = {
        "mode": "managed",
        "type": "aws_eip",
        "name": "blue",
        "provider": 'provider["registry.terraform.io/hashicorp/aws"]',
        "instances": [{"schema_version": 0, "attributes": {}, "create_before_destroy": is_last}],
    }
    project.write("state.json", json.dumps({"version": 4, "serial": 1, "lineage": "a", "resources": [blue]}))

    assert "-state=FILE" in said(project)["target-outage", "www"]
    assert list(said(project, "-state=state.json")) == ([] if is_last else [("target-outage", "www")])


def test_a_state_that_cannot_be_used_is_explained(project):
    save(project)
    assert "terraform state pull" in refused(project, "check", "-state=missing.json", "plan.json")
    assert "-state goes with a plan" in refused(project, "check", "-state=missing.json")
    project.write("state.json", "{")
    assert "state.json" in refused(project, "check", "-state=state.json", "plan.json")


def test_a_record_that_stays_on_a_deleted_target(project, aws, zone):
    old, prior = on_blue(zone, aws)
    save(project, BLUE, change("www", ["no-op"], old, old), **prior)
    assert "Repoint or delete the record" in said(project)["dangling-record", "www"]

    project.write(
        "main.tf", 'resource "aws_route53_record" "www" {\n lifecycle { ignore_changes = all }\n}\n'
    )
    assert "ignore_changes keeps" in said(project)["dangling-record", "www"]

    save(project, BLUE, complete=False, **prior)
    assert list(said(project)) == [("dangling-untargeted", "www")]


def test_a_wildcard_does_not_stand_in_for_the_target_of_an_alias(project, aws, zone):
    for name in ("*", "host"):
        aws.put("example.com", f"{name}.example.com", "A", IP)
    target = {"HostedZoneId": zone, "DNSName": "host.example.com", "EvaluateTargetHealth": False}
    aws.change(zone, ("CREATE", {"Name": "www.example.com", "Type": "A", "AliasTarget": target}))
    host = values(zone, "host.example.com", "A", IP)
    alias = [{"zone_id": zone, "name": "host.example.com", "evaluate_target_health": False}]
    www = {"zone_id": zone, "name": "www.example.com", "type": "A", "alias": alias}
    save(project, change("host", ["delete", "create"], host, host), change("www", ["no-op"], www, www))

    assert "there is no answer for www.example.com A.\n" in said(project)["dark-name", "host"]


def test_clients_of_one_place_go_unanswered(project, aws, zone):
    routing = {"set_identifier": "EU", "geolocation_routing_policy": [{"continent": "EU"}]}
    europe = values(zone, "www.example.com", "A", IP, **routing)
    for continent in ("EU", "NA"):
        location = {"ContinentCode": continent}
        aws.put("example.com", "www.example.com", "A", IP, SetIdentifier=continent, GeoLocation=location)
    save(project, change("europe", ["delete", "create"], europe, europe | {"records": ["192.0.2.2"]}))

    assert list(said(project)) == [("dark-name", "europe")]


@pytest.mark.parametrize("actions", [["delete", "create"], ["create", "delete"]])
def test_a_zone_s_only_key_cannot_go_first(project, zone, actions):
    old, signing = {"hosted_zone_id": zone, "name": "old", "ds_record": "1 13 2 AB"}, {"hosted_zone_id": zone}
    key = {"actions": actions, "before": old, "after": old | {"name": "new", "ds_record": "2 13 2 CD"}}
    dnssec = {"actions": ["no-op"], "before": signing, "after": signing}
    save(
        project,
        {"address": KEY, "change": key},
        {"address": DNSSEC, "change": dnssec},
        create("a", zone, "a", "A", IP),
    )

    findings = said(project)

    assert list(findings) == ([("refused-request", "main")] if actions[0] == "delete" else [])
    assert all("Set create_before_destroy = true" in detail for detail in findings.values())


def test_a_sensitive_name_stays_hidden(project, aws, zone):
    aws.put("example.com", "hunter2.example.com", "A", IP)
    old = delete("old", zone, "hunter2", "A", IP)
    old["change"]["before_sensitive"] = {"name": True}
    after = values(zone, "hunter2", "CNAME", "example.org")
    save(project, old, change("new", ["create"], after=after, after_sensitive={"name": True}))

    result = project.run("check", "plan.json")

    assert "dark-name" in result.text and "hunter2" not in result.output
