"""A run takes its directory and its settings as a value, and leaves its process as it found it."""

import json
import os
import sys

from tests.support.project import ok
from tests.support.tiny_provider.plugin_dir import REQUIRED, Tiny, thing
from trueup.cli.views.human import HumanView
from trueup.engine.plans.model import Options
from trueup.environment import Environment
from trueup.operations import plan_and_apply as operations
from trueup.project.project import Project

CONFIGURATION = """
variable "from_file" {}
variable "from_flag" {}
variable "from_environment" {}
module "fetched" { source = "file://%s" }
module "near" { source = "./near" }

resource "aws_route53_zone" "main" { name = "example.com" }
provider "aws" { region = "us-east-1" }

resource "terraform_data" "script" {
  provisioner "local-exec" { command = "echo $GIVEN > here" }
  provisioner "local-exec" {
    command     = "touch there"
    working_dir = "near"
  }
}

output "all" {
  value = {
    variables = [var.from_file, var.from_flag, var.from_environment]
    files     = [file("note"), module.near.text, one(fileset(".", "n*/*.txt"))]
    paths     = [path.root, module.near.path, module.fetched.path, abspath("note"), path.cwd]
  }
}
"""
MODULE = 'output "path" { value = path.module }\n'


def test_plan_and_apply_run_on_a_directory_that_the_process_is_not_in(
    project, aws, tmp_path_factory, monkeypatch
):
    outside = tmp_path_factory.mktemp("outside").resolve()
    tiny = Tiny(outside)
    tiny.script(f"pwd -P > '{outside}/plugin-cwd'\n{tiny.binary.read_text()}")
    (package := outside / "package").mkdir()
    (package / "main.tf").write_text(MODULE)
    project.write("main.tf", REQUIRED + thing("a") + CONFIGURATION % package)
    project.write("near/main.tf", MODULE + 'output "text" { value = file("${path.module}/own.txt") }')
    project.write("near/own.txt", "own")
    project.write("note", "noted")
    project.write("terraform.tfvars", 'from_file = "file"')
    project.write("more.tfvars", 'from_flag = "flag"')
    project.init(plugins=tiny.plugins)
    ok(project, "workspace", "new", "blue")

    (elsewhere := outside / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    before, directory = dict(os.environ), project.dir.resolve()
    given = project.environment({"TF_VAR_from_environment": "environment", "GIVEN": "given"})
    environment = Environment.read(str(directory), given)
    planning = Project(HumanView(), environment, [("var-file", "more.tfvars")])
    plan = operations.plan(planning, Options(), out="saved")
    assert not plan.errored
    assert operations.apply_saved(Project(HumanView(), environment), "saved") == operations.Result.DONE

    assert planning.backend.name == "terraform.tfstate.d/blue/terraform.tfstate"
    assert "near/main.tf" in planning.config.files
    assert json.loads((directory / planning.backend.name).read_text())["outputs"]["all"]["value"] == {
        "variables": ["file", "flag", "environment"],
        "files": ["noted", "own", "near/own.txt"],
        "paths": [".", "near", ".terraform/modules/fetched", str(directory / "note"), str(elsewhere)],
    }
    assert tiny.writes == ["create a"]
    assert (outside / "plugin-cwd").read_text() == f"{directory}\n"
    assert (directory / "here").read_text() == "given\n"
    assert (directory / "near" / "there").exists()
    assert (directory / "saved").exists()
    assert (os.getcwd(), os.listdir(), dict(os.environ)) == (str(elsewhere), [], before)


def test_trueup_in_a_provisioner_inherits_nothing_from_the_outer_run(project):
    project.write("inner/main.tf", 'output "cwd" { value = path.cwd }')
    project.write(
        "outer/main.tf",
        f"""
        output "cwd" {{ value = path.cwd }}
        resource "terraform_data" "nested" {{
          provisioner "local-exec" {{
            command     = "env > seen && '{sys.executable}' -m trueup apply -auto-approve"
            working_dir = "../inner"
          }}
        }}
        """,
    )
    ok(project, "-chdir=outer", "apply", "-auto-approve", "-no-color", env={"NO_COLOR": None})
    assert project.at("outer").output("cwd") == str(project.dir.resolve())
    assert project.at("inner").output("cwd") == str(project.dir.resolve() / "inner")
    assert "NO_COLOR" not in (project.dir / "inner" / "seen").read_text()
