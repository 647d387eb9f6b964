"""The engine's rules, with the real Terraform as the judge. terraform_data needs no provider."""

import json
import re
from collections import Counter

import pytest

from tests.scenarios.engine.stories import MODULE, STORIES
from tests.support.project import ok, refused

pytestmark = pytest.mark.real

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def counted(plan):
    words = {"create": "add", "update": "change", "delete": "destroy"}
    changes = [c["change"] for c in plan.get("resource_changes", [])]
    counts = Counter(words.get(a, a) for change in changes for a in change["actions"] if a != "no-op")
    counts.update(imported=sum("importing" in change for change in changes), outputs=len(planned(plan)[1]))
    return +counts


def planned(plan):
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
    checks = [
        {**result, "objects": sorted(result["objects"] or (), key=str)}
        for result in state.get("check_results") or ()
    ]
    return objects, state.get("outputs", {}), sorted(checks, key=lambda result: result["config_addr"])


def take(tool, step):
    tool.write("main.tf", step.text)
    if "source =" in step.text:
        tool.write("m/main.tf", MODULE)
        ok(tool, "get")
    plan = None
    if step.refused:
        before = stored(tool)
        assert f"Error: {step.refused}" in refused(tool, "plan", *step.flags)
        assert stored(tool) == before
    else:
        ok(tool, "plan", "-out=saved", *step.flags)
        plan = json.loads(ok(tool, "show", "-json", "saved"))
        assert counted(plan) == Counter(step.counts)
        if step.fails:
            assert f"Error: {step.fails}" in refused(tool, "apply", "saved")
        else:
            ok(tool, "apply", "saved")
    return json.dumps({"plan": plan and planned(plan), "state": stored(tool)}, indent=1, sort_keys=True)


@pytest.mark.parametrize("name", STORIES)
def test_plans_and_states_match_terraforms(project, terraform, name):
    ours, theirs = project.at("ours"), terraform.at("theirs")
    for number, step in enumerate(STORIES[name]):
        print(f"Step {number}:", step.text, sep="\n")
        expected = take(theirs, step)
        assert take(ours, step) == expected
