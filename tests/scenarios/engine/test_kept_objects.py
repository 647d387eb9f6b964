"""Corners in which an object is kept, or goes. Terraform must give the same."""

import pytest

from tests.scenarios.engine.stories import FIRST, A, B, condition, data, life, module, removed
from tests.support.project import ok, refused


@pytest.fixture(params=["project", pytest.param("terraform", marks=[pytest.mark.real, pytest.mark.thorough])])
def tool(request):
    return request.getfixturevalue(request.param)


def plan_of_edit(tool, before, after):
    tool.write("main.tf", before)
    tool.apply(check=False)
    tool.write("main.tf", after)
    return tool.plan().stdout


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        (removed("module.m.module.n", "true"), removed("module.n", "false")),
        ("", removed("module.n", "true") + removed("module.n", "false")),
    ],
    ids=["against its caller", "against an earlier block"],
)
def test_a_called_module_may_keep_a_module_that_it_removes(tool, outer, inner):
    tool.write("m/m/main.tf", data("a"))
    tool.write("m/main.tf", module("n"))
    tool.write("main.tf", module("m"))
    ok(tool, "get")
    tool.apply(check=False)
    tool.write("m/main.tf", inner)
    tool.write("main.tf", module("m") + outer)
    assert f"module.m.module.n.{A} will no longer be managed" in tool.plan().stdout


@pytest.mark.parametrize(
    ("before", "after", "path", "fires"),
    [
        ("{}", "{ k = null }", "input.k", True),
        ("{ k = null }", "{}", "input.k", True),
        ("{}", "jsondecode(terraform_data.c.id)", "input.k", False),
        ("{}", "{ k = terraform_data.c.id }", "input.k", True),
        ("{ k = 1 }", "jsondecode(terraform_data.c.id)", "input.k", True),
        ("{ k = 1 }", "{ k = 2 }", "output.other", False),
        ("{ k = 1 }", "{ k = 2 }", "output.k", True),
        ('toset(["k"])', 'toset(["k", "l"])', 'input["k"]', False),
    ],
)
def test_a_trigger_whose_path_leads_nowhere(tool, before, after, path, fires):
    server = data("b", life(f"replace_triggered_by = [{A}.{path}]"))
    old, new = (data("a", f"input = {value}") + server for value in (before, after))
    assert (f"{B} will be replaced" in plan_of_edit(tool, old, new + data("c"))) == fires


@pytest.mark.parametrize(
    ("path", "before", "after", "is_replaced"),
    [
        ('["k"]', "{ k = 1, l = 1 }", "{ k = 1, l = 2 }", False),
        ('["k"]', "{ k = 1 }", "null", False),
        ('["k"]', "null", "{ k = 1 }", False),
        ('.k["l"]', "{ k = { l = 1, m = 1 } }", "{ k = { l = 1, m = 2 } }", False),
        ('["k"]', "tomap({ k = 1, l = 1 })", "tomap({ k = 1, l = 2 })", True),
        (".k", "{ k = 1, l = 1 }", "{ k = 1, l = 2 }", True),
    ],
)
def test_an_ignored_key_in_brackets_stands_for_all_but_a_map(tool, path, before, after, is_replaced):
    ignoring = life(f"ignore_changes = [triggers_replace{path}]")
    old, new = (data("a", f"triggers_replace = {value}", ignoring) for value in (before, after))
    assert ("must be replaced" in plan_of_edit(tool, old, new)) == is_replaced


@pytest.mark.parametrize(
    "guard",
    ['locals { guard = var.stage == "dev" ? null : file("wrong stage") }', module("m", "stage = var.stage")],
    ids=["local", "validation in a module"],
)
def test_a_value_that_fails_on_purpose_stops_a_destroy(tool, guard):
    tool.write("m/main.tf", 'variable "stage" {\n' + condition("validation", 'var.stage == "dev"') + "\n}\n")
    tool.write("main.tf", 'variable "stage" {}\n' + data("a") + guard)
    ok(tool, "get")
    tool.apply(stage="dev", check=False)
    assert "Error: Invalid" in refused(tool, "destroy", "-auto-approve", "-var=stage=prod")
    assert "1 destroyed" in tool.destroy("-refresh=false", stage="prod").stdout
    tool.destroy(stage="prod")


def test_a_target_deletes_no_old_object_of_an_instance_that_it_does_not_read(tool):
    for version, flags in ((1, []), (2, [f"-target={B}"])):
        pair = data("a", "count = 2", f"triggers_replace = {version}", FIRST)
        tool.write("main.tf", pair + data("b", f"input = {A}[0].id"))
        assert "0 destroyed" in tool.apply(*flags, check=False).stdout


def test_a_dash_in_a_versions_metadata_is_no_prerelease(tool):
    tool.write("main.tf", 'terraform { required_version = ">= 1.0.0+a1-b" }')
    assert tool.plan().is_empty


@pytest.mark.parametrize("command", ["apply", "destroy"])
@pytest.mark.parametrize("lifecycle", ["", life()])
def test_a_removed_block_must_say_what_it_wants_only_while_it_has_an_object(project, command, lifecycle):
    project.write("main.tf", data("a") + data("b"))
    project.apply()
    project.write("main.tf", data("b") + f"removed {{\nfrom = {A}\n{lifecycle}\n}}")
    said = refused(project, command, "-auto-approve")
    assert 'A removed block needs "destroy"' in said and f"Terraform destroys {A}" in said
    assert ok(project, "state", "list").split() == [A, B]
    ok(project, "state", "rm", A)
    ok(project, command, "-auto-approve")


def test_an_import_stores_the_outputs_that_read_the_object(tool):
    outputs = f'output "a" {{ value = {A}.id }}\noutput "b" {{ value = "${{{A}.id}}${{{B}.id}}" }}\n'
    secret = f'output "s" {{\nvalue = {A}.id\nsensitive = true\n}}\n'
    tool.write("main.tf", data("a") + data("b") + outputs + secret)
    ok(tool, "import", A, "x")
    stored = {name: output for name, output in tool.state()["outputs"].items() if output["value"]}
    assert stored == {"a": {"value": "x", "type": "string"}, "s": {**stored["a"], "sensitive": True}}
