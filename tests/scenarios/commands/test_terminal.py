"""Colour, live progress, prompts, signals and readers that go away."""

import os
import signal
import subprocess
import sys
from threading import Event

import pytest

from tests.scenarios.commands.test_command_line import GREETING, RECORD, names
from tests.support.terminal import Terminal

CTRL_C, CTRL_D = "\x03", "\x04"
CURSOR_BACK = "\x1b[?25h"


@pytest.fixture
def slow_zone(project, aws):
    """The zone is created, and the reply waits until the event is set."""
    project.write("main.tf", RECORD)
    reply = Event()
    aws.fault("CreateHostedZone", lambda _: reply.wait(120) and None, after=True)
    yield reply
    reply.set()


def is_locked(project):
    return bool(list(project.dir.glob(".*lock.info")))


def test_a_terminal_gets_colour_a_prompt_and_a_live_display(project, slow_zone):
    with Terminal(project, "apply") as terminal:
        terminal.expect("\x1b[32m+\x1b[0m resource")
        terminal.expect("Enter a value")
        terminal.type("yes\n")
        terminal.expect("aws_route53_zone.z: Still creating...")
        slow_zone.set()
        terminal.expect(CURSOR_BACK)
        terminal.expect("Apply complete!")
        assert terminal.wait() == 0
    assert "aws_route53_record.www: Creation complete" in terminal.shown
    assert project.plan().is_empty


def test_ctrl_c_saves_what_was_in_flight(project, slow_zone):
    with Terminal(project, "apply", "-auto-approve") as terminal:
        terminal.expect("Still creating")
        terminal.type(CTRL_C)
        terminal.expect("Waiting for the calls in flight")
        slow_zone.set()
        terminal.expect("Apply again to do the rest")
        assert terminal.wait() == 1
    assert names(project) == ["z"]
    assert not is_locked(project)


def test_a_second_ctrl_c_abandons_the_wait(project, aws, slow_zone):
    with Terminal(project, "apply", "-auto-approve") as terminal:
        terminal.expect("Still creating")
        terminal.type(CTRL_C)
        terminal.expect("interrupt again")
        terminal.type(CTRL_C)
        terminal.expect(CURSOR_BACK)
        assert terminal.wait() == 1
    assert "Traceback" not in terminal.shown
    assert not is_locked(project)
    project.apply()
    assert aws.zones() == ["example.com"]


@pytest.mark.real
def test_ctrl_c_ends_a_provisioner_and_spares_the_plugins(project):
    project.write(
        "main.tf",
        """
        resource "random_id" "first" { byte_length = 4 }
        resource "null_resource" "slow" {
          provisioner "local-exec" { command = "echo begun-$((1 + 1)) ${random_id.first.hex}; sleep 600" }
        }
        """,
    )
    project.init()
    with Terminal(project, "apply", "-auto-approve") as terminal:
        terminal.expect("begun-2")
        terminal.type(CTRL_C)
        assert terminal.wait() == 1
    statuses = {r["name"]: r["instances"][0].get("status") for r in project.state()["resources"]}
    assert statuses == {"first": None, "slow": "tainted"}
    assert not is_locked(project)


def test_a_closed_terminal_is_an_interrupt(project, aws, slow_zone):
    with Terminal(project, "apply", "-auto-approve") as terminal:
        terminal.expect("Still creating")
        terminal.hang_up()
        slow_zone.set()
        assert terminal.wait() == 1
    assert "z" in names(project)
    assert not is_locked(project)


def test_sigterm_is_an_interrupt(project, aws):
    def stop(_):
        run.send_signal(signal.SIGTERM)
        run.expect("Waiting for the calls in flight")

    project.write("main.tf", RECORD)
    aws.fault("CreateHostedZone", stop)
    run = project.start("apply", "-auto-approve")
    assert run.wait().code == 1
    assert names(project) == ["z"]
    assert not is_locked(project)


@pytest.mark.parametrize(("key", "message"), [(CTRL_C, "Interrupted"), (CTRL_D, "Apply cancelled.")])
def test_leaving_the_prompt_releases_the_lock(project, key, message):
    project.write("main.tf", GREETING)
    with Terminal(project, "apply", "-no-color") as terminal:
        terminal.expect("Enter a value: ")
        assert "lock" in project.run("plan").stderr
        terminal.type(key)
        terminal.expect(message)
        assert terminal.wait() == 1
    assert "\x1b" not in terminal.shown
    assert [path.name for path in project.dir.iterdir()] == ["main.tf"]


def test_a_secret_is_typed_unseen(project):
    project.write(
        "main.tf", 'variable "s" { sensitive = true }\noutput "o" { value = nonsensitive(upper(var.s)) }'
    )
    with Terminal(project, "plan") as terminal:
        terminal.expect("Enter a value")
        terminal.type("hunter2\n")
        terminal.expect("HUNTER2")
    assert "hunter2" not in terminal.shown


def test_the_console_outlasts_an_error(project):
    project.write("main.tf", GREETING)
    with Terminal(project, "console") as terminal:
        for typed, shown in [("var.nmae\n", "Did you mean"), ("upper(\nvar.name)\n", '"WORLD"')]:
            terminal.expect("> ")
            terminal.type(typed)
            terminal.expect(shown)
        terminal.type("exit\n")
        assert terminal.wait() == 0


def test_a_reader_that_goes_away_stops_nothing(project):
    def unread(*arguments):
        command, env = [sys.executable, "-m", "trueup", *arguments], project.environment()
        result = subprocess.run(command, cwd=project.dir, env=env, stdout=pipe, stderr=subprocess.PIPE)
        assert result.stderr == b""
        return result.returncode

    project.write("main.tf", GREETING)
    reader, pipe = os.pipe()
    os.close(reader)
    assert unread("plan", "-out=saved", "-detailed-exitcode") == 2
    assert unread("apply", "saved") == 0
    assert unread("show", "-json") == 1
    os.close(pipe)
    assert project.plan().is_empty


def test_closed_streams_and_a_full_disk(project):
    def shell(line):
        options = {"cwd": project.dir, "env": project.environment(), "capture_output": True, "text": True}
        return subprocess.run(f"trueup {line}", shell=True, **options)

    project.write("main.tf", GREETING)
    assert shell("apply -auto-approve <&- >&- 2>&-").returncode == 0
    assert project.plan().is_empty
    if os.path.exists("/dev/full"):
        result = shell("output -json >/dev/full")
        assert (result.returncode, result.stderr.splitlines()[-1]) == (1, "No space left on device.")
