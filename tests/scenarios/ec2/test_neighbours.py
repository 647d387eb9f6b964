"""Records beside balancers, certificates and other providers, and beside Terraform itself."""

import pytest

from tests.support.hosts import RESIZED, Site, alias, host, record

pytestmark = pytest.mark.real

MIXED = [
    host("web", type=RESIZED),
    record("pet", "TXT", "[random_pet.name.id]"),
    """
    resource "aws_eip" "web" { instance = aws_instance.web.id }
    resource "random_pet" "name" { keepers = { step = var.step } }
    resource "random_password" "admin" { length = 20 }
    resource "random_id" "key" { byte_length = 16 }
    resource "tls_private_key" "site" { algorithm = "ED25519" }
    resource "tls_self_signed_cert" "site" {
      private_key_pem       = tls_private_key.site.private_key_pem
      validity_period_hours = 24
      allowed_uses          = ["server_auth"]
      subject { common_name = aws_route53_record.web.fqdn }
    }
    data "tls_public_key" "site" { private_key_pem = tls_private_key.site.private_key_pem }
    resource "null_resource" "deploy" {
      triggers = { pet = random_pet.name.id, password = random_password.admin.result }
    }
    resource "terraform_data" "note" { input = { key = random_id.key.hex } }
    output "pet" { value = null_resource.deploy.triggers.pet }
    output "service" { value = provider::aws::arn_parse(aws_vpc.main.arn).service }
    output "password" {
      value     = random_password.admin.result
      sensitive = true
    }
    terraform {
      required_providers {
        aws = { source = "hashicorp/aws" }
      }
    }
    """,
]


def bookkeeping(state):
    """What a plan would not show to differ."""
    kept = ("dependencies", "schema_version", "private", "identity", "identity_schema_version")
    return {
        (resource["mode"], resource["type"], resource["name"], resource["provider"]): (
            {key: found.get(key) for key in kept},
            sorted(map(str, found["sensitive_attributes"])),
        )
        for resource in state["resources"]
        for found in resource["instances"]
    }


def test_terraform_plans_no_change_on_our_state(project, terraform, aws):
    site = Site(project, aws, *MIXED)
    said = site.apply(0)
    assert project.output("password") not in said
    assert "PRIVATE KEY" not in said
    assert site.published("pet", "TXT") == [f'"{project.output("pet")}"']
    assert project.output("service") == "ec2"
    assert site.address("web")

    ours = project.state()
    terraform.init()
    assert "No changes." in terraform.apply(check=False).output
    assert bookkeeping(ours) == bookkeeping(project.state())


@pytest.mark.thorough
def test_we_plan_no_change_on_terraforms_state_and_carry_on(project, terraform, aws):
    site = Site(terraform, aws, *MIXED)
    terraform.apply(check=False)
    site.project = project
    stale = site.published("web")
    # Terraform sent the address from before the Elastic IP. That is all there is to mend.
    site.apply(0)
    assert {sent.name for sent in site.sent} <= {"web.example.com.", "web-dns.example.com."}
    assert [site.address("web")] != stale
    assert {request.operation for request in aws.log.writes} == {"ChangeResourceRecordSets"}

    pet = project.output("pet")
    site.apply(1)
    assert [f'"{pet}"'] != site.published("pet", "TXT") == [f'"{project.output("pet")}"']


@pytest.mark.thorough
def test_effects_work_with_route_53_handed_to_the_provider(project, aws):
    project.env["TRUEUP_NATIVE"] = "0"
    eip = 'resource "aws_eip" "web" {\n count = var.step\n instance = aws_instance.web.id\n}'
    site = Site(project, aws, host("web"), eip)
    site.apply(0)
    first = site.address("web")
    assert "GetChange" in aws.log.counts
    assert len(aws.log.batches) == 2  # the provider sends one a record

    site.stop("web")
    refused = project.run("plan")
    assert refused.code == 1
    assert "aws_instance.web is stopped" in refused.text

    aws.client("ec2").start_instances(InstanceIds=[site.id("web")])
    site.apply(1, saved=True)
    assert site.address("web") != first


def test_aliases_to_load_balancers_and_a_certificate(project, aws):
    targets = {"classic": "aws_elb.classic", "modern": "aws_lb.modern", "found": "data.aws_lb.found"}
    site = Site(
        project,
        aws,
        *(alias(name, f"{target}.dns_name", f"{target}.zone_id") for name, target in targets.items()),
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
        resource "aws_acm_certificate_validation" "shop" {
          certificate_arn         = aws_acm_certificate.shop.arn
          validation_record_fqdns = [for proof in aws_route53_record.proof : proof.fqdn]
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
    said = site.apply(0, rounds=1)
    assert "aws_route53_record.late" in said.partition("Settling")[0]
    assert aws.client("acm").list_certificates()["CertificateSummaryList"][0]["Status"] == "ISSUED"
    assert len(project.output("proofs")) == 2
    for proof in project.output("proofs"):
        assert site.published(proof["resource_record_name"], "CNAME") == [proof["resource_record_value"]]
    assert len([name for name, *_ in aws.records("example.com") if name.startswith("subnet-")]) == 2

    aliases = {found["Name"]: found for found in aws.record_sets("example.com") if "AliasTarget" in found}
    assert len(aliases) == 3
    assert "Modern-Front" in project.output("target")
    assert aliases["found.example.com."]["AliasTarget"]["DNSName"] == project.output("target").lower() + "."

    for found in aliases.values():
        found["AliasTarget"]["DNSName"] = "dualstack." + found["AliasTarget"]["DNSName"]
        aws.change("example.com", ("UPSERT", found))
    assert "0 added, 0 changed, 0 destroyed" in site.apply(0)
    assert not aws.log.writes
