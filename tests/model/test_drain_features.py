"""Draining, all under S3 state, a saved plan, a second provider alias and a sensitive zone.

The targets are the stand-in provider's, and the clock is the test's.
"""

import json
import re

import pytest

from tests.model.test_order_features import (
    CHILD_ID,
    FAILING,
    ONE,
    SECRET,
    Estate,
    address,
    on_address,
    record,
    rules,
    zone,
)
from tests.support.project import refused
from tests.support.route53 import Block, Raw, resource

HOUR = 3600
AUTO = "apply", "-auto-approve"
HOSTS = 'data "terraform_remote_state" "hosts" {\n backend = "local"\n config = { path = "hosts" }\n}\n'
HOST = "data.terraform_remote_state.hosts.outputs.ip"
WWW = "aws_route53_record.www"


@pytest.fixture
def estate(project, aws, stand_in, clock):
    return Estate(project, aws, stand_in)


def site(colour, ttl=300):
    return (
        address(colour),
        record(colour, "A", Raw(f"aws_eip.{colour}.public_ip")),
        record("www", "CNAME", f"{colour}.{SECRET}", ttl=ttl),
    )


def slow(colour):
    return address(colour), record("www", "A", Raw(f"aws_eip.{colour}.public_ip"), ttl=HOUR)


def test_a_host_and_its_address_go_after_the_one_ttl_of_the_cname(estate, clock):
    estate.apply(*site("blue"))
    began = clock.now()
    _, applied = estate.apply(*site("green"))
    assert "Waiting until" in applied and 300 <= clock.now() - began < 600
    assert estate.values("green") == estate.addresses() and not estate.values("blue")


def test_later_applies_warn_until_the_delete_is_due(estate, clock):
    estate.apply(*slow("blue"))
    _, first = estate.apply(*slow("green"), code=2)
    clock.advance(HOUR - 600)
    _, second = estate.apply(*slow("green"))
    assert len({re.search("Apply again after (.*?) UTC", text)[1] for text in (first, second)}) == 1
    assert len(estate.addresses()) == 2
    clock.advance(900)
    assert "Waiting" not in estate.apply(*slow("green"))[1] and estate.addresses() == estate.values("www")


def test_a_saved_plan_keeps_its_limit(estate, project):
    estate.apply(*slow("blue"))
    estate.apply(*slow("green"), flags=["-drain=2h"])
    assert len(estate.addresses()) == 1

    estate.plan(*slow("blue"), flags=["-drain=off"])
    assert "another -drain setting: off" in refused(project, "apply", "-drain=2h", "saved")
    estate.plan(*slow("blue"))
    assert "Waiting" not in estate.run("apply", "-drain=off", "saved") and len(estate.addresses()) == 1


def test_a_resize_and_a_replacement_in_terraforms_order_drain_nothing(estate):
    def blocks(size):
        host = resource("aws_instance", "host", ami="ami-1", instance_type=size)
        return host, record("host", "A", Raw("aws_instance.host.public_ip"), ttl=HOUR), *slow("web")

    estate.apply(*blocks("t3.nano"))
    _, applied = estate.apply(*blocks("t3.micro"), flags=["-replace=aws_eip.web"])
    assert "cache" not in applied
    assert sorted(estate.values("www") + estate.values("host")) == estate.addresses()


def test_a_replacement_that_creates_first_leaves_a_deposed_object(estate, clock):
    blocks = resource("aws_eip", "web", lifecycle=Block(create_before_destroy=True)), slow("web")[1]
    estate.apply(*blocks)
    assert "keeps the old aws_eip.web" in estate.apply(*blocks, flags=["-replace=aws_eip.web"], code=2)[1]
    assert len(estate.addresses()) == 2
    clock.advance(HOUR + 1)
    estate.apply(*blocks)
    assert estate.addresses() == estate.values("www")


def test_a_key_signs_for_as_long_as_its_ds_may_be_cached(estate, aws, clock):
    child = (
        zone("child", f"c.{SECRET}"),
        record("ns", "NS", name="c", ttl=60, records=Raw("aws_route53_zone.child.name_servers")),
    )
    key = "aws_route53_key_signing_key"
    signing = (
        resource(key, "key", hosted_zone_id=CHILD_ID, name="key", key_management_service_arn="arn"),
        resource("aws_route53_hosted_zone_dnssec", "on", hosted_zone_id=Raw(f"{key}.key.hosted_zone_id")),
        record("ds", "DS", Raw(f"{key}.key.ds_record"), name="c", ttl=HOUR),
    )

    def is_signed():
        status = aws.route53.get_dnssec(HostedZoneId=aws.zone_id(f"c.{SECRET}"))
        return status["Status"]["ServeSignature"] == "SIGNING" and bool(status["KeySigningKeys"])

    estate.apply(*child, *signing)
    estate.apply(*child, code=2)
    assert is_signed() and not estate.values("c", "DS")
    clock.advance(HOUR + 1)
    estate.apply(*child)
    assert not is_signed()


def test_a_zone_that_is_draining_makes_way_for_one_that_needs_its_servers(estate, aws):
    def blocks(servers):
        return (
            resource("aws_route53_delegation_set", "set"),
            zone("child", f"c.{SECRET}", delegation_set_id=servers),
            record("ns", "NS", name="c", ttl=60, records=Raw("aws_route53_zone.child.name_servers")),
            record("a", "A", ONE, zone_id=CHILD_ID),
        )

    shared = Raw("aws_route53_delegation_set.set.id")
    estate.apply(*blocks(shared))
    estate.apply(*blocks(None), code=2)
    assert "zone-outage" in rules(estate.apply(*blocks(shared), code=2)[0])
    assert aws.resolve(f"a.c.{SECRET}") == [ONE]


def test_a_target_that_is_draining_makes_way_for_one_that_needs_its_name(estate):
    def blocks(name):
        balancer = resource("aws_lb", "web", name=name, lifecycle=Block(create_before_destroy=True))
        return balancer, record("www", "CNAME", Raw("aws_lb.web.dns_name"), ttl=HOUR)

    estate.apply(*blocks("blue"))
    estate.apply(*blocks("green"), code=2)
    assert "cached-target" in rules(estate.apply(*blocks("blue"), code=2)[0])
    assert estate.values("www", "CNAME")[0].startswith("blue-")


def test_a_write_that_hides_a_cached_host_is_warned_of(estate):
    estate.apply(record("old", "A", ONE), record("www", "CNAME", f"old.{SECRET}", ttl=1))
    planned = estate.plan(record("cut", "NS", "ns.example.net", name="old"), record("www", "CNAME", "a.test"))
    assert "cached-target" not in rules(planned)  # the new servers may answer for it

    child = zone("child", f"old.{SECRET}")
    cut = record("cut", "NS", name="old", ttl=300, records=Raw("aws_route53_zone.child.name_servers"))
    assert "cached-target" in rules(estate.plan(child, cut, record("www", "CNAME", "a.test")))


def test_a_failure_ends_the_wait_and_keeps_its_time(estate, project):
    project.env["CLOCK"] = None  # or the hour could pass before the failure comes
    estate.apply(*slow("blue"))
    failing = FAILING.replace("{\n", f"{{\n depends_on = [{WWW}]\n", 1)
    _, applied = estate.apply(*slow("green"), failing, flags=["-drain=2h"], code=1)
    assert "keeps aws_eip.blue" in applied
    estate.apply(*slow("green"), code=2)
    assert len(estate.addresses()) == 2


def deferred():
    keys = Raw("toset([terraform_data.key.output])")
    return resource("terraform_data", "key", input="a"), record("late", "A", ONE, for_each=keys)


def test_a_further_round_does_not_wait_behind_a_drain(estate):
    estate.apply(address("blue"), on_address("blue"))
    estate.write(address("green"), on_address("green"), *deferred())
    applied = estate.run(*AUTO)
    assert applied.index('late["a"]: Creation complete') < applied.index("aws_eip.blue: Destroying")
    assert estate.addresses() == estate.values("www")


def publish(project, ip):
    outputs = {"ip": {"value": ip, "type": "string"}}
    state = {"version": 4, "serial": 1, "lineage": "x", "outputs": outputs, "resources": []}
    project.write("hosts", json.dumps(state))


def test_a_delete_that_is_left_stops_no_round_and_no_check(estate, project):
    publish(project, ONE)
    check = f'check "ip" {{\n{HOSTS}assert {{\ncondition = {HOST} == ""\nerror_message = "Set."\n}}\n}}\n'
    estate.apply(*slow("blue"))
    estate.write(*slow("green"), *deferred(), check)
    applied = estate.run(*AUTO, code=2)
    assert applied.count("Deletes wait for caches") == 1 and "keeps aws_eip.blue. Apply" in applied
    assert estate.values("late") and len(estate.addresses()) == 2
    assert "hosts: Read complete" in estate.apply(*slow("green"), *deferred(), check)[1]


def test_the_switch_of_an_undo_is_drained_by_the_next_apply(estate):
    estate.apply(address("green"), *slow("blue"))
    estate.apply(address("blue"), *slow("green"))
    estate.run("undo", "-auto-approve")
    assert "keeps aws_eip.green" in estate.apply(*slow("blue"), code=2)[1]


@pytest.mark.parametrize("is_renamed", [False, True])
def test_an_undo_leaves_the_host_that_it_switches_away_from(estate, clock, is_renamed):
    def blocks(name):
        host = record("host" if is_renamed else name, "A", ONE, name=name)
        return host, record("www", "CNAME", f"{name}.{SECRET}")

    estate.apply(*blocks("old"))
    estate.apply(*blocks("new"))
    began = clock.now()
    undone = estate.run("undo", "-auto-approve", code=2)
    assert "undo-draining" in rules(undone) and clock.now() - began < 300
    assert estate.values("www", "CNAME") == [f"old.{SECRET}"] and estate.values("old") == estate.values("new")

    assert "Waiting until" in estate.apply(*blocks("old"))[1]
    assert (estate.values("old"), estate.values("new")) == ([ONE], None)


def test_an_undo_can_be_told_not_to_drain(estate):
    estate.apply(record("www", "CNAME", "example.net"))
    estate.apply(record("new", "A", ONE), record("www", "CNAME", f"new.{SECRET}"))
    run = re.search(r'"trueup undo (\S+)"', estate.run("undo", "-auto-approve", code=2))[1]
    estate.run("undo", "-auto-approve", run, code=2)
    estate.run("undo", "-auto-approve", "-drain=off", run)
    assert not estate.values("new")


def test_a_watch_never_waits_and_leaves_its_times(estate, project, clock):
    blocks = HOSTS, record("www", "A", Raw(HOST), ttl=HOUR)
    estate.apply(address("blue"))
    publish(project, *estate.addresses())
    estate.apply(*blocks, address("blue"))
    publish(project, ONE)
    began = clock.now()
    estate.run("watch", "-passes=1", "-auto-approve")
    assert estate.values("www") == [ONE] and clock.now() - began < 300
    assert "keeps aws_eip.blue" in estate.apply(*blocks, code=2)[1]


def test_a_signed_zone_that_was_left_to_drain_has_no_unseen_ds(estate):
    key = "aws_route53_key_signing_key"
    estate.apply(
        zone("child", f"c.{SECRET}"),
        record("ns", "NS", name="c", ttl=60, records=Raw("aws_route53_zone.child.name_servers")),
        record("inside", "A", ONE, name="www", zone_id=CHILD_ID),
        resource(key, "key", hosted_zone_id=CHILD_ID, name="key", key_management_service_arn="arn"),
        resource("aws_route53_hosted_zone_dnssec", "on", hosted_zone_id=Raw(f"{key}.key.hosted_zone_id")),
    )
    merged = record("merged", "A", ONE, name="www.c")
    estate.apply(merged, code=2)
    planned = estate.plan(merged)
    assert "aws_route53_hosted_zone_dnssec.on" in planned and "unseen-ds" not in rules(planned)
