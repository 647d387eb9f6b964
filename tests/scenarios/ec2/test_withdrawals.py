"""No record stays on an address that the run gave up, and a run that leaves something wrong says so.

The real AWS provider is slow, so each test holds several independent cases.
"""

import pytest

from tests.support.hosts import RESIZED, Site, host, instance, power, record
from tests.support.route53 import Raw, resource, weighted
from tests.support.route53 import record as routed

pytestmark = pytest.mark.real

FAILING = """resource "terraform_data" "failing" {
  provisioner "local-exec" { command = "false" }
}
"""


def apply(project, *flags, code, step=1):
    result = project.run("apply", "-auto-approve", f"-var=step={step}", *flags)
    assert result.code == code, result.output
    return result.text


def elastic(name, more=""):
    return f'resource "aws_eip" "{name}" {{\n{more}\n}}\n' + record(name, "A", f"[aws_eip.{name}.public_ip]")


def test_a_stop_withdraws_first_and_a_hold_keeps_only_the_absent_value(project, aws):
    weight = weighted("one", Raw("var.step == 0 ? 90 : 0"))
    texts = '["v=spf1 ip4:${aws_instance.%s.public_ip} -all", "step ${var.step}"]'
    site = Site(
        project,
        aws,
        host("parked"),
        power("parked", "running", "stopped"),
        record("parked-text", "TXT", texts % "parked"),
        routed("any", "*", "A", "192.0.2.1"),
        routed("kept", "kept", "A", Raw("aws_instance.parked.public_ip")).removesuffix("}\n")
        + "lifecycle { prevent_destroy = true }\n}\n",
        record("pool", "A", '[aws_instance.parked.public_ip, "192.0.2.2"]'),
        host("fixed"),
        power("fixed", "running", "stopped"),
        'resource "aws_eip" "fixed" { instance = aws_instance.fixed.id }',
        instance("other"),
        routed("member", "member", "A", Raw("aws_instance.other.public_ip"), **weight),
        record("other-text", "TXT", texts % "other"),
    )
    project.apply(check=False)
    parked, fixed, other = (aws.public_ip(site.id(name)) for name in ("parked", "fixed", "other"))
    site.stop("other")
    aws.log.clear()

    said = apply(project, code=2)
    assert "could not be changed or withdrawn: aws_route53_record.kept." in said
    assert "*.example.com A answers for parked.example.com" in said
    assert "Rule: record-withdrawn" in said and "Rule: record-held" in said
    assert [site.published(name) for name in ("parked", "kept", "fixed")] == [None, [parked], [fixed]]
    assert site.published("parked-text", "TXT") == ['"step 1"']
    assert site.published("other-text", "TXT") == ['"step 1"', f'"v=spf1 ip4:{other} -all"']
    assert [(sent.routing, sent.values) for sent in site.sent if sent.name.startswith("member")] == [
        ("0", (other,))
    ]
    stop = next(
        r for r in aws.log.writes if site.id("parked") in r.body.decode() and r.operation == "StopInstances"
    )
    earlier = b"".join(request.body for request in aws.log.writes[: aws.log.writes.index(stop)])
    assert b"parked.example.com" in earlier and b"pool.example.com" in earlier
    assert site.published("pool") == ["192.0.2.2"]
    assert project.plan(step=1).is_empty


def test_a_failed_apply_puts_right_or_names_its_records(project, aws):
    gated = record("gated", "A", "[aws_instance.a.public_ip]").removesuffix("}\n")
    moving = elastic("moving", "instance = var.step == 0 ? aws_instance.a.id : aws_instance.b.id")
    blocks = [
        *map(instance, "ab"),
        elastic("replaced"),
        moving,
        record("inner", "A", "[aws_eip.moving.private_ip]"),
    ]
    site = Site(project, aws, *blocks, gated + "depends_on = [aws_eip.moving]\n}\n")
    project.apply(check=False)

    site.write(*blocks, FAILING, gated + "depends_on = [terraform_data.failing]\n}\n")
    aws.deny("AllocateAddress")
    said = apply(project, "-replace=aws_eip.replaced", code=1)
    assert site.published("replaced") is None, said
    assert site.published("gated") == [aws.public_ip(site.id("a"))]
    assert "moved or gave up: aws_route53_record.inner." in said

    aws.clear_faults()
    reader = resource(
        "aws_ssm_parameter", "ip", name="ip", type="String", value=Raw("aws_eip.moving.private_ip")
    )
    site.write(*blocks, reader)
    apply(project, code=0)
    assert site.published("replaced")
    assert site.published("inner") == [site.stored("b")["private_ip"]]
    assert "aws_ssm_parameter.ip" in apply(project, code=2, step=0).partition("Work is left over")[2]


def test_a_watch_finishes_after_a_failed_write_and_a_refused_withdrawal_stops_nothing(project, aws):
    site = Site(
        project, aws, host("resized", type=RESIZED), host("parked"), power("parked", "running", "stopped")
    )
    project.apply(check=False)
    aws.deny("ChangeResourceRecordSets")
    said = apply(project, code=1)
    assert aws.instance(site.id("parked"))["State"]["Name"] == "stopped"
    assert "could not be changed or withdrawn: aws_route53_record.parked" in said
    assert "aws_route53_record.resized" in said.partition("Records are left out of date")[2]

    aws.clear_faults()
    watched = project.run("watch", "-passes=1", "-auto-approve", "-var=step=1")
    assert site.address("resized"), watched.output


def test_records_return_if_the_stop_that_they_went_ahead_of_fails(project, aws):
    pool = record("pool", "A", '[aws_instance.web.public_ip, "192.0.2.2"]')
    site = Site(project, aws, host("web"), power("web", "running", "stopped"), pool)
    project.apply(check=False)
    before = aws.records("example.com")
    aws.deny("StopInstances")
    assert "Records are put right" in apply(project, code=1)
    assert aws.records("example.com") == before and site.address("web")


def test_the_old_target_stays_while_its_record_is_held(project, aws):
    green = instance("green"), power("green", "stopped")
    site = Site(project, aws, elastic("www"))
    project.apply(check=False)
    old = site.published("www")

    site.write(*green, record("www", "A", "[aws_instance.green.public_ip]"))
    said = apply(project, code=2, step=0)
    assert "still in use: aws_eip.www." in said
    assert site.published("www") == old
    assert [address["PublicIp"] for address in aws.client("ec2").describe_addresses()["Addresses"]] == old
