"""`-json` on a run, and the checks of the JSON plan, judged by the real Terraform."""

import json
import re
from collections import Counter

import pytest

MAIN = """
variable "n" {
  type = number
  validation {
    condition     = var.n > 0
    error_message = "Too small."
  }
}
resource "terraform_data" "counted" {
  count = 3 - var.n
  input = var.n
  provisioner "local-exec" { command = "echo é" }
  lifecycle {
    postcondition {
      condition     = self.id != ""
      error_message = "No id."
    }
  }
}
resource "terraform_data" "replaced" { triggers_replace = var.n }
data "terraform_remote_state" "read" {
  backend    = "local"
  config     = { path = "../empty.tfstate" }
  depends_on = [terraform_data.replaced]
}
check "one" {
  assert {
    condition     = var.n == 1
    error_message = "Not one."
  }
}
module "m" {
  source   = "./m"
  for_each = toset(["k"])
  v        = terraform_data.replaced.id
}
output "plain" { value = { n = var.n } }
output "secret" {
  value     = "hunter2"
  sensitive = true
}
"""
MODULE = """
variable "v" {}
resource "terraform_data" "inner" { input = var.v }
output "v" {
  value = var.v
  precondition {
    condition     = length(var.v) > 3
    error_message = "Too short."
  }
}
"""
FIRST = 'resource "terraform_data" "old" {}\nresource "terraform_data" "kept" {}'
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
EMPTY_STATE = '{"version": 4, "serial": 1, "lineage": "l", "terraform_version": "1.0.0", "resources": []}'


def messages(tool, *arguments, code=0):
    result = tool.run(arguments[0], "-json", *arguments[1:])
    assert (result.code, result.errors) == (code, ""), result.output
    assert "hunter2" not in result.stdout
    found = [json.loads(line) for line in result.stdout.splitlines()]
    assert found[0]["type"] == "version"
    return found


def comparable(found):
    """Without what differs between any two runs, and the wording of diagnostics."""
    lines = []
    for message in found[1:]:
        assert re.fullmatch(r"[\d-]+T[\d:]+\.\d{6}(Z|[+-][\d:]+)", message.pop("@timestamp"))
        if message["type"] == "apply_progress":
            continue  # only a busy machine gives it
        if message["type"] == "diagnostic":
            if "no longer be managed" in message["@message"]:
                continue  # Terraform says of a forgotten object once more what the plan has said
            message = {"level": message["@level"], "severity": message["diagnostic"]["severity"]}
        text = re.sub(r"[0-9a-f-]{36}", "ID", json.dumps(message, sort_keys=True))
        lines.append(re.sub(r'(after |"elapsed_seconds": )\d+', r"\1", text))
    return sorted(lines)


@pytest.mark.real
def test_each_run_gives_terraforms_messages(project, terraform):
    project.write("empty.tfstate", EMPTY_STATE)
    tools = project.at("ours"), terraform.at("theirs")

    def compare(*arguments, code=0):
        ours, theirs = (comparable(messages(tool, *arguments, code=code)) for tool in tools)
        assert (Counter(ours) - Counter(theirs), Counter(theirs) - Counter(ours)) == ({}, {}), arguments

    for tool in tools:
        tool.write("main.tf", MAIN)
        tool.write("m/main.tf", MODULE)
        tool.write("more.tf", FIRST)
        assert "output_init_success_message" in [m.get("message_code") for m in messages(tool, "init")]
    compare("apply", "-var=n=1", code=1)
    compare("apply", "-auto-approve", "-var=n=1")
    ours, theirs = (json.loads(tool.run("show", "-json").stdout) for tool in tools)
    assert ours["checks"] == theirs["checks"]

    for tool in tools:
        tool.write("more.tf", SECOND)
    compare("plan", "-var=n=2", "-out=saved", "-detailed-exitcode", code=2)
    ours, theirs = (json.loads(tool.run("show", "-json", "saved").stdout) for tool in tools)
    assert ours.keys() == theirs.keys()
    assert ours["prior_state"].keys() == theirs["prior_state"].keys()
    assert {check["status"] for check in ours["checks"]} == {"pass", "fail", "unknown"}
    for part in ("checks", "relevant_attributes"):
        assert ours[part] == theirs[part]

    # Terraform leaves the move and the import out when it repeats a saved plan's changes.
    ours, theirs = (comparable(messages(tool, "apply", "saved")) for tool in tools)
    assert [line for line in ours if not re.search("Plan to (move|import)", line)] == theirs
    compare("refresh", "-var=n=2")
    for tool in tools:
        tool.write("main.tf", "locals {}")
    compare("apply", "-auto-approve")
    compare("destroy", "-auto-approve")


def test_records_and_drift_are_in_the_stream(project, aws):
    project.write(
        "main.tf",
        """
        resource "aws_route53_zone" "z" { name = "example.com" }
        resource "aws_route53_record" "www" {
          zone_id = aws_route53_zone.z.id
          name    = "www.example.com"
          type    = "A"
          ttl     = 60
          records = ["192.0.2.1"]
        }
        """,
    )
    done = [m for m in messages(project, "apply", "-auto-approve") if m["type"] == "apply_complete"]
    done.sort(key=lambda m: m["hook"]["resource"]["addr"], reverse=True)  # they wait for INSYNC side by side
    assert [m["hook"]["resource"]["resource_name"] for m in done] == ["z", "www"]
    state = project.dir / "terraform.tfstate"
    state.write_text(state.read_text().replace("192.0.2.1", "192.0.2.2"))
    assert "aws_route53_record.www: Drift detected (update)" in [
        m["@message"] for m in messages(project, "plan")
    ]


@pytest.mark.parametrize(
    ("text", "flags", "summary"),
    [
        ('variable "v" {}', [], "No value for required variable"),
        ("locals {", [], "Unclosed"),
        ("locals {}", ["-destroy", "-refresh-only"], "Incompatible options"),
    ],
)
def test_an_error_is_a_message_and_nothing_is_asked(project, text, flags, summary):
    project.write("main.tf", text)
    _, error = messages(project, "plan", *flags, code=1)
    assert (error["@level"], error["type"]) == ("error", "diagnostic")
    assert summary in error["diagnostic"]["summary"]
