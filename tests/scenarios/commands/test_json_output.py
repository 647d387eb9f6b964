"""The JSON formats, and the plan's text, judged by the real Terraform on the same files and state."""

import json
import re
from collections import Counter

import pytest

MIXED = """
variable "run" { type = number }
variable "secret" {
  default   = "hunter2"
  sensitive = true
}
resource "aws_route53_delegation_set" "s" {}
resource "aws_route53_zone" "z" {
  name              = "example.com"
  delegation_set_id = aws_route53_delegation_set.s.id
  tags              = { run = var.run }
}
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
INNER = """
variable "v" {}
resource "terraform_data" "inner" { input = var.v }
output "id" { value = terraform_data.inner.id }
"""
READ = """
locals { all = { number = 1.5, tuple = [true, null], set = toset(["é"]), text = "one\\ntwo\\n" } }
resource "terraform_data" "a" {
  count = 2
  input = jsonencode(local.all)
}
module "m" {
  source   = "./m"
  for_each = toset(["x"])
  v        = terraform_data.a[0].id
}
output "all" { value = local.all }
output "text" { value = local.all.text }
output "secret" {
  value     = "hunter2"
  sensitive = true
}
"""


def document(tool, *arguments):
    result = tool.run(*arguments)
    assert result.stdout.startswith("{"), result.output
    return json.loads(result.stdout)


def knowing_no_more(changes):
    """Terraform does not work out a new record's id and fqdn, and gives a new object a blank identity."""
    for change in (resource["change"] for resource in changes if "create" in resource["change"]["actions"]):
        assert not any(change.pop("after_identity", {}).values())
        if "zone_id" in change["after"]:
            for name in ("id", "fqdn", "allow_overwrite"):
                change["after"].pop(name, None)
            del change["after_unknown"]
    return changes


def blocks(text):
    """The lines of each object in a plan or a state, by its first comment."""
    return dict(re.findall(r"^ *# (\S+).*\n(?: *#.*\n)*(.*\{\n(?:.*\n)*? {0,4}\})$", text, re.MULTILINE))


@pytest.mark.real
def test_a_mixed_configuration_reads_as_terraforms_does(project, terraform):
    project.write("main.tf", MIXED)
    project.write("m/main.tf", MODULE)
    project.write("more.tf", FIRST)
    terraform.init()
    project.apply(run=1)

    project.write("more.tf", SECOND)
    plans, texts = [], []
    for tool, file in ((project, "ours"), (terraform, "theirs")):
        result = tool.run("plan", "-var=run=2", f"-out={file}", "-detailed-exitcode")
        assert result.code == 2, result.output
        plans.append(document(tool, "show", "-json", file))
        texts.append(result.stdout)
    ours, theirs = plans
    assert Counter("+".join(c["change"]["actions"]) for c in ours["resource_changes"]) == {
        "create": 1, "update": 3, "delete": 2, "delete+create": 2, "create+delete": 1,
        "read": 1, "forget": 1, "no-op": 3,
    }  # fmt: skip
    assert knowing_no_more(ours["resource_changes"]) == knowing_no_more(theirs["resource_changes"])
    for part in ("output_changes", "variables", "configuration", "applyable", "complete"):
        assert ours[part] == theirs[part], part
    assert ours["prior_state"]["values"]["root_module"] == theirs["prior_state"]["values"]["root_module"]
    assert ours["planned_values"]["outputs"] == theirs["planned_values"]["outputs"]

    ours, theirs = map(blocks, texts)
    assert len(ours) == 13
    assert [address for address in theirs if ours[address] != theirs[address]] == [
        'aws_route53_record.weighted["k2"]',  # its id and fqdn
        "terraform_data.counted[0]",  # a changed list element on one line
        "terraform_data.kept",  # the indentation
    ]
    assert len({text[text.index("Plan: ") :].split("\n\n")[0] for text in texts}) == 1

    assert "1 imported, 4 added, 3 changed, 5 destroyed, 1 forgotten" in project.run("apply", "ours").stdout
    assert project.plan(run=2).is_empty


@pytest.mark.real
def test_the_reading_commands_print_what_terraforms_do(project, terraform):
    project.write("main.tf", READ)
    project.write("m/main.tf", INNER)
    terraform.init()
    project.apply()
    for arguments, typed in [
        (["output"], ""),
        (["output", "secret"], ""),
        (["output", "-raw", "text"], ""),
        (["output", "-json", "all"], ""),
        (["output", "absent"], ""),
        (["graph"], ""),
        (["validate", "-json"], ""),
        (["console"], "1\n[local.all, terraform_data.a, module.m, sensitive(1), terraform.workspace]\n"),
        (["console"], "type(local.all)\n"),
        (["console"], "local.absent\n"),
    ]:
        ours, theirs = (tool.run(*arguments, stdin=typed) for tool in (project, terraform))
        printed = ours.stdout.replace('      "store" = null /* object */\n', "")  # since Terraform 1.16
        assert (ours.code, printed) == (theirs.code, theirs.stdout), arguments
    ours, theirs = (tool.run("show").stdout.split() for tool in (project, terraform))
    assert ours == theirs
    for command in ("output", "show"):
        assert document(project, command, "-json") == document(terraform, command, "-json")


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
