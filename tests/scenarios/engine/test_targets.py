"""What `-target` touches. Each value is the one that Terraform 1.15 gives."""

import pytest

from tests.scenarios.engine.stories import FIRST, A, B, data, module, moved, output
from tests.support.project import ok, refused

ZONE = """
variable "name" {}
resource "aws_route53_zone" "z" { name = "${var.name}.example.test" }
resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.z.zone_id
  name    = "www"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.1"]
}
"""
C = "terraform_data.c"
SIZE = 'variable "n" { type = number }\n'


def listed(project):
    return ok(project, "state", "list").replace("terraform_data.", "").split()


def test_destroying_one_module_instance_leaves_its_sibling(project, aws):
    project.write("m/main.tf", ZONE)
    project.write("main.tf", module("env", 'for_each = toset(["dev", "prod"])', "name = each.key"))
    project.apply()
    project.destroy('-target=module.env["dev"].aws_route53_zone.z')
    assert aws.zones() == ["prod.example.test"]
    assert aws.resolve("www.prod.example.test") == ["192.0.2.1"]


def test_a_destroy_takes_every_dependent_of_every_target(project):
    project.write("main.tf", data("a") + data("b", "count = 2", f"input = {A}.id") + data("c"))
    project.apply()
    project.destroy(f"-target={A}", f"-target={B}[0]")
    assert listed(project) == ["c"]


def test_a_targeted_destroy_keeps_outputs_and_data_sources(project):
    project.write("other.json", '{"version": 4, "serial": 1, "lineage": "x", "outputs": {}, "resources": []}')
    project.write(
        "main.tf",
        data("a", "count = 2", "input = count.index")
        + output("first", f"{A}[0].output")
        + 'data "terraform_remote_state" "d" {\nbackend = "local"\nconfig = { path = "other.json" }\n'
        + f"depends_on = [{A}]\n}}\n",
    )
    project.apply()
    project.destroy(f"-target={A}[1]")
    assert listed(project) == ["data.terraform_remote_state.d", "a[0]"]
    assert project.output("first") == 0


CHAIN = data("a") + data("b", f"depends_on = [{A}]") + data("c", f"input = {B}.id")
BROKEN = data("a") + data("b") + data("c", f"input = {B}.id")


@pytest.mark.parametrize(
    ("before", "after", "flags", "left"),
    [
        (BROKEN, CHAIN, ["-destroy"], ["b", "c"]),
        (CHAIN, BROKEN, ["-destroy"], []),
        (CHAIN, BROKEN, ["-destroy", f"-target={C}"], ["b"]),
        (CHAIN, BROKEN, ["-destroy", f"-target={C}", "-refresh=false"], []),
        (CHAIN, "locals {}", [], ["b", "c"]),
    ],
    ids=["not yet applied", "stored", "dropped by the refresh", "no refresh", "no destroy"],
)
def test_which_dependencies_count(project, before, after, flags, left):
    project.write("main.tf", before)
    project.apply(check=False)
    project.write("main.tf", after)
    project.apply(f"-target={A}", *flags, check=False)
    assert listed(project) == left


@pytest.mark.parametrize(
    ("count", "left"),
    [
        (f"{A}.input", ["a", "module.m[0].a", "module.m[0].b", "module.m[1].b"]),
        ("var.n", ["a", "module.m[0].a", "module.m[0].b", "module.m[1].a", "module.m[1].b"]),
    ],
    ids=["a write waits for the delete", "nothing waits for it"],
)
def test_a_targeted_block_follows_the_count_of_its_module(project, count, left):
    project.write("m/main.tf", data("a") + data("b"))
    project.write("main.tf", SIZE + data("a", "input = var.n") + module("m", f"count = {count}"))
    project.apply(n=2)
    result = project.apply(f"-target=module.m[0].{A}", n=1, check=False)
    assert f"module.m[1].{A} will be destroyed" in result.stdout
    assert listed(project) == left


def test_an_old_object_that_no_target_names_stays(project):
    project.write("main.tf", data("a", FIRST) + data("b", f"input = {A}.id"))
    project.apply()
    result = project.apply(f"-replace={A}", f"-target={B}")
    assert f"No target names {A}" in result.text
    assert "0 to add, 0 to change, 1 to destroy" in project.plan().stdout


def test_only_outputs_of_targeted_resources_are_stored(project):
    project.write("main.tf", data("a", "input = 1") + output("a", f"{A}.input") + output("fixed", "1"))
    project.apply(f"-target={A}")
    assert list(project.state()["outputs"]) == ["a"]


@pytest.mark.parametrize(
    ("call", "use", "made"),
    [
        (f"count = {A}.input", "depends_on = [module.m]", ["a", "r", "module.m[0].b", "module.m[0].c"]),
        (f"unread = {A}.id", "depends_on = [module.m]", ["a", "r", "module.m.b", "module.m.c"]),
        (f"unread = {A}.id", "input = module.m", ["a", "r", "module.m.b", "module.m.c"]),
        (f"unread = {A}.id", "depends_on = [module.m.b]", ["r", "module.m.b"]),
    ],
)
def test_how_much_of_a_module_a_target_needs(project, call, use, made):
    project.write("m/main.tf", 'variable "unread" { default = 1 }\n' + data("b") + data("c") + output("b", B))
    project.write("main.tf", data("a", "input = 1") + module("m", call) + data("r", use))
    project.apply("-target=terraform_data.r", check=False)
    assert listed(project) == made


@pytest.mark.parametrize(
    ("after", "targets", "missing"),
    [
        (data("b") + moved(A, B), [B], [A]),
        (data("b") + data("c", f"input = {B}.id") + moved(A, B), [C], [A, B]),
        (data("a", "count = 1") + data("c"), [C], [A]),
    ],
)
def test_targets_must_name_both_ends_of_a_move(project, after, targets, missing):
    project.write("main.tf", data("a"))
    project.apply(check=False)
    project.write("main.tf", after)
    text = refused(project, "plan", *(f"-target={target}" for target in targets))
    assert all(f"-target='{target}'" in text for target in missing)
    project.apply(*(f"-target={target}" for target in targets + missing))


def test_an_import_does_not_mind_a_pending_move(project):
    project.write("main.tf", data("a"))
    project.apply(check=False)
    project.write("main.tf", data("a", "count = 1") + data("c") + data("b", f"count = length([{C}])"))
    ok(project, "import", f"{B}[0]", "some-id")
    assert listed(project) == ["a", "b[0]"]


def test_a_record_whose_delete_is_left_out_is_work_left_over(project, aws):
    project.write("m/main.tf", ZONE)
    project.write("main.tf", SIZE + module("m", "count = var.n", 'name = "z${count.index}"'))
    project.apply(n=2)
    result = project.run("apply", "-auto-approve", "-var=n=1", "-target=module.m[0].aws_route53_record.www")
    assert result.code == 2 and "Apply incomplete" in result.text, result.output
    assert "No target names module.m[1].aws_route53_record.www" in result.text
    assert aws.resolve("www.z1.example.test") == ["192.0.2.1"]
