"""What an incident asks of the history: who it was, what had this value, and one name back."""

import gzip
import subprocess

import pytest

from tests.scenarios.operations.test_history import MAIL, NEW, OLD, runs, undo, www
from tests.support.project import ok, refused
from tests.support.route53 import apply, live, record
from trueup.environment import Environment
from trueup.project.origin import origin

SHA = "5d1f0c7b" * 5
URL = "https://ci.example.com/jobs/7"


def test_history_in_ci_names_the_actor_commit_and_job(project, aws):
    project.env |= {
        "GITHUB_ACTIONS": "true",
        "GITHUB_TRIGGERING_ACTOR": "release-bot",
        "GITHUB_SHA": SHA,
        "GITHUB_SERVER_URL": "https://bot:a-token@git.example.com",
        "GITHUB_REPOSITORY": "ops/dns",
        "GITHUB_RUN_ID": "7",
    }
    apply(project, aws, www(OLD))

    [run], shown = runs(project), ok(project, "history")

    job = "https://git.example.com/ops/dns/actions/runs/7"
    assert (run["actor"], run["commit"], run["job"]) == ("release-bot", SHA, job)
    assert "apply by release-bot (" in shown and f"Commit: {SHA}" in shown and f"Job: {job}" in shown
    [file] = (project.dir / "terraform.tfstate.history").glob("*.gz")
    assert b"a-token" not in gzip.decompress(file.read_bytes())


@pytest.mark.parametrize("command", ["history www.example.com", "undo", "undo 20270104-100000-000"])
def test_a_folder_with_no_state_is_an_error(project, command):
    assert "No state here" in refused(project, *command.split())


@pytest.mark.parametrize(
    "names",
    [
        "GITLAB_CI GITLAB_USER_LOGIN CI_COMMIT_SHA CI_JOB_URL",
        "ATLANTIS_TERRAFORM_VERSION USER_NAME HEAD_COMMIT PULL_URL",
        "CIRCLECI CIRCLE_USERNAME CIRCLE_SHA1 CIRCLE_BUILD_URL",
        "BUILDKITE BUILDKITE_BUILD_CREATOR BUILDKITE_COMMIT BUILDKITE_BUILD_URL",
        "JENKINS_URL BUILD_USER_ID GIT_COMMIT BUILD_URL",
        "CODEBUILD_BUILD_ID CODEBUILD_INITIATOR CODEBUILD_RESOLVED_SOURCE_VERSION CODEBUILD_BUILD_ARN",
        "TF_BUILD BUILD_REQUESTEDFOR BUILD_SOURCEVERSION BUILD_BUILDID",
    ],
)
def test_each_system_is_read(tmp_path, names):
    variables = dict(zip(names.split(), ("true", "bot", SHA, URL), strict=True))
    assert origin(Environment.read(tmp_path, variables)) == ("bot", SHA, URL)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("https://token@ci.example.com/jobs/7?key=token#token", URL),
        ("https://bot:to@ken@ci.example.com/jobs/7", URL),
        ("https://bot:to/ken@ci.example.com/jobs/7", ""),
        ("bot:token@ci.example.com/jobs/7", ""),
        ("https://[broken", ""),
    ],
)
def test_a_token_in_a_url_is_not_kept(tmp_path, given, kept):
    variables = {"GITLAB_CI": "true", "CI_COMMIT_SHA": SHA, "CI_JOB_URL": given}
    assert origin(Environment.read(tmp_path, variables)).job == kept


def test_outside_ci_git_is_asked(tmp_path):
    environment = Environment.read(tmp_path, {"PATH": Environment.read().variables["PATH"]})

    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=tmp_path, text=True).strip()

    git("init", "-q")
    git("config", "user.email", "ops@example.com")
    assert origin(environment) == ("", "", "")
    git("-c", "user.name=ops", "commit", "-q", "--allow-empty", "-m", "Begin")
    (tmp_path / "terraform.tfstate").touch()
    assert origin(environment) == ("ops@example.com", git("rev-parse", "HEAD"), "")
    (tmp_path / "main.tf").touch()
    assert origin(environment).commit == git("rev-parse", "HEAD") + "-dirty"
    assert origin(Environment.read(tmp_path, {"PATH": str(tmp_path)})) == ("", "", "")


def test_history_takes_a_value(project, aws):
    others = record("spf", "", "TXT", f"v=spf1 ip4:{OLD} -all"), record("v6", "v6", "AAAA", "2001:db8::1")
    apply(project, aws, www(OLD), record("near", "near", "A", OLD + "0"), MAIL, *others)
    apply(project, aws, www(NEW), record("near", "near", "A", OLD + "0"), MAIL, *others)

    def types(*arguments):
        return [sorted(change["type"] for change in run["changes"]) for run in runs(project, *arguments)]

    assert types(OLD) == [["A"], ["A", "TXT"]]
    assert types("2001:DB8:0::1") == [["AAAA"]]
    assert types("-value", "www.example.com") == [["MX"]]
    assert types("v=spf1") == [["TXT"]]


def test_undo_puts_back_one_name(project, aws):
    apply(project, aws, www(OLD), record("api", "api", "A", OLD))
    apply(project, aws, www(NEW), record("api", "api", "A", NEW))
    apply(project, aws, www(NEW), record("api", "api", "A", NEW), MAIL)
    last = runs(project)[0]["id"]

    for arguments in (["-name=www"], ["-name="], ["-name=www.example.com", last]):
        assert "No change to that name" in undo(project, *arguments, code=1)
    undo(project, "-name=WWW.example.com")

    assert live(aws) == {"www A": [OLD], "api A": [NEW], "example.com MX": ["10 www.example.com"]}
    apply(project, aws, www(OLD), record("api", "api", "A", NEW), MAIL)
    assert not aws.log.writes


def test_half_of_a_rename_is_left_alone(project, aws):
    apply(project, aws, www(OLD))
    apply(project, aws, record("www", "web", "A", OLD))

    assert "together with web.example.com A" in undo(project, "-name=www.example.com", code=2)
    assert live(aws) == {"web A": [OLD]}
