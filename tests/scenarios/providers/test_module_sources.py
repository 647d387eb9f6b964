"""Variables in a module's source and version, and a `required_version` that asks for a later Terraform."""

import subprocess

import pytest

from tests.support.project import ok, refused

CONST = 'variable "which" {\n const = true\n default = "a"\n}\n'
OUTPUT = 'output "o" { value = module.m.o }\n'


@pytest.fixture(autouse=True)
def _modules(project):
    for name in "ab":
        project.write(f"{name}/main.tf", f'output "o" {{ value = "{name}" }}')
    project.write("outer/main.tf", CONST + 'module "m" { source = "../${var.which}" }\n' + OUTPUT)


@pytest.mark.real
@pytest.mark.parametrize(
    "call",
    [
        'module "m" { source = "./${var.which}" }',
        'locals { folder = lower(upper(var.which)) }\nmodule "m" { source = "./${local.folder}" }',
        'module "m" { source = "./${path.module}/${var.which}" }',
        'module "m" {\n source = "./outer"\n which = var.which\n}',
    ],
)
def test_a_source_is_worked_out_as_terraform_does(project, terraform, call):
    project.write("main.tf", f"{CONST}{call}\n{OUTPUT}")
    for tool in (project, terraform):
        ok(tool, "init", "-var=which=b")
    ok(project, "plan", "-var=which=b", "-out=saved")
    ok(project, "apply", "saved")
    assert project.output("o") == "b"
    assert terraform.plan(which="b").is_empty
    ok(project, "show", "-var=which=b")


def test_a_saved_plan_is_refused_once_a_source_leads_elsewhere(project):
    project.write("a/object.tf", 'resource "terraform_data" "a" {}')
    project.write("main.tf", 'module "m" { source = trimspace(file("which")) }\n' + OUTPUT)
    project.write("which", "./a")
    ok(project, "plan", "-out=saved")
    project.write("which", "./b")
    assert "Saved plan is stale" in refused(project, "apply", "saved")
    project.write("which", "./a")
    ok(project, "apply", "saved")
    assert project.output("o") == "a"


def test_the_commands_that_edit_a_state_accept_variables(project):
    project.write("a/object.tf", 'resource "terraform_data" "a" {}')
    project.write("main.tf", 'variable "which" {}\nmodule "m" { source = "./${var.which}" }')
    project.write("given.tfvars", 'which = "a"')
    project.apply(which="a")
    given, address = ("-var=which=a", "-var-file=given.tfvars"), "module.m.terraform_data.a"
    project.write("pulled", project.run("state", "pull", *given).stdout)
    ok(project, "state", "push", *given, "pulled")
    ok(project, "state", "show", *given, address)
    ok(project, "state", "replace-provider", *given, "a/a", "b/b")
    for command in ("taint", "untaint"):
        ok(project, command, *given, address)
    ok(project, "state", "mv", *given, address, "terraform_data.b")
    ok(project, "state", "rm", *given, "terraform_data.b")


def test_a_remote_source_must_be_installed_for_the_value_at_hand(project):
    for command in ("init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm one"):
        subprocess.run(["git", *command.split()], cwd=project.dir, check=True)
    source = f"git::file://{project.dir}//${{var.which}}"
    project.write("main.tf", f'variable "which" {{}}\nmodule "m" {{ source = "{source}" }}\n{OUTPUT}')
    assert "No value for required variable" in refused(project, "get")
    project.write("terraform.tfvars", 'which = "b"')
    ok(project, "get")
    project.apply()
    assert project.output("o") == "b"
    assert "trueup init" in refused(project, "plan", "-var=which=a")


@pytest.mark.parametrize(
    ("blocks", "text"),
    [
        ('resource "terraform_data" "x" {}\nlocals { it = terraform_data.x.id }', "before any plan"),
        ("locals { it = terraform.workspace }", "before any plan"),
        ("locals { it = local.it }", "defined by itself"),
        ('locals { it = sensitive("hush") }', "no secret"),
        ("locals { it = timestamp() }", "must be known"),
    ],
)
def test_what_a_source_cannot_use(project, blocks, text):
    project.write("main.tf", blocks + '\nmodule "m" { source = "./${local.it}" }')
    assert text in refused(project, "validate")


def test_a_setting_accepts_a_newer_required_version(project):
    project.write("main.tf", 'terraform { required_version = "~> 1.17" }')
    assert "TRUEUP_TERRAFORM_VERSION" in refused(project, "plan")
    ok(project, "plan", env={"TRUEUP_TERRAFORM_VERSION": "1.17.2"})
    for other in ("1.16.0", "latest"):
        refused(project, "plan", env={"TRUEUP_TERRAFORM_VERSION": other})
