import json
import shutil
from pathlib import Path

import pytest

from trueup.engine.plans import plan_file
from trueup.state.format import serialize

CONFIG = """
variable "address" { default = "192.0.2.1" }
resource "aws_route53_zone" "z" { name = "example.com" }
module "www" {
  source  = "./record"
  zone_id = aws_route53_zone.z.zone_id
  address = var.address
}
"""
MODULE = """
variable "zone_id" {}
variable "address" {}
resource "aws_route53_record" "r" {
  zone_id = var.zone_id
  name    = "www"
  type    = "A"
  ttl     = 60
  records = [var.address]
}
"""
SMALL = 'variable "v" { default = "a" }\nresource "terraform_data" "a" { input = var.v }'
FIXTURE = Path(__file__).parent / "fixtures" / f"plan-v{plan_file.FORMAT}"
ZONE_ID = "Z0FIXTURE"
EVOLVING = """
variable "later" { default = true }
variable "token" {
  default   = "proof"
  sensitive = true
}
data "aws_route53_zone" "parent" { name = "example.com" }
resource "aws_route53_record" "r" {
  for_each = var.later ? { A = "192.0.2.2", TXT = var.token } : { A = "192.0.2.1", MX = "1 mx.example.net" }
  zone_id  = data.aws_route53_zone.parent.zone_id
  name     = "www"
  type     = each.key
  ttl      = 60
  records  = [each.value]
}
resource "aws_route53_record" "swapped" {
  for_each = var.later ? { CNAME = "www.example.com" } : { A = "192.0.2.3" }
  zone_id  = data.aws_route53_zone.parent.zone_id
  name     = "shop"
  type     = each.key
  ttl      = 60
  records  = [each.value]
}
resource "aws_route53_zone" "child" {
  count = var.later ? 1 : 0
  name  = "child.example.com"
}
resource "aws_route53_record" "apex" {
  count   = var.later ? 1 : 0
  zone_id = aws_route53_zone.child[0].zone_id
  name    = "child.example.com"
  type    = "NS"
  ttl     = 60
  records = ["ns.example.net"]
}
resource "aws_route53_record" "delegation" {
  count   = var.later ? 1 : 0
  zone_id = data.aws_route53_zone.parent.zone_id
  name    = "child"
  type    = "NS"
  ttl     = 60
  records = aws_route53_zone.child[0].name_servers
}
output "servers" { value = aws_route53_zone.child[*].name_servers }
"""


def test_a_plan_that_was_saved_when_its_format_was_new_still_applies(project, aws, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("trueup.sandbox.route53.zone_calls.new_id", lambda _: ZONE_ID)
        aws.create_zone("example.com")
    project.write("main.tf", EVOLVING)
    project.apply(later=False)
    if not FIXTURE.exists():
        assert project.run("plan", "-out=saved").code == 0
        shutil.copyfile(project.dir / "saved", FIXTURE)
        pytest.fail(f"A new format needs a fixture. {FIXTURE.name} is now written: commit it.")
    stored = plan_file.parse(FIXTURE.read_bytes(), FIXTURE.name).plan.stored
    (project.dir / "terraform.tfstate").write_bytes(serialize(stored))

    shown = project.run("show", FIXTURE).stdout
    assert "Plan: 5 to add, 1 to change, 2 to destroy." in shown
    assert "proof" not in shown
    assert len(json.loads(project.run("show", "-json", FIXTURE).stdout)["resource_changes"]) == 8
    result = project.run("apply", FIXTURE)
    assert result.code == 0, result.output
    assert aws.records("example.com", apex=False) == {
        ("www.example.com", "A"): ["192.0.2.2"],
        ("www.example.com", "TXT"): ['"proof"'],
        ("shop.example.com", "CNAME"): ["www.example.com"],
        ("child.example.com", "NS"): ["ns.example.net"],
    }
    assert project.plan().is_empty


def test_a_saved_plan_is_applied_as_it_was_shown(project, aws):
    project.write("main.tf", CONFIG)
    project.write("record/main.tf", MODULE)
    planned = project.run("plan", "-out=saved", "-var=address=192.0.2.7")
    assert (project.dir / "saved").stat().st_mode & 0o777 == 0o600
    project.write("record/main.tf", "no longer valid {")
    shown = project.run("show", "saved").stdout
    assert "192.0.2.7" in shown
    assert shown in planned.stdout
    assert project.run("apply", "saved").code == 0
    assert aws.resolve("www.example.com") == ["192.0.2.7"]
    assert "Saved plan is stale" in project.run("apply", "saved").stderr
    project.write("record/main.tf", MODULE)
    assert project.plan(address="192.0.2.7").is_empty
    assert project.run("plan", "-destroy", "-out=saved").code == 0
    assert project.run("apply", "saved").code == 0
    assert not aws.route53.list_hosted_zones()["HostedZones"]


def test_a_state_edited_by_hand_makes_it_stale(project):
    project.write("main.tf", SMALL)
    project.apply()
    project.run("plan", "-out=saved", "-var=v=b")
    state = project.state()
    state["resources"][0]["instances"][0]["attributes"]["id"] = "edited"
    project.write("terraform.tfstate", json.dumps(state))
    assert "Saved plan is stale" in project.run("apply", "saved").stderr
    assert project.state() == state


def test_it_is_applied_only_where_and_how_it_was_made(project):
    project.write("main.tf", SMALL)
    project.run("plan", "-out=saved", "-var=v=b")
    for arguments, env, message in [
        (["-var=v=c"], {}, "Cannot change a variable"),
        (["-target=terraform_data.a"], {}, "Cannot change a saved plan"),
        (["-on-empty=remove"], {}, "another -on-empty"),
        (["-state=other.tfstate"], {}, "another backend"),
        ([], {"TF_WORKSPACE": "other"}, "another workspace"),
        ([], {"TRUEUP_NATIVE": "0"}, "another TRUEUP_NATIVE"),
    ]:
        result = project.run("apply", *arguments, "saved", env=env)
        assert result.code == 1
        assert message in result.stderr
    assert not list(project.dir.rglob("*.tfstate"))
    assert project.run("apply", "-var=v=b", "saved").code == 0


def test_it_gets_no_further_round(project):
    project.write(
        "main.tf", SMALL + '\nresource "terraform_data" "b" { for_each = toset([terraform_data.a.id]) }'
    )
    project.run("plan", "-out=saved")
    result = project.run("apply", "-auto-approve", "saved")
    assert result.code == 2
    assert "terraform_data.b[" in result.stdout.partition("Work is left over")[2]
    assert [resource["name"] for resource in project.state()["resources"]] == ["a"]


def test_a_plan_with_errors_is_not_saved(project):
    project.write("main.tf", 'output "o" { value = 1 + "a" }')
    assert project.run("plan", "-out=saved").code == 1
    assert not (project.dir / "saved").exists()


@pytest.mark.real
def test_a_plan_of_terraforms_is_refused(project, terraform):
    project.write("main.tf", SMALL)
    assert terraform.run("plan", "-out=saved").code == 0
    assert "Plan saved by another tool" in project.run("apply", "saved").stderr


DEFERRED = """
resource "aws_route53_zone" "z" { name = "example.com" }
resource "aws_route53_record" "late" {
  for_each = toset(aws_route53_zone.z.name_servers)
  zone_id  = aws_route53_zone.z.zone_id
  name     = split(".", each.key)[0]
  type     = "CNAME"
  ttl      = 60
  records  = [each.key]
}
"""


@pytest.mark.parametrize(
    ("flags", "code", "made"), [([], 2, 0), (["-auto-approve"], 2, 0), (["-settle"], 0, 4)]
)
def test_a_saved_plan_takes_further_rounds_only_with_settle(project, aws, flags, code, made):
    project.write("main.tf", DEFERRED)
    project.plan("-out=saved")
    project.write("main.tf", "")  # the rounds use the saved files too
    result = project.run("apply", "-input=false", *flags, "saved")
    assert result.code == code, result.output
    assert len(aws.records("example.com", apex=False)) == made
    assert ("without -settle" in result.text) == (code == 2)


def test_settle_deletes_nothing_without_a_typed_yes(project, aws):
    names = 'variable "name" {}\nresource "terraform_data" "name" { input = var.name }\n'
    project.write(
        "main.tf", names + DEFERRED.replace("aws_route53_zone.z.name_servers", "[terraform_data.name.output]")
    )
    project.apply(name="old.example.net")
    project.plan("-out=saved", name="new.example.net")
    result = project.run("apply", "-settle", "saved")
    assert result.code == 2, result.output
    assert "typed yes" in result.text
    assert list(aws.records("example.com", apex=False)) == [("old.example.com", "CNAME")]
