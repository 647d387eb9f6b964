"""Cost follows pages and batches, not records."""

import pytest

from tests.support.insync import Publisher
from tests.support.route53 import LOOKED_UP, LOOKED_UP_ID, Raw, apply, late, live, record, refused, write

ONE = "192.0.2.1"


def fill(aws, zone, count):
    for start in range(0, count, 1000):
        sets = (
            {"Name": f"h{index}.example.com", "Type": "A", "TTL": 300, "ResourceRecords": [{"Value": ONE}]}
            for index in range(start, min(count, start + 1000))
        )
        aws.change(zone, *(("CREATE", found) for found in sets))


def hosts(count, value=ONE, **more):
    return record("h", Raw('"h${count.index}"'), "A", value, count=count, **more)


def test_a_thousand_blocks_take_two_writes_and_eight_requests_to_plan(project, aws):
    apply(project, aws, *(record(f"h{index}", f"h{index}", "A", ONE) for index in range(1000)))
    assert len(aws.log.writes) <= 2
    assert len(live(aws)) == 1000
    aws.log.clear()
    assert project.plan().is_empty
    assert len(aws.log.requests) <= 8


def test_ten_thousand_records_are_planned_in_forty_requests_and_one_is_changed_in_one(project, aws):
    aws.record_quota = 20_000
    write(project, hosts(10_000))
    project.apply(check=False)
    assert aws.log.counts["ChangeResourceRecordSets"] == 10
    aws.log.clear()
    assert project.plan().is_empty
    assert len(aws.log.requests) <= 40

    write(project, hosts(10_000, Raw(f'count.index == 5000 ? "192.0.2.2" : "{ONE}"')))
    aws.log.clear()
    project.apply(check=False)
    assert (len(aws.log.writes), aws.resolve("h5000.example.com")) == (1, ["192.0.2.2"])


def test_three_records_in_a_large_zone_take_six_requests(project, aws):
    fill(aws, aws.create_zone("example.com"), 9_990)
    blocks = [record(name, name, "A", ONE, zone_id=LOOKED_UP_ID) for name in ("a", "h5x", "z")]
    apply(project, aws, *blocks, zone=LOOKED_UP)
    # One for each name, and one for a wildcard that a new name could hide.
    assert aws.log.counts["ListResourceRecordSets"] <= 4
    aws.log.clear()
    assert project.plan().is_empty
    assert len(aws.log.requests) <= 6


def test_batches_are_paced_to_the_accounts_limits(project, aws):
    aws.throttle()
    aws.insync_delay = 0.5
    write(project, hosts(1700))
    project.apply(check=False)
    assert (aws.log.counts["ChangeResourceRecordSets"], aws.log.throttled) == (2, 0)
    assert len(aws.log.requests) <= 20


def test_it_backs_off_when_others_drain_the_buckets(project, aws):
    apply(project, aws)
    aws.throttle()
    aws.fault("ChangeResourceRecordSets", lambda _: aws.drain() or "Throttling")
    apply(project, aws, hosts(100))
    assert 1 <= aws.log.throttled <= 3
    assert len(live(aws)) == 100


def test_dependents_wait_for_insync_while_other_batches_go_on(project, aws):
    apply(project, aws)
    aws.log.clear()
    publisher = Publisher(aws, expected := [{"first", "other"}, {"waits"}])
    source, value = late("other", ONE)
    waits = record("waits", "waits", "TXT", Raw("aws_route53_record.first.fqdn"))
    apply(
        project, aws, source, record("first", "first", "A", ONE), record("other", "other", "A", value), waits
    )
    assert publisher.labels == expected


@pytest.mark.parametrize("code", ["Throttling", "PriorRequestNotComplete", "InternalFailure"])
def test_passing_failures_are_retried(project, aws, code):
    faults = [
        aws.fault(name, code, times=2) for name in ("ChangeResourceRecordSets", "ListResourceRecordSets")
    ]
    apply(project, aws, hosts(2))
    assert ([fault.fired for fault in faults], len(live(aws))) == ([2, 2], 2)


def test_retries_end(project, aws):
    aws.fault("*", "Throttling", times=None)
    assert "Rate exceeded" in refused(project, aws, 'provider "aws" { max_retries = 2 }\n', zone=LOOKED_UP)
    assert len(aws.log.requests) == 3


@pytest.mark.parametrize("rate", ["fast", "0", "nan"])
def test_a_rate_must_be_a_positive_number(project, aws, rate):
    project.env["TRUEUP_ROUTE53_CHANGE_RATE"] = rate
    assert "TRUEUP_ROUTE53_CHANGE_RATE must be a number above 0" in refused(project, aws)
