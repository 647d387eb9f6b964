"""The benchmark's request targets, on its own data. test_batching.py has the others."""

import time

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


def test_each_further_zone_costs_its_pages_and_two_requests(project, aws):
    project.write("main.tf", data.as_for_each(data.zones(20, 5)))
    project.apply()
    aws.log.clear()
    assert project.plan().is_empty
    assert aws.log.counts == {"GetHostedZone": 20, "ListTagsForResource": 20, "ListResourceRecordSets": 20}
