"""Records follow instances, with the real AWS provider.

It sleeps 10 to 60 seconds a step, so each test holds several independent hosts.
"""

import pytest

from tests.support import tools
from tests.support.hosts import RESIZED, Site, alias, host, instance, power, record, records

pytestmark = pytest.mark.real


@pytest.mark.parametrize("plugins", [tools.plugins, tools.old_plugins], ids=["aws-6.46", "aws-5.58"])
def test_records_follow_an_update_that_restarts_the_instance(project, aws, plugins):
    project.write(
        "host/main.tf",
        """
        variable "ami" {}
        variable "type" {}
        resource "aws_instance" "inner" {
          ami           = var.ami
          instance_type = var.type
        }
        output "id" { value = aws_instance.inner.id }
        output "public_ip" { value = aws_instance.inner.public_ip }
        output "public_dns" { value = aws_instance.inner.public_dns }
        """,
    )
    site = Site(
        project,
        aws,
        host("resized", type=RESIZED),
        host("scripted", 'user_data = "#!/bin/sh\\necho ${var.step}"'),
        host("asleep", type=RESIZED),
        host("tagged", "tags = { Step = var.step }"),
        'data "aws_instance" "looked_up" { instance_id = aws_instance.resized.id }',
        records("looked-up", "data.aws_instance.looked_up"),
        f'module "host" {{\n source = "./host"\n ami = data.aws_ami.linux.id\n type = {RESIZED}\n}}',
        records("inner", "module.host"),
        'output "ip" { value = aws_instance.resized.public_ip }',
        plugins=plugins(),
    )
    moving = ("resized", "scripted", "asleep", "inner")
    site.apply(0)
    before = {name: site.address(name) for name in moving}
    site.stop("asleep")

    said = site.apply(1, saved=True)
    assert all(site.address(name) != before[name] for name in moving)
    assert site.address("looked-up", "resized") == project.output("ip")
    assert not [sent for sent in site.sent if sent.name.startswith("tagged")]
    assert "aws_instance.resized is stopped and started" in said
    assert "aws_instance.asleep is started by its update" in said


def test_records_follow_aws_ec2_instance_state(project, aws):
    site = Site(
        project,
        aws,
        host("night"),
        power("night", "stopped", "running", "stopped"),
        host("day"),
        power("day", "running", "stopped", "running"),
        'data "aws_instance" "day" { instance_id = aws_instance.day.id }',
        records("looked-up", "data.aws_instance.day"),
        record("pool", "A", "[aws_instance.day.public_ip, aws_instance.night.public_ip]"),
        alias("late", "aws_route53_record.night.fqdn", "aws_route53_zone.main.zone_id"),
        'output "day" { value = aws_instance.day.instance_state }',
        'output "name" { value = aws_route53_record.night.fqdn }',
    )
    site.apply(0)
    assert (site.published("night"), site.published("late")) == (None, None)
    assert project.output("name") == "night.example.com"
    first = site.address("day")
    assert site.published("pool") == [first]

    said = site.apply(1, saved=True)
    assert site.published("pool") == aws.resolve("late.example.com") == [site.address("night")]
    assert site.published("day") == site.published("looked-up") is None
    assert project.output("day") == "stopped"
    assert "aws_instance.day is stopped" in said

    site.apply(2)
    assert site.address("day") == site.address("looked-up", "day") != first
    assert site.published("pool") == [site.address("day")]
    assert site.published("night") is None


@pytest.mark.thorough
def test_a_resize_starts_an_instance_that_is_to_end_up_stopped(project, aws):
    site = Site(
        project,
        aws,
        host("parked", type=RESIZED),
        power("parked", "stopped", "stopped"),
        host("retired", type=RESIZED),
        power("retired", "running", "stopped"),
        host("woken", type=RESIZED),
        power("woken", "stopped", "running"),
    )
    site.apply(0)
    assert site.address("retired")

    assert "A stopped instance runs briefly" in site.apply(1, "-on-empty=remove", saved=True)
    assert aws.instance(site.id("parked"))["State"]["Name"] == "stopped"
    assert (site.published("parked"), site.published("retired")) == (None, None)
    assert site.address("woken")


def test_records_follow_elastic_ips_as_they_are_attached_moved_and_removed(project, aws):
    site = Site(
        project,
        aws,
        *map(host, "abcd"),
        """
        resource "aws_eip" "direct" {
          count    = contains([1, 2], var.step) ? 1 : 0
          instance = var.step == 1 ? aws_instance.a.id : aws_instance.b.id
        }
        resource "aws_eip" "spare" {}
        resource "aws_eip_association" "spare" {
          count         = contains([1, 2], var.step) ? 1 : 0
          allocation_id = aws_eip.spare.id
          instance_id   = var.step == 1 ? aws_instance.c.id : aws_instance.d.id
        }
        """,
    )

    def on_elastic_ips():
        elastic = {found["PublicIp"] for found in aws.client("ec2").describe_addresses()["Addresses"]}
        return [name for name in "abcd" if site.address(name) in elastic]

    for step, expected in enumerate([[], ["a", "c"], ["b", "d"], []]):
        site.apply(step, saved=step > 0)
        assert on_elastic_ips() == expected


def test_an_instance_that_was_stopped_by_hand(project, aws):
    blocks = [
        *map(host, ("web", "two", "three")),
        instance("private", public=False),
        record(
            "pool", "A", "[for i in [aws_instance.web, aws_instance.two, aws_instance.three] : i.public_ip]"
        ),
        record("spf", "TXT", '["v=spf1 ip4:${aws_instance.web.public_ip} -all"]'),
        record("fallback", "A", '[coalesce(aws_instance.web.public_ip, "192.0.2.1")]'),
        record("other", "TXT", '["step ${var.step}"]'),
    ]
    site = Site(project, aws, *blocks)
    site.apply(0)
    old, id = site.address("web"), site.id("web")
    site.stop("web")

    refused = project.run("plan", "-on-empty=error")
    assert refused.code == 1
    assert "aws_instance.web is stopped" in refused.text

    said = site.apply(1, "-replace=aws_route53_record.web")
    assert "Warning" in said
    assert "aws_instance.web is stopped" in said
    assert site.id("web") == id
    assert site.published("web") == [old]
    assert site.published("spf", "TXT") == [f'"v=spf1 ip4:{old} -all"']
    assert site.published("pool") == sorted([site.address("two"), site.address("three")])
    assert site.published("fallback") == ["192.0.2.1"]
    assert site.published("other", "TXT") == ['"step 1"']
    assert not list(project.dir.glob(".*.lock.info"))

    site.apply(1, "-on-empty=remove")
    assert (site.published("web"), site.published("spf", "TXT")) == (None, None)

    aws.client("ec2").start_instances(InstanceIds=[id])
    site.apply(1)
    assert old != site.address("web")
    assert site.address("web") in site.published("pool")
    assert site.published("spf", "TXT") == [f'"v=spf1 ip4:{site.address("web")} -all"']

    site.write(*blocks, record("private", "A", "[aws_instance.private.public_ip]"))
    refused = project.run("plan")
    assert refused.code == 1
    assert "aws_instance.private is running with no public address" in refused.text


@pytest.mark.thorough
def test_growing_count_leaves_the_first_host_alone(project, aws):
    site = Site(
        project,
        aws,
        instance("x", "count = var.step + 1"),
        """
        resource "aws_route53_zone" "reverse" { name = "0.10.in-addr.arpa" }
        resource "aws_route53_record" "a" {
          count   = var.step + 1
          zone_id = aws_route53_zone.main.zone_id
          name    = "x${count.index}"
          type    = "A"
          ttl     = 60
          records = ["${element(aws_instance.x.*.private_ip, count.index)}"]
        }
        resource "aws_route53_record" "ptr" {
          count   = var.step + 1
          zone_id = aws_route53_zone.reverse.zone_id
          name    = "${element(split(".", element(aws_instance.x.*.private_ip, count.index)), 3)}.1"
          type    = "PTR"
          ttl     = 60
          records = ["x${count.index}.example.com"]
        }
        output "ips" { value = aws_instance.x.*.private_ip }
        """,
    )
    site.apply(0)
    assert "3 to add, 0 to change, 0 to destroy" in site.apply(1, saved=True)
    changes = [(action, r.type, *r.values) for batch in aws.log.batches for action, r in batch.changes]
    assert sorted(changes) == [("CREATE", "A", project.output("ips")[1]), ("CREATE", "PTR", "x1.example.com")]


@pytest.mark.thorough
def test_elastic_ips_in_harder_places(project, aws):
    project.write(
        "host/main.tf",
        """
        variable "ami" {}
        resource "aws_instance" "inner" {
          ami           = var.ami
          instance_type = "t3.nano"
        }
        output "id" { value = aws_instance.inner.id }
        output "public_ip" { value = aws_instance.inner.public_ip }
        output "public_dns" { value = aws_instance.inner.public_dns }
        """,
    )
    always = [
        instance("private", "lifecycle { ignore_changes = [associate_public_ip_address] }", public=False),
        host("rebuilt", "user_data = var.step\nuser_data_replace_on_change = true"),
        host("resized", type=RESIZED),
        instance("fleet", "count = var.step + 1"),
        records("inner", "module.host"),
        records("fleet0", "aws_instance.fleet[0]"),
        """
        module "host" {
          source = "./host"
          ami    = data.aws_ami.linux.id
        }
        resource "aws_eip" "rebuilt" { instance = aws_instance.rebuilt.id }
        resource "aws_eip" "resized" { instance = aws_instance.resized.id }
        resource "aws_eip" "fleet" {
          count    = var.step + 1
          instance = aws_instance.fleet[count.index].id
        }
        output "inner" { value = module.host.public_ip }
        """,
    ]
    site = Site(project, aws, *always)
    site.apply(0)
    kept = site.address("rebuilt"), site.address("resized"), site.address("fleet0", "fleet")
    id = site.id("rebuilt")

    site.write(
        *always,
        records("private", "aws_instance.private"),
        records("fleet1", "aws_instance.fleet[1]"),
        'resource "aws_eip" "private" { instance = aws_instance.private.id }',
        'resource "aws_eip" "inner" { instance = module.host.id }',
    )
    said = site.apply(1, saved=True)
    assert "aws_route53_record.fleet0" not in said.partition("will perform")[2]
    assert site.id("rebuilt") != id
    assert (site.address("rebuilt"), site.address("resized"), site.address("fleet0", "fleet")) == kept
    assert {sent.name.split(".")[0].removesuffix("-dns") for sent in site.sent} == {
        "private",
        "inner",
        "fleet1",
    }
    elastic = {found["PublicIp"] for found in aws.client("ec2").describe_addresses()["Addresses"]}
    assert {
        *kept,
        site.address("private"),
        site.address("inner"),
        site.address("fleet1", "fleet", 1),
    } == elastic
    assert project.output("inner") == site.address("inner")

    project.destroy(step=1)
    assert (aws.zones(), project.state()["resources"]) == ([], [])


def test_a_reader_that_the_writer_waits_for_settles_afterwards(project, aws):
    site = Site(
        project,
        aws,
        host("web"),
        """
        resource "aws_eip" "web" {
          instance   = aws_instance.web.id
          depends_on = [aws_route53_record.web]
        }
        output "ip" { value = aws_instance.web.public_ip }
        """,
    )
    assert project.apply().text.count("Settling, round") == 1
    (elastic,) = aws.client("ec2").describe_addresses()["Addresses"]
    assert site.address("web") == project.output("ip") == elastic["PublicIp"]
    assert [sent.type for sent in site.sent] == ["A", "CNAME", "A"]
    assert "aws_eip" not in str([r["instances"] for r in project.state()["resources"]])
