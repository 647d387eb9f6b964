"""The JSON formats, and the plan's text, judged by the real Terraform on the same files and state."""

import json

import pytest

MIXED = """
variable "run" { type = number }
variable "secret" {
  default   = "hunter2"
  sensitive = true
}
resource "aws_route53_zone" "z" { name = "example.com" }
resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.z.zone_id
  name    = "www.example.com"
  type    = "A"
  ttl     = 60 * var.run
  records = ["192.0.2.1", "192.0.2.${var.run + 1}"]
}
resource "aws_route53_record" "weighted" {
  for_each       = toset(["k${var.run}"])
  zone_id        = aws_route53_zone.z.zone_id
  name           = "${each.key}.example.com"
  type           = "TXT"
  ttl            = 60
  set_identifier = each.key
  records        = [var.secret]
  weighted_routing_policy { weight = 1 }
}
resource "terraform_data" "counted" {
  count = 3 - var.run
  input = { a = [1, var.run], b = random_password.p.id }
}
resource "random_password" "p" {
  length = 10 + var.run
  lifecycle { create_before_destroy = true }
}
resource "tls_private_key" "k" {
  algorithm   = "ECDSA"
  ecdsa_curve = var.run == 1 ? "P256" : "P384"
}
data "tls_public_key" "k" { private_key_pem = tls_private_key.k.private_key_pem }
module "m" {
  source = "./m"
  text   = "one\\nrun ${var.run}\\n"
}
output "partly" { value = { run = var.run, id = module.m.id } }
output "same" { value = toset(["a"]) }
output "secret" {
  value     = "${var.secret}${var.run}"
  sensitive = true
}
"""
MODULE = """
variable "text" {}
resource "null_resource" "n" { triggers = { text = var.text, same = "x" } }
output "id" { value = null_resource.n.id }
"""
FIRST = (
    'resource "terraform_data" "old" {}\nresource "terraform_data" "kept" {}\noutput "gone" { value = [1] }'
)
SECOND = """
resource "terraform_data" "new" {}
moved {
  from = terraform_data.old
  to   = terraform_data.new
}
resource "terraform_data" "found" {}
import {
  to = terraform_data.found
  id = "abc"
}
removed {
  from = terraform_data.kept
  lifecycle { destroy = false }
}
"""


def document(tool, *arguments):
    result = tool.run(*arguments)
    assert result.stdout.startswith("{"), result.output
    return json.loads(result.stdout)


def without_identities(data):
    if isinstance(data, dict):
        return {key: without_identities(item) for key, item in data.items() if "identity" not in key}
    return list(map(without_identities, data)) if isinstance(data, list) else data


@pytest.mark.real
def test_a_mixed_configuration_reads_as_terraforms_does(project, terraform):
    project.write("main.tf", MIXED)
    project.write("m/main.tf", MODULE)
    project.write("more.tf", FIRST)
    terraform.init()
    project.apply(run=1)
    assert document(project, "output", "-json") == document(terraform, "output", "-json")
    assert document(project, "show", "-json") == document(terraform, "show", "-json")

    project.write("more.tf", SECOND)
    plans = []
    for tool in (project, terraform):
        assert tool.run("plan", "-var=run=2", "-out=saved").code == 0
        plans.append(without_identities(document(tool, "show", "-json", "saved")))
    ours, theirs = plans
    assert len(ours["resource_changes"]) == 13
    for part in ("resource_changes", "output_changes", "planned_values", "variables", "configuration"):
        assert ours[part] == theirs[part], part


@pytest.mark.real
def test_validate_places_an_error_as_terraform_does(project, terraform):
    project.write("main.tf", '# é\nresource "terraform_data" "a" {\n  input = var.absent\n}\n')
    ours, theirs = (document(tool, "validate", "-json") for tool in (project, terraform))
    for result in (ours, theirs):
        del result["diagnostics"][0]["summary"], result["diagnostics"][0]["detail"]
    assert ours == theirs


def test_documents_of_an_empty_directory(project):
    assert document(project, "show", "-json") == {"format_version": "1.0"}
    assert document(project, "output", "-json") == {}
    assert document(project, "validate", "-json")["valid"]
    assert document(project, "version", "-json")["terraform_version"] == "1.15.5"


def test_numbers_stay_exact(project):
    project.write("main.tf", 'output "n" { value = [0.1, 12345678901234567890123.5] }')
    project.apply()
    assert project.run("output", "-json", "n").stdout == "[0.1,12345678901234567890123.5]\n"
