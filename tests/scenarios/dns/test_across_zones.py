"""A name answers throughout when it moves between zones, and no pointer outlives its target."""

import pytest

from tests.support.resolver import World, watching
from tests.support.route53 import Block, Raw, alias, apply, record, resource, sent, write

FIRST = Block(create_before_destroy=True)
SET = resource("aws_route53_delegation_set", "set")
SET_ID, CHILD_ID = Raw("aws_route53_delegation_set.set.id"), Raw("aws_route53_zone.child.zone_id")
SERVERS = Raw("aws_route53_zone.child.name_servers")
NAME, ADDRESS = "a.c.example.com", "192.0.2.1"
IN_PARENT, IN_CHILD = record("a", NAME, "A", ADDRESS), record("a", NAME, "A", ADDRESS, zone_id=CHILD_ID)


def child(name="c", label="ns", ttl=3600, **arguments):
    zone = resource("aws_route53_zone", "child", name=f"{name}.example.com", **arguments)
    return zone + record(label, name, "NS", ttl=ttl, records=SERVERS)


def watched(project, aws, *blocks, flags=()):
    """The text of the apply, and what the name resolved to after each write."""
    with watching(aws) as moments:
        text = apply(project, aws, *blocks, flags=flags).text
    assert not any(world.dangling() for world in moments)
    return text, [world.resolve(NAME) for world in moments]


def fails(project, aws, *blocks):
    write(project, *blocks)
    assert project.run("apply", "-auto-approve").code == 1
    aws.clear_faults()


def test_a_renamed_zone_loses_its_delegation_first(project, aws):
    apply(project, aws, child("c"))
    aws.deny("CreateHostedZone")
    fails(project, aws, child("d"))
    assert (aws.zones(), aws.records("example.com", apex=False)) == (["example.com"], {})
    watched(project, aws, child("d"))
    assert list(aws.records("example.com", apex=False)) == [("d.example.com", "NS")]


def test_a_renamed_record_goes_before_its_host(project, aws):
    def blocks(name):
        host = resource("terraform_data", "host", input=ADDRESS, triggers_replace=name).removesuffix("}\n")
        host += 'provisioner "local-exec" { command = "test ${self.triggers_replace} = old" }\n}\n'
        return host, record("www", name, "A", Raw("terraform_data.host.output"))

    apply(project, aws, *blocks("old"))
    fails(project, aws, *blocks("new"))
    assert aws.records("example.com", apex=False) == {}


def test_a_replaced_zone_is_filled_then_delegated_then_emptied(project, aws):
    apex = record("apex", "", "A", zone_id=CHILD_ID, alias=alias(NAME, CHILD_ID))
    apply(project, aws, child(lifecycle=FIRST), IN_CHILD, apex)
    old = aws.zone_id("c.example.com")
    text, answers = watched(
        project, aws, SET, child(lifecycle=FIRST, delegation_set_id=SET_ID), IN_CHILD, apex
    )
    assert len(answers) >= 6 and all(answer == [ADDRESS] for answer in answers)
    assert aws.zone_id("c.example.com") != old
    assert "For up to 172800 seconds (48 hours) after the delegation changes" in text


def test_caches_are_reckoned_from_the_longer_of_the_two_ns_records(project, aws):
    apply(project, aws, child(lifecycle=FIRST, ttl=900))
    aws.put("c.example.com", "c.example.com", "NS", *aws.name_servers("c.example.com"), ttl=60)
    assert "For up to 900 seconds after" in project.plan("-replace=aws_route53_zone.child").text


@pytest.mark.parametrize("batch", range(3))
def test_a_replacement_that_fails_at_any_batch_is_finished_in_order(project, aws, batch):
    apply(project, aws, child(lifecycle=FIRST), IN_CHILD)
    blocks = SET, child(lifecycle=FIRST, delegation_set_id=SET_ID), IN_CHILD
    aws.fault("ChangeResourceRecordSets", "AccessDenied", times=None, skip=batch)
    fails(project, aws, *blocks)
    assert World(aws).resolve(NAME) == [ADDRESS]
    assert all(answer == [ADDRESS] for answer in watched(project, aws, *blocks)[1])
    assert aws.zones() == ["c.example.com", "example.com"]


@pytest.mark.parametrize("label", ["ns", "renamed"])
def test_a_replaced_zone_is_created_first_unasked(project, aws, label):
    apex = record("apex", "", "A", zone_id=CHILD_ID, alias=alias(NAME, CHILD_ID))
    apply(project, aws, child(), IN_CHILD, apex)
    flags = ["-replace=aws_route53_zone.child"]
    text, answers = watched(project, aws, child(label=label), IN_CHILD, apex, flags=flags)
    assert "will go unanswered" not in text and all(answer == [ADDRESS] for answer in answers)


def test_a_delegation_to_a_delegation_set_is_out_while_the_zone_is(project, aws):
    blocks = (
        SET,
        child(delegation_set_id=SET_ID).replace(SERVERS, "aws_route53_delegation_set.set.name_servers"),
    )
    apply(project, aws, *blocks, IN_CHILD)
    text, answers = watched(project, aws, *blocks, IN_CHILD, flags=["-replace=aws_route53_zone.child"])
    assert "The zone's names will go unanswered" in text and [] in answers and answers[-1] == [ADDRESS]


def test_a_sub_zone_is_split_off_and_folded_back(project, aws):
    apply(project, aws, IN_PARENT)
    text, answers = watched(project, aws, child(), IN_CHILD)
    assert sent(aws) == [["CREATE a.c A"], ["CREATE c NS"], ["DELETE a.c A"]]
    assert answers == [[ADDRESS]] * 4 and "Warning" not in text

    text, answers = watched(project, aws, IN_PARENT)
    assert sent(aws) == [["CREATE a.c A"], ["DELETE c NS"], ["DELETE a.c A"]]
    assert answers == [[ADDRESS]] * 4 and "may still ask the old servers of c.example.com" in text


def test_a_split_waits_for_the_child_of_another_provider_configuration(project, aws):
    other = {"provider": Raw("aws.other")}
    apply(project, aws, IN_PARENT)
    moved = record("moved", NAME, "A", ADDRESS, zone_id=CHILD_ID, **other)
    watched(project, aws, 'provider "aws" { alias = "other" }\n', child(**other), moved)
    assert sent(aws) == [["CREATE a.c A"], ["CREATE c NS"], ["DELETE a.c A"]]


@pytest.mark.parametrize("name", [NAME, "*.example.com"])
def test_a_split_keeps_a_name_that_no_resource_answered_for(project, aws, name):
    apply(project, aws)
    aws.put("example.com", name, "A", ADDRESS)
    gate = resource("terraform_data", "gate", input=CHILD_ID)
    slow = record("a", NAME, "A", ADDRESS, zone_id=CHILD_ID, depends_on=[Raw("terraform_data.gate")])
    watched(project, aws, child(), gate, slow)
    assert sent(aws) == [["CREATE a.c A"], ["CREATE c NS"]]


def test_a_first_delegation_waits_for_no_record(project, aws):
    """The record may itself be waiting, unseen, for the delegation: a certificate's validation does."""
    gate = resource("terraform_data", "gate", input=CHILD_ID).removesuffix("}\n")
    gate += 'provisioner "local-exec" { command = "false" }\n}\n'
    slow = record("a", NAME, "A", ADDRESS, zone_id=CHILD_ID, depends_on=[Raw("terraform_data.gate")])
    fails(project, aws, child(), gate, slow)
    assert sent(aws) == [["CREATE c NS"]]


def test_a_registrar_is_a_delegation_too(project, aws):
    zone = resource("aws_route53_zone", "child", name="c.example.com", lifecycle=FIRST)
    blocks = zone, resource("terraform_data", "registrar", input=SERVERS), IN_CHILD
    apply(project, aws, *blocks)
    text = apply(project, aws, *blocks, flags=["-replace=aws_route53_zone.child"]).text
    steps = [
        "record.a: Creation complete",
        "registrar: Modifying",
        "registrar: Modifications",
        "record.a (dep",
    ]
    assert sorted(steps, key=text.rindex) == steps and "48 hours" in text


def test_a_delegation_that_stays_behind_is_named(project, aws):
    apply(project, aws, child())
    write(project, record("ns", "c", "NS", *aws.name_servers("c.example.com"), ttl=3600))
    result = project.run("plan")
    assert result.code == 1 and "aws_route53_record.ns would go on delegating c.example.com" in result.text
    assert "-rule=dangling-delegation=warning" in result.text
    assert "would go on delegating" in project.plan("-rule=dangling-delegation=warning").text


def test_a_change_of_ttl_or_of_servers_within_one_zone_orders_nothing(project, aws):
    apply(project, aws, child(), IN_CHILD)
    write(project, child(ttl=60))
    aws.fault(
        "ChangeResourceRecordSets", "AccessDenied", times=None, match=lambda request: b">NS<" in request.body
    )
    assert project.run("apply", "-auto-approve").code == 1
    assert aws.records("c.example.com", apex=False) == {}
