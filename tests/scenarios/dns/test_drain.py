"""The old path stays for as long as a cached answer may lead down it."""

import time

import pytest

from tests.support.processes import wait_until
from tests.support.route53 import Raw, apply, live, record, resource, write

ONE, TWO = "192.0.2.1", "192.0.2.2"
CHILD = Raw("aws_route53_zone.child.zone_id")


def site(host, ttl):
    return record(host, host, "A", ONE), record("www", "www", "CNAME", f"{host}.example.com", ttl=ttl)


def run(project, *flags):
    return project.run("apply", "-auto-approve", "-drain=5m", *flags)


def test_a_host_stays_for_the_ttl_of_the_cname_that_led_to_it(project, aws):
    apply(project, aws, *site("old", 2))
    write(project, *site("new", 2))
    written = {}
    aws.fault(
        "ChangeResourceRecordSets", lambda request: written.update({time.time(): request.body}), times=None
    )
    assert run(project).code == 0
    switched, deleted = sorted(written)[-2:]
    assert b">www." in written[switched] and deleted - switched >= 2
    assert set(live(aws)) == {"new A", "www CNAME"}


def test_a_wait_that_cannot_fit_is_left_to_a_later_apply(project, aws):
    apply(project, aws, *site("old", 3600))
    write(project, *site("new", 3600))
    first, second = run(project), run(project)
    assert (first.code, second.code) == (2, 0)
    assert all("keeps aws_route53_record.old" in result.text for result in (first, second))
    assert set(live(aws)) == {"old A", "new A", "www CNAME"}
    assert run(project, "-drain=off").code == 0 and "old A" not in live(aws)


def test_a_delete_in_a_later_apply_than_its_switch_waits_too(project, aws):
    old = site("old", 3600)[0]
    apply(project, aws, *site("old", 3600))
    write(project, old, *site("new", 3600))
    assert run(project).code == 0
    write(project, *site("new", 3600))
    assert run(project).code == 2 and "old A" in live(aws)


def test_a_ttl_that_was_just_lowered_does_not_count_yet(project, aws):
    apply(project, aws, *site("old", 86400))
    apply(project, aws, *site("old", 1))
    write(project, *site("new", 1))
    assert run(project).code == 2 and "old A" in live(aws)


def test_a_renamed_host_is_kept_beside_its_successor(project, aws):
    def blocks(name):
        return record("host", name, "A", ONE), record(
            "www", "www", "CNAME", Raw("aws_route53_record.host.fqdn"), ttl=3600
        )

    apply(project, aws, *blocks("old"))
    write(project, *blocks("new"))
    assert (run(project).code, run(project).code) == (2, 0)
    assert live(aws) == {"old A": [ONE], "new A": [ONE], "www CNAME": ["new.example.com"]}


def test_names_that_are_meant_to_go_and_a_destroy_wait_for_nothing(project, aws):
    apply(project, aws, *site("old", 3600), record("gone", "gone", "A", TWO, ttl=3600))
    write(project, *site("new", 3600))
    assert run(project).code == 2 and "gone A" not in live(aws)
    assert run(project, "-destroy").code == 0 and aws.zones() == []


def test_a_replaced_zone_stays_whole_for_its_delegation(project, aws):
    blocks = (
        resource("aws_route53_zone", "child", name="c.example.com"),
        record("ns", "c", "NS", ttl=60, records=Raw("aws_route53_zone.child.name_servers")),
        record("a", "a", "A", ONE, zone_id=CHILD),
    )
    apply(project, aws, *blocks)
    old = aws.zone_id("c.example.com")
    assert (run(project, "-replace=aws_route53_zone.child").code, run(project).code) == (2, 0)
    assert ("a.c.example.com", "A") in aws.records(old)
    assert run(project, "-drain=off").code == 0 and aws.zones() == ["c.example.com", "example.com"]


@pytest.mark.parametrize("signal", [2, 9])
def test_an_interrupt_or_a_crash_during_a_wait_loses_nothing(project, aws, signal):
    apply(project, aws, *site("old", 200))
    write(project, *site("new", 200))
    running = project.start("apply", "-auto-approve", "-drain=5m")
    running.expect("Waiting until")
    running.expect("as the old answer of aws_route53_record.www may be cached")
    wait_until(lambda: project.state().get("trueup_caches", {}).get("expiries"))
    running.send_signal(signal)
    running.wait()
    result = run(project, "-drain=1s")
    assert result.code == 2 and set(live(aws)) == {"old A", "new A", "www CNAME"}


@pytest.mark.parametrize(
    ("flags", "limit"), [([], ""), (["-from-live"], "-drain=5m")], ids=["sandbox", "rehearsal"]
)
def test_a_sandbox_shows_the_wait_and_does_not_sit_through_it(project, aws, flags, limit):
    write(project, *site("new", 300))
    project.write("next", (project.dir / "main.tf").read_text())
    apply(project, aws, *site("old", 300))
    steps = ["trueup apply -auto-approve", "cp next main.tf", f"trueup apply -auto-approve {limit}"]
    script = "; ".join([*steps, "trueup plan -detailed-exitcode"])
    running = project.start("sandbox", *flags, ".", "--", "sh", "-ec", script, env={"TRUEUP_DRAIN": None})
    wait_until(lambda: not running.is_running, seconds=240)
    result = running.wait()
    assert result.code == 0 and "aws_route53_record.old: Waiting until" in result.text


@pytest.mark.real
def test_terraform_can_use_the_state_and_simply_deletes(project, aws, terraform):
    apply(project, aws, *site("old", 3600))
    write(project, *site("new", 3600))
    assert run(project).code == 2 and "trueup_caches" in project.state()
    terraform.init()
    assert "0 added, 0 changed, 1 destroyed" in terraform.apply(check=False).text
    assert set(live(aws)) == {"new A", "www CNAME"} and project.plan().is_empty


@pytest.mark.real
def test_blue_stays_for_the_ttl_with_what_it_needs(project, aws):
    blue, green = (resource("aws_eip", colour, domain="vpc") for colour in ("blue", "green"))
    write(project, blue)
    project.init()
    apply(project, aws, blue, green, record("www", "www", "A", Raw("aws_eip.blue.public_ip"), ttl=3600))
    write(project, green, record("www", "www", "A", Raw("aws_eip.green.public_ip"), ttl=3600))
    result = run(project)
    assert result.code == 2 and "keeps aws_eip.blue" in result.text
    assert len(aws.client("ec2").describe_addresses()["Addresses"]) == 2
