"""The benchmark's request targets, on its own data. test_batching.py has the others."""

import time

import pytest

from bench import data
from tests.support.route53 import Raw, record


@pytest.mark.thorough
def test_ten_thousand_blocks_are_planned_in_forty_requests(project, aws):
    aws.record_quota = 20_000
    project.write("main.tf", data.as_blocks({"example.com": data.records(10_000)}))
    project.apply(check=False)
    aws.throttle()
    aws.log.clear()
    assert project.plan().is_empty
    assert 34 <= len(aws.log.requests) <= 40
    assert aws.log.throttled == 0


@pytest.mark.thorough
def test_three_thousand_blocks_are_created_in_fifty_requests(project, aws):
    members = data.records(3000)
    project.write("main.tf", data.as_blocks({"example.com": members}))
    aws.throttle()
    aws.latency, aws.insync_delay = 0.03, 5
    project.apply()
    assert aws.records("example.com", apex=False) == data.live("example.com", members)
    assert len(aws.log.requests) <= 50
    assert aws.log.throttled <= 2


def test_a_late_first_batch_does_not_get_the_next_one_throttled(project, aws):
    """A full bucket does not refill, so the time that the first batch spends on its way earns nothing."""
    aws.throttle()
    aws.fault("ChangeResourceRecordSets", lambda _: time.sleep(2))
    project.write("main.tf", data.as_for_each({"example.com": data.records(1800)}))
    project.apply()
    assert aws.log.throttled == 0


def estate(project, aws, count):
    project.write("main.tf", data.as_tagged(data.zones(count, 10)))
    project.apply()
    created = aws.log.counts
    aws.log.clear()
    return created


def test_four_hundred_zones(project, aws):
    created = estate(project, aws, 400)
    assert created.total() - created["GetCallerIdentity"] <= 5 * 400 + 1  # and one listing of zones

    assert project.plan().is_empty
    assert aws.log.counts == {"ListHostedZones": 4, "ListTagsForResources": 40, "ListResourceRecordSets": 400}

    aws.put("zone7.example.com", "host0.zone7.example.com", "A", "192.0.2.77")
    wanted = data.zones(400, 10)
    wanted["zone7.example.com"][0] = data.Record("host0", "A", ("192.0.2.1",))
    project.write("main.tf", data.as_tagged(wanted))
    aws.log.clear()
    said = project.plan("-refresh=false").text
    assert "1 to change" in said and "now has 192.0.2.77" in said
    assert len(aws.log.requests) <= 10


def test_an_audit_and_a_rehearsal_cost_little_more_than_a_plan(project, aws):
    estate(project, aws, 40)
    planned = 1 + 4 + 40  # a listing of zones, their tags and their records
    assert project.run("audit").code == 0
    assert len(aws.log.requests) <= 1.1 * planned

    aws.log.clear()
    result = project.run("sandbox", "-from-live", ".", "--", "trueup", "plan", "-detailed-exitcode")
    assert result.code == 0 and "39 zones were not read" in result.text
    assert len(aws.log.requests) <= 2 * planned


def test_a_rehearsal_of_many_zones_has_the_protections_of_those_that_change(project, aws):
    estate(project, aws, 21)
    aws.protect("zone7.example.com", "host0.zone7.example.com", "A", "Ask the shop team")
    wanted = data.zones(21, 10)
    wanted["zone7.example.com"][0] = data.Record("host0", "A", ("192.0.2.1",))
    project.write("main.tf", data.as_tagged(wanted))
    result = project.run("sandbox", "-from-live", ".", "--", "trueup", "plan")
    assert result.code == 1 and "Ask the shop team" in result.text


@pytest.mark.parametrize("is_live", [False, True], ids=["planned", "live"])
def test_a_rehearsal_of_many_zones_knows_that_the_child_of_a_ds_is_signed(project, aws, is_live):
    """The parent is another provider configuration's, and the child was signed by hand."""
    estate(project, aws, 21)
    child, parent = aws.zone_id("zone7.example.com"), aws.create_zone("example.com")
    key = aws.route53.create_key_signing_key(
        CallerReference="key",
        HostedZoneId=child,
        KeyManagementServiceArn="arn:aws:kms:us-east-1:123456789012:key/example",
        Name="key",
        Status="ACTIVE",
    )["KeySigningKey"]
    aws.route53.enable_hosted_zone_dnssec(HostedZoneId=child)
    aws.put("example.com", "zone7.example.com", "NS", *aws.name_servers("zone7.example.com"))
    ds = record("ds", "zone7", "DS", key["DSRecord"], zone_id=parent, provider=Raw("aws.parent"))
    project.write("parent.tf", 'provider "aws" { alias = "parent" }\n' + ds)
    if is_live:
        project.apply()
    result = project.run("sandbox", "-from-live", ".", "--", "trueup", "audit" if is_live else "plan")
    assert result.code == (2 if is_live else 0)  # an audit finds that the other zones are not delegated
    assert "ds-without-signing" not in result.text


def test_drift_is_seen_among_many_zones(project, aws):
    estate(project, aws, 12)
    one, two, three = (aws.zone_id(f"zone{n}.example.com") for n in range(3))
    aws.route53.update_hosted_zone_comment(Id=one, Comment="By hand")
    aws.route53.change_tags_for_resource(ResourceType="hostedzone", ResourceId=two, RemoveTagKeys=["Team"])
    del aws.account.zones[three]
    assert "11 to add, 2 to change" in project.plan().text
    project.apply()


@pytest.mark.parametrize("denied", ["ListHostedZones", "ListTagsForResources"])
def test_a_denied_bulk_call_costs_one_request(project, aws, denied):
    estate(project, aws, 25)
    aws.deny(denied)
    assert project.plan().is_empty
    assert aws.log.counts[denied] == 1


@pytest.mark.parametrize("count", [3, 10])
def test_a_few_zones_in_a_large_account_cost_no_more_than_one_by_one(project, aws, count):
    for number in range(450):
        aws.create_zone(f"other{number}.example")
    estate(project, aws, count)
    assert project.plan().is_empty
    assert len(aws.log.requests) <= 3 * count


@pytest.mark.parametrize("by_reference", [False, True])
def test_a_chain_of_aliases_goes_in_one_batch(project, aws, by_reference):
    project.write("main.tf", data.alias_chain(600, by_reference))
    project.apply()
    assert len(aws.log.batches) <= 2  # the record at its end may go first
    assert len(aws.records("example.com", apex=False)) == 601


def test_a_batch_shrinks_to_what_a_busy_neighbour_leaves(project, aws):
    aws.fault(
        "ChangeResourceRecordSets",
        "Throttling",
        times=None,
        match=lambda request: request.body.count(b"<Change>") > 20,
    )
    project.write("main.tf", data.as_for_each({"example.com": (members := data.records(300))}))
    project.apply()
    assert aws.records("example.com", apex=False) == data.live("example.com", members)


def test_an_empty_plan_loads_nothing_that_only_changes_need(project, aws):
    project.write("main.tf", data.as_for_each({"example.com": data.records(10)}))
    project.apply()
    loaded = project.run("plan", env={"PYTHONPROFILEIMPORTTIME": "1"}, fresh=True).stderr
    assert "trueup.engine.planning.planner" in loaded
    unused = (
        "aws.inventory",
        "aws.route53.apply",
        "aws.route53.review.zone_review",
        "aws.route53.rules.single_record",
        "dns_plan.ordering",
        "engine.applying.applier",
        "engine.settling",
        "providers.plugin",
        "provisioners",
    )
    assert [name for name in unused if f" trueup.{name}" in loaded] == []


def test_instances_that_wait_for_their_provider_leave_room_for_what_configures_it(project, aws):
    """The records alone fill a turn, and their provider is configured from other instances."""
    project.write(
        "main.tf",
        """
        resource "aws_route53_record" "many" {
          count   = 1200
          zone_id = "ZONE"
          name    = "host${count.index}"
          type    = "A"
          ttl     = 60
          records = ["192.0.2.1"]
        }
        resource "terraform_data" "regions" {
          count = 2
          input = "us-east-1"
        }
        provider "aws" {
          region = terraform_data.regions[1].input
        }
        """.replace("ZONE", aws.create_zone("example.com")),
    )
    assert "1202 to add" in project.plan().text
