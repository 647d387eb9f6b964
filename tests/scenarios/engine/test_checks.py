"""A check's data source, and the results that the state keeps. Terraform must give the same."""

import json

import pytest

from tests.scenarios.engine.stories import condition, data, module, run
from tests.support.project import ok
from tests.unit.state.samples import Remote

D = "data.terraform_remote_state.d"
CHECK = f"""
check "c" {{
  data "terraform_remote_state" "d" {{
    backend = "local"
    config  = {{ path = "other.tfstate" }}
  }}
  {condition("assert", f"{D}.outputs.up")}
}}
"""


def other_state(up):
    outputs = {"up": {"value": up, "type": "bool"}}
    return json.dumps({"version": 4, "serial": 1, "lineage": "x", "outputs": outputs, "resources": []})


@pytest.fixture(params=["project", pytest.param("terraform", marks=pytest.mark.real)])
def tool(request):
    return request.getfixturevalue(request.param)


def results(tool):
    return {
        each["object_addr"]: each["status"]
        for result in tool.state()["check_results"] or ()
        for each in result["objects"] or ()
    }


def test_its_data_source_is_planned_as_a_read_and_read_again_by_the_apply(tool):
    tool.write("main.tf", CHECK)
    tool.write("other.tfstate", other_state(up=True))
    plan = tool.plan("-out=saved")
    assert plan.code == 2 and "config will be reloaded to verify a check block" in plan.stdout
    shown = json.loads(ok(tool, "show", "-json", "saved"))
    [change] = shown["resource_changes"]
    assert (change["change"]["actions"], change["action_reason"]) == (["read"], "read_because_check_nested")
    assert (change["change"]["before"], change["change"]["after"]["outputs"]) == (None, {"up": True})
    assert [r["address"] for r in shown["prior_state"]["values"]["root_module"]["resources"]] == [D]

    tool.write("other.tfstate", other_state(up=False))
    applied = tool.run("apply", "saved")
    assert applied.code == 0 and "Warning: Check block assertion failed" in applied.output
    assert results(tool) == {"check.c": "fail"}
    assert "will be read" not in tool.plan("-refresh-only").stdout


def test_it_is_read_after_every_write(tool):
    tool.write("ready.tfstate", other_state(up=True))
    last = data("b", "input = terraform_data.a.id", run("cp ready.tfstate other.tfstate"))
    tool.write("main.tf", CHECK + data("a") + last)
    assert "Warning: Unable to find remote state" in tool.plan("-out=saved").output
    applied = tool.run("apply", "saved")
    assert applied.code == 0 and "Unable to find remote state" not in applied.output
    assert results(tool) == {"check.c": "pass"}


def test_a_read_that_fails_holds_nothing_up(project):
    """Terraform finds a cycle here."""
    project.write("m/main.tf", CHECK)
    project.write("main.tf", module("m") + data("a", "depends_on = [module.m]"))
    applied = project.apply(check=False)
    assert "Warning: Unable to find remote state" in applied.output
    assert [resource["name"] for resource in project.state()["resources"]] == ["a"]


@pytest.mark.parametrize("flags", [(), ("-refresh-only",)])
def test_a_check_fails_while_its_data_source_cannot_be_read(tool, flags):
    tool.write("main.tf", CHECK + data("a"))
    tool.apply(check=False)
    tool.apply(*flags, check=False)
    assert results(tool) == {"check.c": "fail"}
    [message] = tool.state()["check_results"][0]["objects"][0]["failure_messages"]
    assert "Unable to find remote state" in message
    tool.write("other.tfstate", other_state(up=True))
    tool.apply(*flags, check=False)
    assert results(tool) == {"check.c": "pass"}


def test_a_variable_that_is_refused_during_apply_has_failed(tool):
    tool.write("m/main.tf", f'variable "n" {{\n{condition("validation", "length(var.n) == 1")}\n}}\n')
    tool.write("main.tf", data("a") + module("m", "n = terraform_data.a.id"))
    ok(tool, "get")
    assert tool.run("apply", "-auto-approve").code == 1
    assert results(tool) == {"module.m.var.n": "fail"}


def test_results_follow_the_configuration(tool):
    tool.write("m/main.tf", f'variable "n" {{\n{condition("validation", "var.n > 0")}\n}}\n' + CHECK)
    tool.write("other.tfstate", other_state(up=True))
    tool.write("main.tf", module("m", "for_each = { k = 1 }", "n = each.value"))
    ok(tool, "get")
    tool.apply(check=False)
    assert results(tool) == {'module.m["k"].var.n': "pass", 'module.m["k"].check.c': "pass"}
    tool.write("main.tf", data("a"))
    tool.apply()
    assert tool.state()["check_results"] is None


def test_results_in_another_order_are_no_reason_for_a_new_serial(project):
    project.write(
        "main.tf",
        data("a")
        + "".join(
            f'check "{name}" {{\n{condition("assert", "terraform_data.a.id != null")}\n}}\n' for name in "xy"
        ),
    )
    project.apply()
    state = project.state()
    state["check_results"].reverse()
    project.write("terraform.tfstate", json.dumps(state))
    project.apply()
    assert project.state() == state


def test_an_apply_reads_it_once(project, aws):
    Remote(aws).put(other_state(up=True).encode(), "other")
    place = 'bucket = "states", key = "other", use_path_style = true'
    project.write(
        "main.tf", CHECK.replace('"local"', '"s3"').replace('path = "other.tfstate"', place) + data("a")
    )
    project.plan("-out=saved")
    aws.log.clear()
    ok(project, "apply", "saved")
    assert [request.operation for request in aws.log.requests].count("GetObject") == 1
