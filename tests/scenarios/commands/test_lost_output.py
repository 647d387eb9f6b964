"""Output that could not be written whole is an error, and costs nothing else."""

import os
import resource
import shutil
import subprocess
import sys
from functools import partial

import pytest

from tests.scenarios.commands.test_command_line import GREETING, RECORD
from tests.scenarios.engine.stories import data, run
from tests.support.project import refused

LOST = "Error: The output could not be written"
LIMIT = 100_000  # bytes in one file, which stands for a disk that fills up


def start(project, *arguments, env=None, limit=LIMIT, **streams):
    return subprocess.Popen(
        [sys.executable, "-m", "trueup", *arguments],
        cwd=project.dir,
        env=project.environment({"PYTHONDONTWRITEBYTECODE": "1", **(env or {})}),
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit)),
        text=True,
        **{"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
    )


def finish(process, typed=""):
    errors = process.communicate(typed)[1]
    return process.returncode, errors


def with_room(project, room, *arguments, typed="", env=None):
    """Standard output is a file that takes only so many more bytes."""
    with project.write("output.txt", " " * (LIMIT - room)).open("a") as file:
        return finish(start(project, *arguments, stdout=file, env=env), typed)


@pytest.mark.parametrize("unbuffered", ["1", None])
def test_a_short_write_fails_the_command(project, unbuffered):
    project.write("main.tf", RECORD)
    project.apply()
    commands = ("state pull", "export example.com", "plan -json", "show", "version", "plan -help")
    for command in commands if unbuffered else commands[:1]:
        code, errors = with_room(project, 10, *command.split(), env={"PYTHONUNBUFFERED": unbuffered})
        assert code == 1 and errors.count("Error") == 1 and LOST in errors, (command, errors)
        assert "Standard output is cut short: File too large." in errors


@pytest.mark.parametrize("flags", [(), ("-json",)])
def test_an_apply_whose_plan_cannot_be_shown_changes_nothing(project, aws, flags):
    project.write("main.tf", RECORD)
    code, errors = with_room(project, 10, "apply", "-auto-approve", *flags)
    assert code == 1 and LOST in errors
    assert aws.zones() == []
    project.apply()


@pytest.mark.parametrize("flags", [(), ("-json",)])
def test_an_apply_that_is_under_way_is_finished_and_stored(project, flags):
    project.write("main.tf", RECORD + data("a", run("seq 3000")) + data("b", "input = terraform_data.a.id"))
    code, errors = with_room(project, 10_000, "apply", "-auto-approve", *flags)
    assert code == 1 and LOST in errors
    assert project.plan().is_empty


def test_a_watch_ends_when_its_log_is_lost(project):
    project.write("main.tf", RECORD)
    code, errors = with_room(project, 0, "watch", "-passes=2", "-interval=1h")
    assert code == 1 and LOST in errors


def test_a_reader_that_goes_away_stops_nothing_but_a_question(project):
    def unread(*arguments):
        return finish(start(project, *arguments, stdout=pipe), "yes\n")

    project.write("main.tf", GREETING)
    reader, pipe = os.pipe()
    os.close(reader)
    assert unread("apply") == (1, "")
    assert not project.plan().is_empty
    assert unread("plan", "-out=saved", "-detailed-exitcode") == (1, "")
    assert unread("apply", "saved") == (1, "")
    os.close(pipe)
    assert project.plan().is_empty


def test_a_non_blocking_pipe_gets_everything(project):
    project.write("main.tf", 'output "o" { value = format("%500000s", "x") }')
    project.apply()
    reader, pipe = os.pipe()
    os.set_blocking(pipe, False)
    process = start(project, "output", "-raw", "o", stdout=pipe, env={"PYTHONUNBUFFERED": "1"})
    os.close(pipe)
    with open(reader, "rb", buffering=0) as stream:
        assert len(b"".join(iter(partial(stream.read, 16), b""))) == 500_000
    assert finish(process) == (0, "")


def test_streams_that_the_caller_closed_are_no_error(project):
    project.write("main.tf", GREETING)
    line = f"{shutil.which('trueup')} apply -auto-approve <&- >&- 2>&-"
    assert subprocess.run(line, shell=True, cwd=project.dir, env=project.environment()).returncode == 0
    assert project.plan().is_empty


def test_fmt_leaves_a_file_as_it_was_if_the_new_text_does_not_fit(project):
    text = "locals {\n" + "".join(f"a{number}=1\n" for number in range(50)) + "}\n"
    path = project.write("main.tf", text)
    code, errors = finish(start(project, "fmt", limit=len(text) + 10))
    assert code == 2 and "main.tf: File too large." in errors
    assert path.read_text() == text


def test_a_file_that_does_not_fit_cannot_pass_for_whole(project, aws):
    aws.create_zone("example.org")
    project.write("main.tf", GREETING)
    for command in ("plan -lock=false -out=saved", "adopt -out=zone.tf example.org"):
        code, errors = finish(start(project, *command.split(), limit=20))
        assert code == 1 and "File too large" in errors and "Unexpected" not in errors, errors
    assert "Damaged plan" in refused(project, "apply", "saved")
    assert not (project.dir / "zone.tf").exists()
