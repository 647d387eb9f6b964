"""The life cycle of objects that a provider plugin serves."""

import os
import signal

import pytest

from tests.providers.tiny import REQUIRED, Tiny, is_running, wait_until
from tests.support import tools

OUTSIDE = {"TRUEUP_SANDBOX": ""}  # the sandbox refuses a provider that it does not know
APPLY = ("apply", "-auto-approve")


class Things:
    """A project that uses the tiny provider."""

    def __init__(self, project, tiny):
        self.project, self.tiny = project, tiny
        self.write(thing("a"))
        self.run("init", f"-plugin-dir={tiny.plugins}")

    def write(self, *blocks):
        self.project.write("main.tf", REQUIRED + "\n".join(blocks))

    def run(self, *arguments, code=0):
        result = self.project.run(*arguments, env=OUTSIDE)
        assert result.code == code, result.output
        assert "Traceback" not in result.output
        return result.output

    def apply(self, *blocks, code=0):
        """Gives the writes that reached the provider."""
        self.write(*blocks)
        done = len(self.tiny.writes)
        self.output = self.run(*APPLY, code=code)
        return self.tiny.writes[done:]

    def start(self, *flags):
        return self.project.start(*APPLY, *flags, env=OUTSIDE)

    @property
    def stored(self):
        return [
            (found["attributes"]["name"], "deposed" if "deposed" in found else found.get("status", "current"))
            for resource in self.project.state()["resources"]
            for found in resource["instances"]
            if resource["type"] == "tiny_thing"
        ]


def thing(label, *lines, name=None):
    body = "\n".join([f'name = "{name or label}"', *lines])
    return f'resource "tiny_thing" "{label}" {{\n{body}\n}}'


@pytest.fixture
def tiny(tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def things(project, tiny):
    return Things(project, tiny)


def test_create_update_replace_and_delete_over_protocol_6(things, project):
    rest = """
    data "tiny_things" "all" {
      prefix     = ""
      depends_on = [tiny_thing.a]
    }
    output "found" { value = provider::tiny::join("=", "all", data.tiny_things.all.found) }
    """
    nested = 'rules = [{ port = 80 }]\nnote { text = "hi" }\npassword = "open-sesame"'
    assert things.apply(thing("a", nested), rest) == ["create a"]
    assert "open-sesame" not in things.output
    assert project.output("found") == "all=a"
    things.run("plan", "-detailed-exitcode")

    assert things.apply(thing("a", nested, "size = 2"), rest) == ["update a"]
    assert things.apply(thing("a", name="b"), rest) == ["delete a", "create b"]
    assert project.output("found") == "all=b"
    assert things.apply() == ["delete b"]
    assert not any(map(is_running, things.tiny.pids))


def test_lifecycle_arguments(things):
    def blocks(size):
        return [
            thing("fixed", f"size = {size}", "lifecycle { ignore_changes = [size] }"),
            thing("leader", f"size = {size}"),
            thing("follower", "lifecycle { replace_triggered_by = [tiny_thing.leader.size] }"),
            thing("kept", "lifecycle { prevent_destroy = true }"),
        ]

    things.apply(*blocks(1))
    assert sorted(things.apply(*blocks(2))) == ["create follower", "delete follower", "update leader"]
    assert "prevent_destroy" in things.run("destroy", "-auto-approve", code=1)
    assert len(things.tiny.things) == 4


def test_a_failed_delete_stays_deposed_and_a_failed_create_is_tainted(things, tiny):
    first = "lifecycle { create_before_destroy = true }"
    things.apply(thing("a", first))
    (tiny.folder / "stuck").touch()
    assert things.apply(thing("a", first, name="b"), code=1) == ["create b", "delete a"]
    assert things.stored == [("b", "current"), ("a", "deposed")]

    (tiny.folder / "stuck").unlink()
    things.apply(thing("a", first, name="b"), thing("half", 'fault = "partial"'), code=1)
    assert things.stored == [("b", "current"), ("half", "tainted")]

    writes = things.apply(thing("a", first, 'fault = "refuse"', name="c"), thing("half"), code=1)
    assert sorted(writes) == ["create c", "create half", "delete half"]
    assert things.stored == [("b", "current"), ("half", "current")]


def test_a_result_that_contradicts_the_plan_is_an_error_and_is_saved(things):
    things.apply(thing("a", "size = 1", 'fault = "contradict"'), code=1)
    assert "size" in things.output
    assert [name for name, _ in things.stored] == ["a"]


def test_validate_points_at_the_argument(things):
    things.write(thing("a", "size = -1"))
    output = things.run("validate", code=1)
    assert "Negative size" in output
    assert "size = -1" in output


def test_import_drift_and_provider_meta(things, tiny, project):
    things.apply(thing("a", "size = 5"))
    things.run("state", "rm", "tiny_thing.a")
    imported = 'import {\n to = tiny_thing.a\n identity = { name = "a" }\n}'
    assert things.apply(thing("a", "size = 5"), imported) == []
    assert project.state()["resources"][0]["instances"][0]["identity"] == {"name": "a"}

    (tiny.folder / "a.json").unlink()
    things.apply(thing("a"), 'terraform {\n provider_meta "tiny" { module = "mine" }\n}')
    assert tiny.calls("create")[-1] == "create a planned mine"


def test_what_was_done_before_a_crash_is_saved(things):
    things.apply(thing("a"), thing("b", 'fault = "crash"', "depends_on = [tiny_thing.a]"), code=1)
    assert "Provider crashed" in things.output
    assert "panic: lost my mind" in things.output
    assert things.stored == [("a", "current")]


def test_a_provider_that_dies_at_start(things, tiny, project):
    tiny.script("echo 'wrong architecture' >&2; exit 1")
    (project.dir / ".terraform.lock.hcl").unlink()
    things.run("init", f"-plugin-dir={tiny.plugins}")
    output = things.run("plan", code=1)
    assert "Provider did not start" in output
    assert "wrong architecture" in output


def test_the_sandbox_refuses_a_provider_that_it_does_not_know(things, tiny, project):
    result = project.run("plan", env={"TRUEUP_SANDBOX": "1"})
    assert result.code == 1
    assert "Provider refused in the sandbox" in result.output
    assert not tiny.pids


def test_ctrl_c_finishes_the_calls_in_flight_and_saves(things, tiny):
    # Two configurations of the provider share one -parallelism.
    slow = [thing(f"t{n}", 'fault = "slow"', "provider = tiny.other" * (n % 2)) for n in range(6)]
    things.write('provider "tiny" { alias = "other" }', *slow)
    running = things.start("-parallelism=2")
    wait_until(lambda: len(tiny.writes) == 2)
    assert all(os.getsid(pid) != os.getsid(running.pid) for pid in tiny.pids if is_running(pid))
    running.send_signal(signal.SIGINT)
    wait_until(lambda: "nterrupt" in running.output)
    tiny.release()
    assert running.wait().code == 1
    assert len(tiny.writes) == 2
    assert things.stored == [(name, "current") for name in sorted(tiny.things)]
    assert len(things.stored) == 2


def test_no_provider_outlives_kill_9(things, tiny):
    things.write(thing("a", 'fault = "slow"'))
    running = things.start()
    wait_until(lambda: tiny.writes)
    assert is_running(tiny.pids[-1])
    running.send_signal(signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, tiny.pids)))


def test_a_block_with_no_instances_starts_no_provider(things, tiny):
    things.run("plan")
    started = tiny.pids
    things.apply(thing("a", "count = 0"))
    assert tiny.pids == started


def test_terraform_data(project):
    project.write(
        "main.tf",
        """
        variable "input" {}
        variable "trigger" {}
        resource "terraform_data" "a" {
          input            = { value = var.input }
          triggers_replace = [var.trigger]
        }
        output "a" { value = terraform_data.a }
        """,
    )
    project.apply(input="x", trigger="1")
    first = project.output("a")
    project.apply(input="y", trigger="1")
    assert (project.output("a")["id"], project.output("a")["output"]) == (first["id"], {"value": "y"})
    project.apply(input="y", trigger="2")
    assert project.output("a")["id"] != first["id"]
    assert project.plan(input="y", trigger="2").is_empty


@pytest.mark.real
def test_a_null_resource_moves_to_terraform_data(project):
    project.write("main.tf", 'resource "null_resource" "a" { triggers = { k = "v" } }')
    project.run("init", f"-plugin-dir={tools.plugins()}")
    project.apply()
    id = project.state()["resources"][0]["instances"][0]["attributes"]["id"]
    project.write(
        "main.tf",
        """
        resource "terraform_data" "a" { triggers_replace = { k = "v" } }
        moved {
          from = null_resource.a
          to   = terraform_data.a
        }
        output "id" { value = terraform_data.a.id }
        """,
    )
    project.apply()
    assert project.output("id") == id
    assert project.plan().is_empty
