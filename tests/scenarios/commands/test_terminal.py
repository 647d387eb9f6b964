"""Colour, live progress, prompts and signals."""

import signal

import pytest

from tests.scenarios.commands.test_command_line import GREETING, RECORD, names
from tests.support.terminal import Terminal

CTRL_C, CTRL_D = "\x03", "\x04"
ERASE = "\r\x1b[J"


@pytest.fixture
def slow_zone(project, aws):
    """The zone is created, and the reply is held.

    "Still creating" does not show that it is: the run first asks for the account and writes its journal.
    """
    project.write("main.tf", RECORD)
    return aws.hold("CreateHostedZone", after=True)


def is_locked(project):
    return bool(list(project.dir.glob(".*lock.info")))


def test_a_terminal_gets_colour_a_prompt_and_a_live_display(project, slow_zone):
    with Terminal(project, "apply") as terminal:
        terminal.expect("\x1b[32m+\x1b[0m resource")
        terminal.expect("Enter a value")
        terminal.type("yes\n")
        terminal.expect("Applying changes: 0 of 2")
        terminal.expect("aws_route53_zone.z: Still creating...")
        slow_zone.release()
        terminal.expect(ERASE)
        terminal.expect("Apply complete!")
        assert terminal.wait() == 0
    assert "aws_route53_record.www: Creation complete" in terminal.shown
    assert project.plan().is_empty


def test_ctrl_c_saves_what_was_in_flight(project, slow_zone):
    with Terminal(project, "apply", "-auto-approve") as terminal:
        terminal.expect("Still creating")
        slow_zone.wait()
        terminal.type(CTRL_C)
        terminal.expect("Waiting for the calls in flight")
        slow_zone.release()
        terminal.expect("Apply again to do the rest")
        assert terminal.wait() == 1
    assert names(project) == ["z"]
    assert not is_locked(project)


def test_ctrl_c_holds_back_what_was_not_yet_sent(project, aws):
    project.write("main.tf", RECORD)
    account = aws.hold("GetCallerIdentity")
    with Terminal(project, "apply", "-auto-approve") as terminal:
        terminal.expect("Still creating")
        account.wait()
        terminal.type(CTRL_C)
        terminal.expect("Waiting for the calls in flight")
        account.release()
        terminal.expect("The request was not sent")
        assert terminal.wait() == 1
    assert aws.zones() == names(project) == []
    assert not is_locked(project)


def test_a_second_ctrl_c_abandons_the_wait(project, aws, slow_zone):
    with Terminal(project, "apply", "-auto-approve") as terminal:
        terminal.expect("Still creating")
        slow_zone.wait()
        terminal.type(CTRL_C)
        terminal.expect("interrupt again")
        terminal.type(CTRL_C)
        terminal.expect("Error:")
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
        slow_zone.wait()
        terminal.hang_up()
        slow_zone.release()
        assert terminal.wait() == 1
    assert "z" in names(project)
    assert not is_locked(project)


def test_sigterm_is_an_interrupt(project, slow_zone):
    run = project.start("apply", "-auto-approve")
    slow_zone.wait()
    run.send_signal(signal.SIGTERM)
    run.expect("Waiting for the calls in flight")
    slow_zone.release()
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
