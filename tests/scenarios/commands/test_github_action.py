"""The Action's last step runs as action.yml has it, with the real command and a runner's variables."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.support.github import BOT, TOKEN, GitHub
from tests.support.processes import without_progress

ROOT = Path(__file__).parents[3]
SCRIPT = ROOT / "scripts" / "github_action.py"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())

RECORD = """
resource "aws_route53_zone" "main" { name = "example.com" }
resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "www.example.com"
  type    = "A"
  ttl     = 60
  records = ["ADDRESS"]
}
"""
GOOD, BAD = RECORD.replace("ADDRESS", "192.0.2.1"), RECORD.replace("ADDRESS", "192.0.2.300")


@pytest.fixture
def github():
    with GitHub() as server:
        yield server
        server.shutdown()


@pytest.fixture
def action(project, github, tmp_path):
    step = ACTION["runs"]["steps"][-1]
    (runner_temp := tmp_path / "runner temp").mkdir()
    (runner_temp / "trueup").symlink_to(sys.prefix)  # in place of what the step before it installs

    def run(event='{"pull_request": {"number": 7}}', **given):
        inputs = {name: each["default"] for name, each in ACTION["inputs"].items()} | {"github-token": TOKEN}
        inputs |= {name.replace("_", "-"): value for name, value in given.items()}
        context = {f"inputs.{name}": value for name, value in inputs.items()}
        context["steps.python.outputs.python-path"] = sys.executable
        variables = {
            name: context[re.fullmatch(r"\$\{\{ (\S+) }}", expression)[1]]
            for name, expression in step["env"].items()
        }
        for name, text in {"EVENT_PATH": event, "OUTPUT": "", "STEP_SUMMARY": ""}.items():
            variables[f"GITHUB_{name}"] = tmp_path / name
            (tmp_path / name).write_text(text)
        variables |= {
            "GITHUB_ACTION_PATH": ROOT,
            "GITHUB_API_URL": github.url,
            "GITHUB_GRAPHQL_URL": f"{github.url}/graphql",
            "GITHUB_REPOSITORY": "team/dns",
            "GITHUB_WORKSPACE": project.dir,
            "RUNNER_TEMP": runner_temp,
        }
        result = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", f"export STEP_PID=$$\n{step['run']}"],
            cwd=project.dir,
            env=project.environment(variables),
            capture_output=True,
            text=True,
        )
        result.summary = (tmp_path / "STEP_SUMMARY").read_text()
        assert not without_progress(result.stderr)
        assert TOKEN not in result.stdout + result.summary
        assert (tmp_path / "OUTPUT").read_text() == f"exit-code={result.returncode}\n"
        return result

    return run


def test_each_root_keeps_one_comment_and_leaves_those_of_others(project, github, action):
    for _ in range(120):
        github.add(BOT, "Another workflow's comment.")
    project.write("dns/main.tf", BAD)
    project.write("mail/main.tf", GOOD)

    first = action(working_directory="dns", arguments="-offline", sarif_file="out/dns.sarif")
    ours = github.comments[-1]
    assert first.returncode == 2 and "192.0.2.300" in ours["body"] and first.summary.strip() in ours["body"]
    [finding] = json.loads((project.dir / "out/dns.sarif").read_text())["runs"][0]["results"]
    assert finding["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "dns/main.tf"

    copied = ours["body"]
    github.comments[0] |= {"user": {"login": "reviewer"}, "body": copied}
    assert action(working_directory="mail", arguments="-offline").returncode == 0
    project.write("dns/main.tf", GOOD)
    assert action(working_directory="./dns/", arguments="-offline").returncode == 0

    assert len(github.comments) == 122
    assert "No findings" in ours["body"] and github.comments[0]["body"] == copied


def test_plan_from_a_fork_passes_with_its_report_in_the_summary(project, github, action):
    text_record = RECORD.replace('"A"', '"TXT"').replace('"ADDRESS"', "var.note")
    project.write("main.tf", text_record + 'variable "note" {}')
    (plugins := project.dir / "no-plugins").mkdir()
    github.is_read_only = True

    result = action(command="plan", init_arguments=f"-plugin-dir={plugins}", arguments="-var 'note=$(id) x'")

    assert result.returncode == 0, result.stdout
    assert "1 to add" in result.summary and "$(id) x" in result.summary
    assert "::warning::The comment was not written. GitHub answered with 403." in result.stdout
    assert not github.comments


def test_a_plan_and_a_check_of_one_folder_keep_their_own_comments(project, github, action):
    project.write("main.tf", 'variable "folder" {}\nmodule "dns" { source = "./${var.folder}" }')
    project.write("dns/main.tf", BAD)

    for command in ("plan", "check"):
        action(command=command, arguments="-var folder=dns", init_arguments="-var folder=dns")

    plan, check = (comment["body"] for comment in github.comments)
    assert "**The plan failed.**" in plan and "**1 finding.**" in check


def test_the_log_has_what_a_long_comment_leaves_out(project, github, action):
    many = RECORD.replace('"A"', '"TXT"\ncount = 300').replace("www.", "www${count.index}.")
    project.write("main.tf", many.replace("ADDRESS", "x" * 200))

    result = action(command="plan")

    [comment] = github.comments
    assert "www99." not in comment["body"] and "The job's log has" in comment["body"]
    assert len(set(re.findall(r"www\d+\.example", result.stdout))) == 300


@pytest.mark.parametrize("signal_name", ["INT", "TERM"])
def test_a_cancelled_job_lets_trueup_wind_down_and_keeps_the_comment(project, github, action, signal_name):
    # The runner signals the step's own process. This git does so, and then waits for trueup to end it.
    project.write("main.tf", 'module "dns" { source = "git::file:///no-such-repository" }')
    project.write("bin/git", f"#!/bin/sh\nkill -{signal_name} $STEP_PID\nexec sleep 600\n").chmod(0o755)
    project.env["PATH"] = f"{project.dir}/bin:/usr/bin:/bin"

    result = action()

    assert result.returncode == 1 and "Interrupted" in result.stdout
    assert not github.requests


def test_failure_on_a_push_is_reported_without_asking_github(project, github, action):
    project.write("main.tf", GOOD)
    result = action(event="{}", plan_json="plan.json", arguments="-no-such-flag")
    assert result.returncode == 1 and "-no-such-flag" in result.summary
    assert not github.requests


def test_trueup_does_not_inherit_the_token(project, github, action):
    # trueup hands its environment on to git, which it runs to fetch a module.
    project.write("main.tf", 'module "dns" { source = "git::file:///no-such-repository" }')
    project.write("bin/git", f'#!/bin/sh\nenv > "{project.dir}/seen"\nexit 1\n').chmod(0o755)
    project.env["PATH"] = f"{project.dir}/bin:/usr/bin:/bin"

    assert action().returncode == 1

    seen = (project.dir / "seen").read_text()
    assert "INPUT_COMMAND=check" in seen and TOKEN not in seen
    assert "trueup exited with 1" in github.comments[0]["body"]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"command": "apply"}, "must be check or plan"),
        ({"command": "plan", "sarif_file": "dns.sarif"}, "only with the command check"),
        ({"arguments": "-var 'a=b"}, "No closing quotation"),
        ({"arguments": "-offline --format dns"}, "cannot have -format"),
        ({"working_directory": "absent"}, 'no folder "absent"'),
    ],
)
def test_bad_input_is_named(action, inputs, message):
    result = action(**inputs)
    assert result.returncode == 1 and result.stdout.startswith("::error::") and message in result.stdout


def test_a_cut_at_any_place_leaves_code_blocks_closed():
    shortened = runpy.run_path(str(SCRIPT))["shortened"]
    report = "**Title**\n\n" + "````diff\n+ @team é\n```\n+ @team\n````\n\nText\n\n" * 5
    for limit in range(70, len(report.encode())):
        text = shortened(report, limit, "See the log.")
        prose = [token.content for token in MarkdownIt().parse(text) if token.type == "inline"]
        assert len(text.encode()) <= limit
        assert prose[-1].endswith("See the log.") and "@team" not in "".join(prose)


def test_no_expression_stands_in_a_shell_line():
    assert not [step for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")]
