"""`destroy = false`, protections and guardrails.

All run under S3 state, a saved plan, a second provider alias and a sensitive zone.
"""

import pytest

from tests.model.test_order_features import ONE, SECRET, TWO, Estate, on_address, record, rules, secret
from tests.support.route53 import Block, Raw, resource

KEPT = Block(destroy=False)
PUBLIC_IP = Raw("aws_instance.web.public_ip")


@pytest.fixture
def estate(project, aws, stand_in):
    return Estate(project, aws, stand_in)


def web(state):
    instance = resource("aws_instance", "web", ami="ami-1", instance_type="t3.nano")
    return instance + resource(
        "aws_ec2_instance_state", "web", instance_id=Raw("aws_instance.web.id"), state=state
    )


def test_a_record_is_forgotten_only_once_its_successor_exists(estate, aws):
    estate.apply(record("www", "A", ONE, name="old", lifecycle=KEPT))
    renamed = record("www", "A", ONE, name="new", lifecycle=KEPT)
    aws.deny("ChangeResourceRecordSets")
    estate.apply(renamed, code=1)
    assert '"old"' in estate.run("state", "show", "aws_route53_record.www").replace(SECRET, "")

    aws.clear_faults()
    estate.apply(renamed)
    estate.apply(renamed, flags=["-target=aws_route53_record.www", "-destroy"])
    assert estate.values("old") == estate.values("new") == [ONE]
    assert "aws_route53_record" not in estate.run("state", "list")


def test_a_forgotten_address_is_no_lost_target_when_the_run_fails(estate, aws):
    blocks = resource("aws_eip", "web", domain="vpc", lifecycle=KEPT), on_address("web")
    estate.apply(*blocks)
    [old] = estate.values("www")
    aws.deny("ChangeResourceRecordSets")
    planned, _ = estate.apply(*blocks, flags=["-replace=aws_eip.web"], code=1)
    assert not rules(planned) and estate.values("www") == [old] and len(estate.addresses()) == 2

    aws.clear_faults()
    estate.apply(*blocks)
    assert sorted([old, *estate.values("www")]) == estate.addresses()


def test_a_kept_record_is_neither_withdrawn_nor_forgotten_while_its_instance_is_stopped(estate):
    def www(name):
        return record("www", "A", PUBLIC_IP, name=name, lifecycle=KEPT)

    estate.apply(web("running"), www("old"))
    before = estate.values("old")
    estate.apply(web("stopped"), www("old"), code=2)
    planned, _ = estate.apply(web("stopped"), www("new"))
    assert "record-held" in rules(planned)
    assert (estate.values("old"), estate.values("new")) == (before, None)
    assert '"old"' in estate.run("state", "show", "aws_route53_record.www")

    estate.apply(web("running"), www("new"))
    assert estate.values("old") == before != estate.values("new") is not None


@pytest.mark.parametrize("rule", ["record-protected", "guardrail-refuses"])
def test_a_record_that_cannot_be_withdrawn_does_not_stop_the_run(estate, aws, rule):
    www = record("www", "A", PUBLIC_IP)
    estate.apply(web("running"), www, record("other", "A", ONE))
    before = estate.values("www")
    if rule == "record-protected":
        aws.protect(SECRET, f"www.{SECRET}", "A", "Ask the web team")
    else:
        target = {"DNSName": f"www.{SECRET}", "HostedZoneId": aws.zone_id(SECRET)}
        aws.put(SECRET, f"to.{SECRET}", "A", AliasTarget=target | {"EvaluateTargetHealth": False})
        aws.guard(SECRET, "ALIAS_TARGET_CHECK")
    planned, applied = estate.apply(web("stopped"), www, record("other", "A", TWO), code=2)
    assert rule in rules(planned) and "aws_route53_record.www" in applied
    assert (estate.values("www"), estate.values("other")) == (before, [TWO])


def test_protections_and_guardrails_quote_no_sensitive_name(estate, aws):
    def hidden(value):
        return record("www", "A", value, name=secret("hushed.sub"))

    estate.apply(hidden(ONE))
    aws.guard(SECRET, "NS_OCCLUSION_CHECK", "ACTIVE_RECORD_CHECK")
    cut = record("sub", "NS", "ns.example.net")
    assert "guardrail-refuses" in rules(estate.plan(hidden(ONE), cut, code=1))
    assert "guardrail-may-refuse" in rules(estate.plan())

    estate.plan(hidden(TWO))
    aws.protect(SECRET, f"hushed.sub.{SECRET}", "A", "Ask the web team")
    assert "record-protected" in rules(estate.run("apply", "saved", code=1))
    aws.fault("ListResourceRecordSetProtections", "AccessDenied")  # so that Route 53 refuses it
    assert "Ask the web team" in estate.run("apply", "saved", code=1)
    assert "record-protected" in rules(estate.plan(hidden(TWO), code=1))
    assert "zone-protected" in rules(estate.plan(hidden(ONE), flags=["-destroy"], code=1))
    assert "record-protected" in rules(estate.run("undo", "-auto-approve", code=1))
