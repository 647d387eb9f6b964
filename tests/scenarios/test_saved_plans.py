import json

import pytest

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
    project.run("plan", "-destroy", "-out=saved")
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
