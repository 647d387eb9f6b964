"""The life cycle of objects that a provider plugin serves."""

import json
import os
import signal
import tempfile
from pathlib import Path

import pytest

from tests.support import tools
from tests.support.processes import wait_until
from tests.support.tiny_provider.plugin_dir import Things, Tiny, is_running, thing

STATE = "terraform.tfstate"


@pytest.fixture
def tiny(tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def things(project, tiny):
    return Things(project, tiny)


@pytest.mark.parametrize("env", [{}, {"TINY_NO_REFLECTION": "1"}], ids=["reflection", "none"])
def test_create_update_replace_and_delete_over_protocol_6(things, project, env):
    project.env |= env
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
    assert "data.tiny_things.all will be read during apply" in things.output
    assert project.output("found") == "all=a"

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


@pytest.mark.parametrize(
    ("script", "seconds", "text"),
    [
        ("echo 'wrong architecture' >&2; exit 1", "60", "Its last output: wrong architecture"),
        ("sleep 600", "1", "gave no answer in 1 seconds"),
        ("sleep 600", "soon", "must be a whole number of seconds"),
    ],
)
def test_a_provider_that_does_not_start(project, tiny, script, seconds, text):
    tiny.script(script)
    project.env["TRUEUP_PROVIDER_START_TIMEOUT"] = seconds
    things = Things(project, tiny)
    things.write(thing("a"), thing("b"))
    assert things.run("apply", "-auto-approve", code=1).count(text) == 1
    assert not list(project.dir.glob(".*.lock.info"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_wait_for_a_provider_to_start(project, tiny, number):
    tiny.script(f"echo start $$ >> '{tiny.folder}/calls'; exec sleep 600")
    running = Things(project, tiny).start()
    wait_until(lambda: tiny.pids)
    running.send_signal(number)
    result = running.wait()
    assert result.code == 1
    assert "interrupted while it was starting" in result.text
    assert not is_running(tiny.pids[0])
    assert not list(project.dir.glob(".*.lock.info"))


@pytest.mark.parametrize(("command", "code"), [("apply -auto-approve", 0), ("validate", 1)])
def test_a_signal_while_a_provider_ends_leaves_nothing_behind(things, project, tiny, command, code):
    result = project.run(*command.split(), env={"TINY_SIGNAL_AT_END": int(signal.SIGTERM)})
    assert tiny.calls("signal") and "nterrupted" in result.text and "Traceback" not in result.text
    assert result.code == code, result.output
    wait_until(lambda: not any(map(is_running, tiny.pids)))
    assert not list(project.dir.glob(".*.lock.info"))
    if code == 0:
        assert things.stored == [("a", "current")]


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
    assert len(things.stored) == running.output.count("Creating...") == 2


def test_ctrl_c_asks_the_provider_to_stop_and_keeps_what_it_had_begun(things, tiny):
    things.write(thing("a", 'fault = "stoppable"'))
    running = things.start()
    wait_until(lambda: tiny.writes)
    running.send_signal(signal.SIGINT)
    result = running.wait()
    assert result.code == 1 and "Cancelled" in result.text
    assert (tiny.calls("StopProvider"), things.stored) == (["StopProvider"], [("a", "tainted")])


@pytest.mark.parametrize("signals", [[signal.SIGKILL], [signal.SIGINT] * 2], ids=["kill", "twice"])
def test_a_run_that_is_cut_short_leaves_no_provider_and_keeps_earlier_work(things, tiny, signals):
    things.write(thing("a"), thing("b", 'fault = "slow"', "depends_on = [tiny_thing.a]"))
    running = things.start()
    wait_until(lambda: len(tiny.writes) == 2 and '"id-a"' in (things.project.dir / STATE).read_text())
    assert is_running(tiny.pids[-1])
    for number in signals:
        running.send_signal(number)
        wait_until(lambda: "nterrupt" in running.output or not running.is_running)
    assert running.wait().code != 0
    assert "Traceback" not in running.output
    wait_until(lambda: not any(map(is_running, tiny.pids)))
    assert things.stored == [("a", "current")]
    assert things.apply(thing("a"), thing("b")) == ["create b"]


def test_the_schema_and_the_verdict_on_settings_are_asked_for_once(things, tiny):
    things.apply(thing("a"))
    assert len(tiny.pids) == 2  # one for the apply, and one for the plan after it
    assert len(tiny.calls("GetProviderSchema")) == len(tiny.calls("ValidateProviderConfig")) == 1
    things.apply(thing("a"), 'provider "tiny" { region = "moon" }', code=1)
    assert "No such region" in things.output
    assert 'region = "moon"' in things.output


def test_a_provider_whose_settings_are_known_only_after_apply(things, tiny, project):
    blocks = ['resource "terraform_data" "login" {}', 'provider "tiny" { token = terraform_data.login.id }']
    assert things.apply(*blocks, thing("a")) == ["create a"]
    (login,) = [r for r in project.state()["resources"] if r["name"] == "login"]
    assert tiny.calls("token") == [f"token {login['instances'][0]['attributes']['id']}"]
    things.run("destroy", "-auto-approve")
    assert tiny.calls("token") == tiny.calls("token")[:1] * 2


def test_dependents_move_to_the_new_object_before_the_old_one_goes(things):
    def blocks(name):
        # The base gets create_before_destroy from what depends on it.
        return [
            thing("base", name=f"base-{name}"),
            thing("top", "lifecycle { create_before_destroy = true }", name="on-${tiny_thing.base.name}"),
            thing("user", "note { text = tiny_thing.top.id }"),
        ]

    things.apply(*blocks("1"))
    assert things.apply(*blocks("2")) == [
        "create base-2",
        "create on-base-2",
        "update user",
        "delete on-base-1",
        "delete base-1",
    ]
    assert things.apply() == ["delete user", "delete on-base-2", "delete base-2"]


def test_sensitive_values_are_stored_as_such_and_never_shown(things, project):
    secret = 'variable "secret" {\n default = "open-sesame"\n sensitive = true\n}'
    things.apply(thing("a", 'note { text = "open-sesame" }'))
    assert things.apply(secret, thing("a", "note { text = var.secret }")) == []
    paths = project.state()["resources"][0]["instances"][0]["sensitive_attributes"]
    assert sorted(path[0]["value"] for path in paths) == ["note", "password"]
    assert "sesame" not in things.output + things.run("show") + things.run("state", "show", "tiny_thing.a")

    things.apply(secret, thing("a", 'note { text = "${var.secret}!" }', 'fault = "echo"'), code=1)
    assert "Cannot take" in things.output
    assert "sesame" not in things.output
    things.apply(
        thing("a", 'password = "open-sesame"'), 'output "p" { value = tiny_thing.a.password }', code=1
    )
    assert "Output refers to sensitive values" in things.output


def test_a_move_from_another_providers_type(things, tiny, project):
    things.apply(thing("a"))
    state = project.state()
    state["resources"][0] |= {
        "type": "null_resource",
        "provider": 'provider["registry.terraform.io/hashicorp/null"]',
        "instances": [{"schema_version": 0, "attributes": {"id": "1", "triggers": {"name": "a"}}}],
    }
    project.write(STATE, json.dumps(state))
    assert things.apply(thing("a"), "moved {\n from = null_resource.a\n to = tiny_thing.a\n}") == []
    assert len(tiny.calls("MoveResourceState")) == 1
    (resource,) = project.state()["resources"]
    assert resource["provider"] == 'provider["example.com/test/tiny"]'
    assert things.stored == [("a", "current")]


def test_a_failed_function_call_points_at_the_call(things):
    things.apply('output "o" { value = provider::tiny::join("-") }', code=1)
    assert "nothing to join" in things.output
    assert "main.tf line 6" in things.output


# No rule says that making a thing changes what the data source finds.
UNANNOUNCED = """
data "tiny_things" "all" { prefix = "new" }
resource "tiny_thing" "new" { name = "${data.tiny_things.all.prefix}-one" }
resource "aws_route53_zone" "main" { name = "example.com" }
resource "aws_route53_record" "list" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "list"
  type    = "TXT"
  ttl     = 60
  records = ["found ${data.tiny_things.all.found}"]
}
output "found" { value = data.tiny_things.all.found }
"""


def test_a_record_settles_on_a_value_that_moved_unannounced(things, project, aws):
    things.apply(UNANNOUNCED)
    assert things.output.count("Settling, round") == 1
    assert aws.resolve("list.example.com", "TXT") == ['"found new-one"']
    assert project.output("found") == "new-one"


def test_a_round_that_would_change_more_than_records_is_left_over(things):
    blocks = UNANNOUNCED, thing("reader", "note { text = data.tiny_things.all.found }")
    assert sorted(things.apply(*blocks, code=2)) == ["create new-one", "create reader"]
    assert "tiny_thing.reader will be updated" in things.output.partition("Work is left over")[2]
    assert things.apply(*blocks) == ["update reader"]


def test_a_round_stays_within_the_targets(things, project, aws):
    things.apply(UNANNOUNCED, flags=["-target=tiny_thing.new"])
    assert aws.zones() == []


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


@pytest.mark.real
def test_a_provider_from_before_grpc_reflection(project):
    project.env["TMPDIR"] = temporary = Path(tempfile.mkdtemp())  # short enough for a socket
    project.write("in/greeting", "Hello, ${name}")
    project.write(
        "main.tf",
        """
        variable "name" {}
        data "template_file" "a" {
          template = file("in/greeting")
          vars     = { name = var.name }
        }
        resource "template_dir" "b" {
          source_dir      = "in"
          destination_dir = "out"
          vars            = { name = upper(var.name) }
        }
        output "a" { value = data.template_file.a.rendered }
        """,
    )
    project.init(plugins=tools.oldest_plugins())
    project.apply(name="one", check=False)
    assert "forces replacement" in project.apply(name="two").text
    assert (project.output("a"), (project.dir / "out/greeting").read_text()) == ("Hello, two", "Hello, TWO")
    temporary.rmdir()  # it fails if the provider's socket is still there


@pytest.mark.real
def test_a_schema_that_depends_on_the_environment_is_not_remembered(project):
    project.write("main.tf", 'provider "aws" { max_retries = 1 }\nresource "aws_eip" "a" {}')
    project.init(plugins=tools.oldest_plugins())
    project.env["XDG_CACHE_HOME"] = project.dir / "cache"
    assert 'The argument "region" is required' in project.run("validate", env={"AWS_REGION": None}).text
    assert project.run("validate").code == 0


@pytest.mark.real
def test_a_file_that_a_plan_leaves_in_tmpdir_is_there_for_the_apply(project, tmp_path):
    project.env["TMPDIR"] = tmp_path
    project.write("build.sh", """echo built > "$TMPDIR/build"; printf '{"path": "%s/build"}' "$TMPDIR" """)
    project.write(
        "main.tf",
        """
        data "external" "build" { program = ["sh", "build.sh"] }
        resource "terraform_data" "copy" {
          provisioner "local-exec" { command = "cp ${data.external.build.result.path} out" }
        }
        """,
    )
    project.init(plugins=tools.oldest_plugins())
    project.plan("-out=saved")
    project.apply("saved", check=False)
    assert (project.dir / "out").read_text() == (tmp_path / "build").read_text() == "built\n"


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


def test_alike_instances_are_validated_once_but_each_gets_its_warning_or_error(things, tiny):
    def plan(*sizes, code=0):
        things.write(thing("a", f"count = {len(sizes)}", f"size = {list(sizes)}[count.index]"))
        done = len(tiny.calls("validate"))
        output = things.run("plan", "-json", "-parallelism=1", code=code)
        return output, [int(call.split()[1]) for call in tiny.calls("validate")[done:]]

    assert plan(1, 1, 1, 2)[1] == [1, 2]
    assert plan(1, 1000, 1000)[1] == [1, 1000, 1000]
    output, asked = plan(1, -1, -1, code=1)
    assert asked == [1, -1, -1]
    assert "Negative size" in output
