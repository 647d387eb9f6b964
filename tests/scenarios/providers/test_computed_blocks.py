"""Protocol 6.11: blocks that a provider computes, and private data that goes from plan to apply."""

import json

import pytest

from tests.support.project import ok, refused
from tests.support.route53 import Block, resource, stored
from tests.support.tiny_provider.plugin_dir import REQUIRED, Tiny


def write(project, name="a", **more):
    output = 'output "slots" { value = tiny_rack.a.slot[*].label }\n'
    project.write("main.tf", REQUIRED + resource("tiny_rack", "a", name=name, **more) + output)


@pytest.fixture
def tiny(project, tmp_path):
    tiny = Tiny(tmp_path, "racks_provider.py")
    write(project)
    project.init(plugins=tiny.plugins)
    return tiny


def test_a_saved_plan_keeps_computed_blocks_and_private_data(project, tiny):
    assert "known after apply" in ok(project, "plan", "-out=saved")
    [change] = json.loads(ok(project, "show", "-json", "saved"))["resource_changes"]
    assert change["change"]["after_unknown"]["slot"] is True
    ok(project, "apply", "saved")
    assert stored(project, "a")["ticket"] == change["change"]["after"]["ticket"]
    assert project.output("slots") == ["default"]

    reads = len(tiny.calls("read"))
    assert project.plan("-minimal-refresh").is_empty
    assert len(tiny.calls("read")) == reads
    write(project, slot=Block(label="mine"))
    assert not project.plan("-minimal-refresh").is_empty
    assert len(tiny.calls("read")) == reads + 1
    project.apply()
    assert project.output("slots") == ["mine"]


def test_a_provider_may_not_fill_in_other_blocks(project, tiny):
    write(project, "meddler")
    assert "departs from the configuration at shelf" in refused(project, "plan")
