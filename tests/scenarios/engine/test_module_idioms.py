"""Ways of writing that widely used modules rely on."""

import pytest

# Stands in for a certificate: it is replaced when its names change, and its proofs are unknown until then.
CERTIFICATE = """
variable "names" { type = list(string) }
variable "zone_id" {}

resource "terraform_data" "certificate" {
  input            = sort(var.names)
  triggers_replace = var.names
  lifecycle { create_before_destroy = true }
}

locals {
  bare   = [for name in terraform_data.certificate.output : trimprefix(name, "*.")]
  proofs = [for n in local.bare : { name = "_proof.${n}.", type = "CNAME", value = "_${md5(n)}.ca.test." }]
}

resource "aws_route53_record" "proof" {
  count           = length(var.names)
  zone_id         = var.zone_id
  name            = local.proofs[count.index].name
  type            = local.proofs[count.index].type
  records         = [local.proofs[count.index].value]
  ttl             = 60
  allow_overwrite = true
}

resource "terraform_data" "issued" {
  triggers_replace = [terraform_data.certificate.id, aws_route53_record.proof[*].fqdn]
}
"""

CERTIFIED = """
variable "names" { type = list(string) }
variable "spare" { type = number }

resource "aws_route53_zone" "z" { name = "example.com" }

module "main" {
  source  = "./certificate"
  names   = var.names
  zone_id = aws_route53_zone.z.zone_id
}

module "spare" {
  source  = "./certificate"
  count   = var.spare
  names   = ["example.com"]
  zone_id = aws_route53_zone.z.zone_id
}
"""

UNWATCHED = """
resource "aws_route53_record" "{name}" {{
  zone_id = "{zone}"
  name    = "{name}"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.1"]
  lifecycle {{ ignore_changes = all }}
}}
"""


def written(aws):
    return sorted((c.action, c.record.name) for batch in aws.log.batches for c in batch.changes)


@pytest.mark.parametrize(
    ("names", "spare", "expected"),
    [
        (["a.example.com", "m.example.com", "z.example.com"], 1, [("CREATE", "_proof.a.example.com.")]),
        (["z.example.com"], 1, [("DELETE", "_proof.m.example.com.")]),
        (["example.com", "m.example.com", "z.example.com"], 0, []),
        (["*.m.example.com", "m.example.com", "z.example.com"], 1, []),
    ],
)
def test_a_replaced_certificate_writes_only_the_proofs_that_differ(project, aws, names, spare, expected):
    project.write("certificate/main.tf", CERTIFICATE)
    project.write("main.tf", CERTIFIED)
    project.apply(names=["example.com", "m.example.com", "z.example.com"], spare=1)
    aws.log.clear()
    project.apply(names=names, spare=spare)
    assert written(aws) == expected
    project.destroy(names=names, spare=spare)
    assert aws.zones() == []


def test_a_plan_shows_only_the_outside_changes_that_bear_on_it(project, aws):
    zone = aws.create_zone("example.com")
    records = "".join(UNWATCHED.format(name=name, zone=zone) for name in ("loose", "read"))
    reader = 'resource "terraform_data" "reader" { input = aws_route53_record.read.records }'
    project.write("main.tf", records + reader)
    project.apply()
    for name in ("loose", "read"):
        aws.put(zone, f"{name}.example.com", "A", "192.0.2.9", ttl=60)
    shown = project.plan().text
    assert "aws_route53_record.read has changed" in shown
    assert "aws_route53_record.loose has changed" not in shown
    assert "aws_route53_record.loose has changed" in project.plan("-refresh-only").text
