"""What works for Terraform in an account works for trueup: narrow policies, lags, and newer fields."""

import re

import pytest

from tests.support.route53 import LOOKED_UP, LOOKED_UP_ID, ZONE, apply, live, record, resource, sent, write
from tests.unit.state.samples import Remote

WRITE = "ChangeResourceRecordSets"
OLD, NEW, BY_HAND = "192.0.2.1", "192.0.2.2", "203.0.113.9"
NOT_UPSERT, DELETE = "<Action>(CREATE|DELETE)<", "<Action>DELETE<"
UPSERTED = "The record was written with UPSERT"


def hosts(value, names="abcd"):
    return [record(name, name, "A", value) for name in names]


def deny(aws, pattern):
    aws.fault(WRITE, "AccessDenied", times=None, match=lambda r: bool(re.search(pattern, r.body.decode())))


def attempt(project, *blocks):
    write(project, *blocks)
    return project.run("apply", "-auto-approve")


@pytest.mark.parametrize("denied", [NOT_UPSERT, DELETE])
def test_upsert_is_the_fallback_and_comes_after_a_fresh_read(project, aws, denied):
    assert UPSERTED not in apply(project, aws, *hosts(OLD, "ab")).text
    deny(aws, denied)
    assert UPSERTED in apply(project, aws, *hosts(NEW, "abc")).text
    assert sent(aws) == [["UPSERT a A", "UPSERT b A", "UPSERT c A"]]
    operations = [request.operation for request in aws.log.requests]
    assert operations[operations.index(WRITE) :][:3] == [WRITE, "ListResourceRecordSets", WRITE]


def test_an_edit_before_the_fresh_read_is_not_overwritten(project, aws):
    apply(project, aws, *hosts(OLD, "ab"))
    aws.fault(WRITE, lambda _: aws.put("example.com", "a.example.com", "A", BY_HAND))
    deny(aws, NOT_UPSERT)
    result = attempt(project, *hosts(NEW, "ab"))
    assert result.code == 1 and "changed by someone else" in result.text
    assert live(aws) == {"a A": [BY_HAND], "b A": [NEW]}


@pytest.mark.parametrize("upsert_only", [False, True])
def test_one_denied_name_does_not_fail_its_batch(project, aws, upsert_only):
    apply(project, aws, *hosts(OLD))
    deny(aws, "<Name>b\\." + f"|{NOT_UPSERT}" * upsert_only)
    result = attempt(project, *hosts(NEW))
    assert result.code == 1 and result.text.count("Allow route53:ChangeResourceRecordSets in") == 1
    assert (UPSERTED in result.text) == upsert_only
    assert live(aws) == {"a A": [NEW], "b A": [OLD], "c A": [NEW], "d A": [NEW]}
    assert "0 to add, 1 to change" in project.plan().text


def test_a_denied_delete_leaves_the_other_changes_to_go_through(project, aws):
    apply(project, aws, *hosts(OLD, "ab"))
    deny(aws, NOT_UPSERT)
    assert attempt(project, *hosts(NEW, "a")).code == 1
    assert live(aws) == {"a A": [NEW], "b A": [OLD]}


def test_credentials_that_may_write_nothing_cost_a_bounded_number_of_requests(project, aws):
    apply(project, aws)
    aws.deny(WRITE)
    assert attempt(project, *hosts(NEW)).code == 1
    assert aws.log.counts[WRITE] == 3 * 4


def test_a_new_zone_and_a_new_change_may_be_unknown_at_first(project, aws):
    aws.insync_delay = 0.01
    aws.fault("GetChange", "NoSuchChange", times=2)
    aws.fault(WRITE, "NoSuchHostedZone", times=2)
    aws.fault("ChangeTagsForResource", "NoSuchHostedZone", times=2)
    zone = resource("aws_route53_zone", "main", name="example.com", tags={"team": "dns"})
    apply(project, aws, *hosts(NEW, "a"), zone=zone)
    assert aws.log.counts["ChangeTagsForResource"] == aws.log.counts[WRITE] == 3


@pytest.mark.parametrize(
    ("region", "signed"),
    [("eu-west-1", "us-east-1"), ("cn-north-1", "cn-northwest-1"), ("us-gov-east-1", "us-gov-west-1")],
)
def test_route_53_is_signed_for_its_own_region_at_any_endpoint(project, aws, region, signed):
    aws.create_zone("example.com")
    write(project, zone=LOOKED_UP)
    project.plan(env={"AWS_REGION": region})
    scopes = {r.headers["authorization"].split("/")[2] for r in aws.log.requests if r.service == "route53"}
    assert scopes == {signed}


def test_fields_that_trueup_does_not_know_survive_a_delete(project, aws):
    apply(
        project,
        aws,
        *hosts(OLD, "az"),
        zone=ZONE.replace("}", "\nforce_destroy = true\n}").replace("{", "{\n"),
    )
    for name in ("m", "n"):
        affinity = {"LocationType": "AVAILABILITY_ZONE", "LocationId": "use1-az1"}
        aws.put(
            "example.com", f"{name}.example.com", "TXT", '"<a> & b"', SetIdentifier="s", AZAffinity=affinity
        )
    aws.put("example.com", "o.example.com", "A", BY_HAND)
    project.destroy()
    assert aws.zones() == [] and not aws.log.refused


@pytest.mark.parametrize("denied", ["ListObjectsV2", "GetObject"])
def test_no_run_needs_permission_on_the_journal_and_an_apply_names_it(project, aws, denied):
    remote = Remote(aws)
    aws.create_zone("example.com")
    settings = 'bucket = "states"\nkey = "dns.tfstate"\nuse_lockfile = true\nuse_path_style = true'
    project.write("backend.tf", f'terraform {{\nbackend "s3" {{\n{settings}\n}}\n}}\n')
    apply(project, aws, record("a", "a", "A", OLD, zone_id=LOOKED_UP_ID), zone=LOOKED_UP)
    remote.put(b"an interrupted run's entry", entry := "dns.tfstate.journal/00000001-0")
    aws.fault(denied, "AccessDenied", times=None, match=lambda r: r.query != "" or "journal" in r.path)

    assert project.run("init").code == 0 and project.plan().is_empty
    assert project.run("workspace", "list").stdout.split() == ["*", "default"]
    write(project, record("a", "a", "A", NEW, zone_id=LOOKED_UP_ID), zone=LOOKED_UP)
    result = project.run("apply", "-auto-approve")
    action = denied.replace("ListObjectsV2", "ListBucket")
    assert result.code == 0 and f"Allow s3:{action} in the IAM policy" in result.text
    assert live(aws) == {"a A": [NEW]} and remote.keys() == ["dns.tfstate", entry]
