"""Records follow instances, with the real AWS provider.

It sleeps 10 to 60 seconds a step, so each test holds several independent hosts.
"""

import pytest

from tests.support import tools

pytestmark = pytest.mark.real

NETWORK = """
provider "aws" { region = "us-east-1" }
variable "step" { default = 0 }

resource "aws_route53_zone" "main" { name = "example.com" }
resource "aws_vpc" "main" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true
}
resource "aws_subnet" "main" {
  vpc_id                  = aws_vpc.main.id
  cidr_block              = "10.0.1.0/24"
  availability_zone       = "us-east-1a"
}
resource "aws_security_group" "main" { vpc_id = aws_vpc.main.id }
resource "aws_key_pair" "main" {
  key_name   = "main"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
}
data "aws_ami" "linux" {
  most_recent = true
  owners      = ["amazon"]
}
"""
RESIZED = 'var.step == 0 ? "t3.nano" : "t3.micro"'


def instance(name, more="", type='"t3.nano"', public=True):
    return f"""
resource "aws_instance" "{name}" {{
  ami                         = data.aws_ami.linux.id
  instance_type               = {type}
  subnet_id                   = aws_subnet.main.id
  key_name                    = aws_key_pair.main.key_name
  vpc_security_group_ids      = [aws_security_group.main.id]
  associate_public_ip_address = {str(public).lower()}
  {more}
}}
"""


def record(name, type, values):
    return f"""
resource "aws_route53_record" "{name}" {{
  zone_id = aws_route53_zone.main.zone_id
  name    = "{name}"
  type    = "{type}"
  ttl     = 60
  records = {values}
}}
"""


def records(name, source):
    return record(name, "A", f"[{source}.public_ip]") + record(f"{name}-dns", "CNAME", f"[{source}.public_dns]")


def host(name, more="", **options):
    return instance(name, more, **options) + records(name, f"aws_instance.{name}")


class Site:
    def __init__(self, project, aws, *blocks, plugins=None):
        self.project, self.aws = project, aws
        self.write(*blocks)
        assert project.run("init", f"-plugin-dir={plugins or tools.plugins()}").code == 0

    def write(self, *blocks):
        self.project.write("main.tf", NETWORK + "".join(blocks))

    def id(self, name):
        (found,) = [r for r in self.project.state()["resources"] if (r["mode"], r["type"], r["name"]) == ("managed", "aws_instance", name)]
        return found["instances"][0]["attributes"]["id"]

    def live(self, name):
        found = self.aws.client("ec2").describe_instances(InstanceIds=[self.id(name)])
        return found["Reservations"][0]["Instances"][0]

    def stop(self, *names):
        self.aws.client("ec2").stop_instances(InstanceIds=[self.id(name) for name in names])

    def apply(self, step, *flags, saved=False):
        """One apply. A saved plan gets no further round, so there the effects alone must be right."""
        self.aws.log.clear()
        if saved:
            self.planned = self.project.plan("-out=saved", *flags, step=step)
            result = self.project.run("apply", "saved")
            assert result.code == 0, result.output
        else:
            result = self.project.apply(*flags, step=step)
        assert not self.aws.log.refused
        final = self.aws.records("example.com")
        for sent in self.sent:
            if sent.name.endswith("example.com.") and not sent.alias:
                assert sorted(sent.values) == self.published(sent.name, sent.type, final), "a stale value was sent"
        after = self.project.plan(*flags, step=step)
        assert after.is_empty, after.output
        return result

    @property
    def sent(self):
        return [r for batch in self.aws.log.batches for action, r in batch.changes if action != "DELETE"]

    def published(self, name, type="A", final=None):
        full = name.rstrip(".").removesuffix(".example.com") + ".example.com"
        found = final or self.aws.records("example.com")
        return next((values for key, values in found.items() if (key[0].rstrip("."), key[1]) == (full, type)), None)

    def address(self, name, instance=None):
        """The address that a host's records give, which must be its true one."""
        live = self.live(instance or name)
        assert self.published(name) == [live["PublicIpAddress"]]
        assert self.published(f"{name}-dns", "CNAME") == [live["PublicDnsName"]]
        return live["PublicIpAddress"]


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

    site.apply(1, saved=True)
    assert all(site.address(name) != before[name] for name in moving)
    assert site.address("looked-up", "resized") == project.output("ip")
    assert not [sent for sent in site.sent if sent.name.startswith("tagged")]
    assert "aws_instance.resized is stopped and started" in site.planned.output


def test_records_follow_aws_ec2_instance_state(project, aws):
    def power(name, states):
        return f"""
        resource "aws_ec2_instance_state" "{name}" {{
          instance_id = aws_instance.{name}.id
          state       = {states}[var.step]
        }}
        """

    site = Site(
        project,
        aws,
        host("night"),
        power("night", '["stopped", "running", "stopped"]'),
        host("day"),
        power("day", '["running", "stopped", "running"]'),
        'data "aws_instance" "day" { instance_id = aws_instance.day.id }',
        records("looked-up", "data.aws_instance.day"),
        'output "day" { value = aws_instance.day.instance_state }',
    )
    site.apply(0)
    assert site.published("night") is None
    first = site.address("day")

    result = site.apply(1, saved=True)
    held = site.address("night")
    assert (site.published("day"), site.published("looked-up")) == ([first], [first])
    assert project.output("day") == "stopped"
    assert "aws_instance.day is stopped" in result.output

    site.apply(2)
    assert site.address("day") == site.address("looked-up", "day") != first
    assert site.published("night") == [held]


def test_records_follow_elastic_ips_as_they_are_attached_moved_and_removed(project, aws):
    site = Site(
        project,
        aws,
        *map(host, ("a", "b", "c", "d", "born")),
        """
        resource "aws_eip" "born" { instance = aws_instance.born.id }
        resource "aws_eip" "direct" {
          count    = contains([1, 2], tonumber(var.step)) ? 1 : 0
          instance = tonumber(var.step) == 1 ? aws_instance.a.id : aws_instance.b.id
        }
        resource "aws_eip" "spare" {}
        resource "aws_eip_association" "spare" {
          count         = contains([1, 2], tonumber(var.step)) ? 1 : 0
          allocation_id = aws_eip.spare.id
          instance_id   = tonumber(var.step) == 1 ? aws_instance.c.id : aws_instance.d.id
        }
        """,
    )

    def on_elastic_ips():
        elastic = {found["PublicIp"] for found in aws.client("ec2").describe_addresses()["Addresses"]}
        return [name for name in ("a", "b", "c", "d", "born") if site.address(name) in elastic]

    for step, expected in enumerate([["born"], ["a", "c", "born"], ["b", "d", "born"], ["born"]]):
        site.apply(step, saved=True)
        assert on_elastic_ips() == expected


def test_an_instance_that_was_stopped_by_hand(project, aws):
    blocks = [
        *map(host, ("web", "two", "three")),
        instance("private", public=False),
        record("pool", "A", "[for i in [aws_instance.web, aws_instance.two, aws_instance.three] : i.public_ip]"),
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
    assert "aws_instance.web is stopped" in refused.output

    result = site.apply(1)
    assert "Warning" in result.output
    assert "aws_instance.web is stopped" in result.output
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

    site.write(*blocks, record("private", "A", "[aws_instance.private.public_ip]"))
    refused = project.run("plan")
    assert refused.code == 1
    assert "aws_instance.private is running with no public address" in " ".join(refused.output.split())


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
    site.apply(1, saved=True)
    assert "3 to add, 0 to change, 0 to destroy" in site.planned.output
    changes = [(action, r.type, *r.values) for batch in aws.log.batches for action, r in batch.changes]
    assert sorted(changes) == [("CREATE", "A", project.output("ips")[1]), ("CREATE", "PTR", "x1.example.com")]


def test_aliases_to_load_balancers_and_a_certificate(project, aws):
    def alias(name, target):
        return f"""
        resource "aws_route53_record" "{name}" {{
          zone_id = aws_route53_zone.main.zone_id
          name    = "{name}"
          type    = "A"
          alias {{
            name                   = {target}.dns_name
            zone_id                = {target}.zone_id
            evaluate_target_health = false
          }}
        }}
        """

    site = Site(
        project,
        aws,
        alias("classic", "aws_elb.classic"),
        alias("modern", "aws_lb.modern"),
        alias("found", "data.aws_lb.found"),
        """
        resource "aws_subnet" "second" {
          vpc_id            = aws_vpc.main.id
          cidr_block        = "10.0.2.0/24"
          availability_zone = "us-east-1b"
        }
        resource "aws_elb" "classic" {
          name    = "Classic-Front"
          subnets = [aws_subnet.main.id]
          listener {
            instance_port     = 80
            instance_protocol = "http"
            lb_port           = 80
            lb_protocol       = "http"
          }
        }
        resource "aws_lb" "modern" {
          name    = "Modern-Front"
          subnets = [aws_subnet.main.id, aws_subnet.second.id]
        }
        data "aws_lb" "found" { arn = aws_lb.modern.arn }
        output "target" { value = aws_lb.modern.dns_name }

        resource "aws_acm_certificate" "shop" {
          domain_name               = "shop.example.com"
          subject_alternative_names = ["cart.example.com"]
          validation_method         = "DNS"
        }
        resource "aws_route53_record" "proof" {
          for_each = { for o in aws_acm_certificate.shop.domain_validation_options : o.domain_name => o }
          zone_id  = aws_route53_zone.main.zone_id
          name     = each.value.resource_record_name
          type     = each.value.resource_record_type
          ttl      = 60
          records  = [each.value.resource_record_value]
        }
        resource "aws_route53_record" "late" {
          for_each = toset([aws_subnet.main.id, aws_subnet.second.id])
          zone_id  = aws_route53_zone.main.zone_id
          name     = each.key
          type     = "TXT"
          ttl      = 60
          records  = ["known only after apply"]
        }
        output "proofs" { value = aws_acm_certificate.shop.domain_validation_options }
        """,
    )
    site.apply(0)
    assert len(project.output("proofs")) == 2
    for proof in project.output("proofs"):
        assert site.published(proof["resource_record_name"], "CNAME") == [proof["resource_record_value"]]
    assert len([name for name, *_ in aws.records("example.com") if name.startswith("subnet-")]) == 2

    aliases = {found["Name"]: found for found in aws.record_sets("example.com") if "AliasTarget" in found}
    assert len(aliases) == 3
    assert "Modern-Front" in project.output("target")
    assert aliases["found.example.com."]["AliasTarget"]["DNSName"] == project.output("target").lower() + "."

    (zone,) = aws.route53.list_hosted_zones()["HostedZones"]
    for found in aliases.values():
        found["AliasTarget"]["DNSName"] = "dualstack." + found["AliasTarget"]["DNSName"]
    changes = [{"Action": "UPSERT", "ResourceRecordSet": found} for found in aliases.values()]
    aws.route53.change_resource_record_sets(HostedZoneId=zone["Id"], ChangeBatch={"Changes": changes})
    assert project.plan(step=0).is_empty
