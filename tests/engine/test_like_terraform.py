"""The engine's rules, with the real Terraform as the judge. terraform_data needs no provider."""

import json
import re

import pytest

from tests.engine.stories import MODULE, STORIES

pytestmark = pytest.mark.real

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def planned(tool, flags):
    if tool.run("plan", "-out=saved", *flags).code:
        return None
    plan = json.loads(tool.run("show", "-json", "saved").stdout)
    changes = [
        (
            c["address"],
            "deposed" in c,
            c["change"]["actions"],
            c.get("action_reason"),
            c.get("previous_address"),
        )
        for c in plan.get("resource_changes", [])
    ]
    outputs = {
        name: c["actions"] for name, c in plan.get("output_changes", {}).items() if c["actions"] != ["no-op"]
    }
    return sorted(changes, key=str), sorted(outputs)


def stored(tool):
    path = tool.dir / "terraform.tfstate"
    state = json.loads(_UUID.sub("ID", path.read_text() or "{}") if path.exists() else "{}")
    objects = [
        (resource.get("module"), resource["name"], {**instance, "deposed": "deposed" in instance})
        for resource in state.get("resources", [])
        for instance in resource["instances"]
    ]
    return objects, state.get("outputs", {})


def step(tool, text, flags):
    tool.write("main.tf", text)
    if "source =" in text:
        tool.write("m/main.tf", MODULE)
        tool.run("get")
    plan = planned(tool, flags)
    code = plan and tool.run("apply", "saved").code
    return json.dumps({"plan": plan, "exit": code, "state": stored(tool)}, indent=1, sort_keys=True)


@pytest.mark.parametrize("name", STORIES)
def test_plans_and_states_match_terraforms(project, terraform, name):
    ours, theirs = project.at("ours"), terraform.at("theirs")
    for number, each in enumerate(STORIES[name]):
        text, *flags = each if isinstance(each, tuple) else (each,)
        assert step(ours, text, flags) == step(theirs, text, flags), f"step {number}"
