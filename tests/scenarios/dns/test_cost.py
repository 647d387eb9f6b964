"""The benchmark's request targets, on its own data. test_batching.py has the others."""

import time

import pytest

from bench import data


def test_ten_thousand_blocks_are_planned_in_forty_requests(project, aws):
    aws.record_quota = 20_000
    project.write("main.tf", data.as_blocks({"example.com": data.records(10_000)}))
    project.apply(check=False)
    aws.throttle()
    aws.log.clear()
    assert project.plan().is_empty
    assert 34 <= len(aws.log.requests) <= 40
    assert aws.log.throttled == 0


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
    assert created.total() - created["GetCallerIdentity"] <= 5 * 400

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
