"""What Terraform 1.16 added. The values follow its changelog and source, and no binary has confirmed them."""

import json

import pytest

from tests.support.project import ok, refused
from tests.support.route53 import Block, Raw, resource, stored

KEPT = Block(destroy=False)
TOKEN = 'variable "token" {\n  ephemeral = true\n  default = "none"\n}\n'
MODULE = """
variable "id" {}
import {
  to = terraform_data.a
  id = "id-${var.id}"
}
resource "terraform_data" "a" {}
"""
CALL = 'module "m" {\n  source = "./m"\n  for_each = toset(["x", "y"])\n  id = each.key\n}\n'


def data(label, **arguments):
    return resource("terraform_data", label, **arguments)


def store(project, **arguments):
    project.write("main.tf", TOKEN + data("a", store=Block(input=Raw("var.token"), **arguments)))


def actions(project, *flags):
    ok(project, "plan", "-out=saved", *flags)
    changes = json.loads(ok(project, "show", "-json", "saved"))["resource_changes"]
    return {change["address"]: change["change"]["actions"] for change in changes}


def ids(project):
    return [each["attributes"]["id"] for block in project.state()["resources"] for each in block["instances"]]


@pytest.fixture
def modules(project):
    project.write("m/main.tf", MODULE)
    project.write("main.tf", CALL)
    ok(project, "init")
    return project


@pytest.mark.parametrize("constraint", [">= 1.16", "~> 1.15.0"])
def test_required_version_may_ask_for_either_release(project, constraint):
    project.write("main.tf", f'terraform {{ required_version = "{constraint}" }}')
    ok(project, "validate")


def test_functions_take_nulls(project):
    project.write("main.tf", "")
    asked = 'jsonencode([contains(["a", null], null), contains(["a"], null), contains([tostring(null)], null)'
    asked += ", merge(true ? null : { a = 1 }, { b = 2 })])"
    assert json.loads(json.loads(ok(project, "console", stdin=asked))) == [True, False, True, {"b": 2}]


def test_a_module_imports_in_each_of_its_instances(modules):
    assert "2 imported" in modules.apply().output
    assert ids(modules) == ["id-x", "id-y"]


def test_a_caller_and_its_module_must_agree_on_an_import(modules):
    block = 'import {\n  to = module.m["x"].terraform_data.a\n  id = "ID"\n}\n'
    modules.write("main.tf", CALL + block.replace("ID", "other"))
    assert "imported twice" in refused(modules, "plan")
    modules.write("main.tf", CALL + block.replace("ID", "id-x"))
    assert "2 to import" in modules.plan().output


def test_console_and_graph_look_into_modules(modules):
    assert ok(modules, "console", '-scope=module.m["y"]', stdin="var.id").strip() == '"y"'
    for scope in ("module.m", "module.other"):
        assert "No such module instance" in refused(modules, "console", f"-scope={scope}", stdin="1")
    assert "is a resource" in refused(modules, "console", "-scope=terraform_data.a", stdin="1")
    modules.write("b.tf", data("b", depends_on=[Raw("module.m")]))
    assert ok(modules, "graph", "-format=mermaid").splitlines() == [
        "flowchart LR",
        '  terraform_data.b["terraform_data.b"]',
        "  subgraph module.m",
        '    module.m.terraform_data.a["terraform_data.a"]',
        "  end",
        "  terraform_data.b --> module.m.terraform_data.a",
    ]


def test_destroy_false_forgets_and_runs_no_destroy_provisioner(project):
    kept = data("a", count=Raw("var.n"), lifecycle=KEPT).removesuffix("}\n")
    kept += 'provisioner "local-exec" {\n  when = destroy\n  command = "touch destroyed"\n}\n}\n'
    follower = data("b", lifecycle=Block(replace_triggered_by=[Raw("terraform_data.a[0].id")]))
    project.write("main.tf", 'variable "n" { default = 1 }\n' + kept + follower)
    project.apply(n=2)
    assert "0 destroyed, 1 forgotten" in project.apply().output
    old = ids(project)
    assert actions(project, "-replace=terraform_data.a[0]") == {
        "terraform_data.a[0]": ["create", "forget"],
        "terraform_data.b": ["delete", "create"],
    }
    assert "2 added, 0 changed, 1 destroyed, 1 forgotten" in ok(project, "apply", "saved")
    assert len(ids(project)) == 2 and set(old).isdisjoint(ids(project))
    project.destroy()
    assert ids(project) == [] and not (project.dir / "destroyed").exists()


def test_prevent_destroy_stops_a_replacement_but_not_forgetting(project):
    project.write("main.tf", data("a", lifecycle=Block(destroy=False, prevent_destroy=True)))
    project.apply()
    assert "cannot be destroyed" in refused(project, "plan", "-replace=terraform_data.a")
    assert actions(project, "-destroy") == {"terraform_data.a": ["forget"]}


def test_a_store_follows_its_input_or_else_its_version(project):
    def kept(name="output"):
        return stored(project, "a")["store"][name]["value"]

    store(project)
    project.apply(token="first")
    project.apply(token="second")
    assert kept() == "second" and stored(project, "a")["store"]["input"] is None
    store(project, version=1)
    project.apply(token="third")
    assert project.plan(token="ignored").is_empty
    store(project, version=1, sensitive=True)
    project.apply(token="ignored")
    assert (kept("sensitive_output"), stored(project, "a")["store"]["output"]) == ("third", None)

    old = ids(project)
    store(project, version=2, sensitive=True, replace=True)
    shown = project.apply(token="fourth").output + ok(project, "show")
    assert kept("sensitive_output") == "fourth" and ids(project) != old
    assert "third" not in shown and "fourth" not in shown


def test_a_store_needs_known_settings(project):
    store(project, sensitive=Raw("terraform_data.late.output"))
    project.write("late.tf", data("late", input=True))
    assert '"sensitive" must be known' in refused(project, "plan")


def test_a_state_of_1_16_opens_and_1_15_can_use_ours(project, terraform):
    terraform = terraform.at(project.dir)
    project.write("main.tf", data("a", input="one"))
    project.apply()
    state = project.state() | {"terraform_version": "1.16.0"}
    state["resources"][0]["instances"][0]["attributes"]["store"] = None
    project.write("terraform.tfstate", json.dumps(state))
    assert project.plan().is_empty
    project.write("main.tf", data("a", input="two"))
    project.apply()
    assert terraform.plan().is_empty
    assert '"two"' in ok(terraform, "show", "-json")

    store(project)
    project.apply()
    project.write("main.tf", data("a"))
    assert terraform.plan().is_empty


def test_state_show_and_workspace_list_print_json(project):
    project.write("main.tf", data("a", input="one"))
    project.apply()
    [listed] = json.loads(ok(project, "show", "-json"))["values"]["root_module"]["resources"]
    shown = json.loads(ok(project, "state", "show", "-json", "terraform_data.a"))
    assert shown == {"format_version": "1.0", "resource": listed, "diagnostics": []}
    missing = project.run("state", "show", "-json", "terraform_data.b")
    assert (missing.code, json.loads(missing.stdout)["diagnostics"][0]["severity"]) == (1, "error")
    ok(project, "workspace", "new", "next")
    assert json.loads(ok(project, "workspace", "list", "-json")) == {
        "format_version": "1.0",
        "workspaces": [{"name": "default"}, {"name": "next", "is_current": True}],
        "diagnostics": [],
    }
