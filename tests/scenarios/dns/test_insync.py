"""A step waits for an earlier one's INSYNC only where someone could tell."""

import pytest

from tests.support.insync import SUB_ZONE, Publisher
from tests.support.route53 import Block, Raw, apply, record, resource, weighted, write

ONE = "192.0.2.1"


def assert_waits(project, aws, expected, *command):
    """For each wait for INSYNC, the first labels of the names that it published."""
    aws.log.clear()
    publisher = Publisher(aws, expected)
    result = project.run(*command or ["apply", "-auto-approve"])
    assert (result.code, publisher.pending, aws.log.refused) == (0, 0, []), result.output
    assert publisher.labels == expected


def cname(label, target):
    return record(label, label, "CNAME", Raw(f"aws_route53_record.{target}.fqdn"))


def located(set_id, **place):
    return {"set_identifier": set_id, "geolocation_routing_policy": Block(place)}


def test_a_sub_zone_comes_in_two_waits_and_goes_in_two(project, aws):
    parent = aws.create_zone("example.com")
    project.write("main.tf", SUB_ZONE)
    assert project.run("plan", "-out=saved").code == 0
    assert_waits(project, aws, [{"lb", "shop", "www"}, {"shop"}], "apply", "saved")
    assert [batch.zone_id == parent for batch in aws.log.batches] == [False, False, False, True]
    assert aws.resolve("www.shop.example.com") == [ONE] and project.plan().is_empty

    assert_waits(project, aws, [{"lb", "shop", "www"}, set()], "destroy", "-auto-approve")
    assert len(aws.zones()) == 1


def test_a_switch_waits_for_all_of_the_new_path_and_the_old_path_for_the_switch(project, aws):
    def site(colour):
        host = record(f"{colour}_host", f"{colour}_host", "A", ONE)
        return host, cname(colour, f"{colour}_host"), cname("www", colour)

    apply(project, aws, *site("blue"))
    write(project, *site("green"))
    assert_waits(project, aws, [{"green", "green_host"}, {"www"}, {"blue", "blue_host"}])


def test_a_name_that_a_wildcard_answers_waits_for_its_target(project, aws):
    wildcard = record("any", "*.app", "A", ONE)
    apply(project, aws, wildcard)
    www = record("www", "www.app", "CNAME", Raw("aws_route53_record.host.fqdn"))
    write(project, wildcard, record("host", "host", "A", ONE), www)
    assert_waits(project, aws, [{"host"}, {"www"}])


HOOK = 'provisioner "local-exec" { command = "true" }\n}\n'
HOST = record("host", "host", "A", ONE)


@pytest.mark.parametrize(
    "blocks",
    [
        [HOST.removesuffix("}\n") + HOOK, cname("www", "host")],
        [HOST, cname("www", "host").removesuffix("}\n") + HOOK],
        [
            HOST,
            resource("terraform_data", "between", input=Raw("aws_route53_record.host.fqdn")),
            record("www", "www", "CNAME", "example.net", depends_on=Raw("[terraform_data.between]")),
        ],
    ],
    ids=["earlier provisioner", "later provisioner", "other provider"],
)
def test_what_is_not_route_53_waits_for_insync(project, aws, blocks):
    apply(project, aws)
    write(project, *blocks)
    assert_waits(project, aws, [{"host"}, {"www"}])


def test_a_failed_wait_loses_nothing_that_went_ahead_and_holds_the_delegation_back(project, aws):
    aws.create_zone("example.com")
    project.write("main.tf", SUB_ZONE)
    fault = aws.fault("GetChange", "AccessDenied", times=None)
    assert project.run("apply", "-auto-approve").code == 1
    assert aws.records("example.com", apex=False) == {}
    fault.times = fault.fired
    assert "1 added, 0 changed, 0 destroyed" in project.apply().text
    assert aws.resolve("www.shop.example.com") == [ONE]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (weighted("old"), weighted("new")),
        (located("old", country="*"), located("new", continent="EU")),
    ],
    ids=["weight", "place"],
)
def test_a_set_that_joins_a_live_group_waits_for_its_target(project, aws, old, new):
    staying = record("old", "www", "CNAME", "example.net", **old)
    apply(project, aws, staying)
    joining = record("new", "www", "CNAME", Raw("sensitive(aws_route53_record.host.fqdn)"), **new)
    write(project, staying, HOST, joining)
    assert_waits(project, aws, [{"host"}, {"www"}])

    write(project, staying)
    assert_waits(project, aws, [{"www"}, {"host"}])


def test_a_record_that_gives_way_to_a_wildcard_goes_before_its_target(project, aws):
    wildcard = record("any", "*", "CNAME", "example.net")
    apply(project, aws, wildcard, HOST, cname("www", "host"))
    write(project, wildcard)
    assert_waits(project, aws, [{"www"}, {"host"}])


def test_a_destroy_whose_wait_fails_keeps_the_zone_and_can_be_run_again(project, aws):
    aws.create_zone("example.com")
    project.write("main.tf", SUB_ZONE)
    project.apply()
    fault = aws.fault("GetChange", "AccessDenied", times=None)
    assert project.run("destroy", "-auto-approve").code == 1
    assert "shop.example.com" in aws.zones()
    fault.times = fault.fired
    assert project.run("destroy", "-auto-approve").code == 0
    assert (aws.zones(), project.state()["resources"]) == (["example.com"], [])
