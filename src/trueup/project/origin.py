"""Who is behind a run, at which commit and in which job, as a CI system or git tells it."""

from __future__ import annotations

import re
import subprocess
from typing import NamedTuple
from urllib.parse import urlsplit, urlunsplit

from trueup.environment import Environment
from trueup.state.journal_lines import Origin

_LONGEST = 300  # characters of each part, as every line of the journal repeats it
_GIT_TIMEOUT = 5  # seconds
_CONFIGURATION = ("*.tf", "*.tf.json", "*.tofu", "*.tfvars", "*.tfvars.json", ":(exclude).terraform")


class _System(NamedTuple):
    """Each part is a list of templates, of which the first whose variables are all set is taken."""

    sign: str  # a variable that the system always sets
    actor: str
    commit: str
    job: str


_SYSTEMS = (
    _System(
        "GITHUB_ACTIONS",
        "{GITHUB_TRIGGERING_ACTOR} {GITHUB_ACTOR}",
        "{GITHUB_SHA}",
        "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID} {GITHUB_RUN_ID}",
    ),
    _System("GITLAB_CI", "{GITLAB_USER_LOGIN}", "{CI_COMMIT_SHA}", "{CI_JOB_URL} {CI_JOB_ID}"),
    _System("ATLANTIS_TERRAFORM_VERSION", "{USER_NAME}", "{HEAD_COMMIT}", "{PULL_URL} {PULL_NUM}"),
    _System("CIRCLECI", "{CIRCLE_USERNAME}", "{CIRCLE_SHA1}", "{CIRCLE_BUILD_URL}"),
    _System(
        "BUILDKITE",
        "{BUILDKITE_UNBLOCKER} {BUILDKITE_BUILD_CREATOR}",
        "{BUILDKITE_COMMIT}",
        "{BUILDKITE_BUILD_URL}#{BUILDKITE_JOB_ID} {BUILDKITE_BUILD_URL}",
    ),
    _System("JENKINS_URL", "{BUILD_USER_ID}", "{GIT_COMMIT}", "{BUILD_URL} {BUILD_TAG}"),
    _System(
        "CODEBUILD_BUILD_ID",
        "{CODEBUILD_INITIATOR}",
        "{CODEBUILD_RESOLVED_SOURCE_VERSION}",
        "{CODEBUILD_BUILD_ARN} {CODEBUILD_BUILD_ID}",
    ),
    _System(
        "TF_BUILD",
        "{BUILD_REQUESTEDFOR}",
        "{BUILD_SOURCEVERSION}",
        "{SYSTEM_COLLECTIONURI}{SYSTEM_TEAMPROJECTID}/_build/results?buildId={BUILD_BUILDID} {BUILD_BUILDID}",
    ),
    _System(
        "BITBUCKET_BUILD_NUMBER",
        "{BITBUCKET_STEP_TRIGGERER_UUID}",
        "{BITBUCKET_COMMIT}",
        "{BITBUCKET_GIT_HTTP_ORIGIN}/pipelines/results/{BITBUCKET_BUILD_NUMBER} {BITBUCKET_BUILD_NUMBER}",
    ),
    _System("TRAVIS", "", "{TRAVIS_COMMIT}", "{TRAVIS_JOB_WEB_URL}"),
    _System("DRONE", "{DRONE_BUILD_TRIGGER}", "{DRONE_COMMIT_SHA}", "{DRONE_BUILD_LINK}"),
)


def origin(environment: Environment) -> Origin:
    """What cannot be told is empty. In CI, git's user is the runner's, and so is nobody."""
    system = next((system for system in _SYSTEMS if environment.first(system.sign)), None)
    if system is None:
        commit = _git_commit(environment)
        return Origin(commit and _git(environment, "config", "user.email")[:_LONGEST], commit)
    variables = {name: value for name, value in environment.variables.items() if value}
    addresses = {name: bare for name, value in variables.items() if (bare := _without_secrets(value))}
    commit = _filled(system.commit, variables)
    if not re.fullmatch(r"[0-9a-f]+", commit):  # Buildkite may say HEAD
        commit = _git_commit(environment)
    return Origin(_filled(system.actor, variables), commit, _filled(system.job, addresses))


def _filled(templates: str, variables: dict[str, str]) -> str:
    for template in templates.split():
        if variables.keys() >= set(re.findall(r"\{(\w+)\}", template)):
            return template.format_map(variables)[:_LONGEST]
    return ""


def _without_secrets(url: str) -> str:
    """A token may be in the user, the query or the fragment. Nothing if its end cannot be told."""
    try:
        scheme, authority, *rest = urlsplit(url)
    except ValueError:
        return ""
    if "@" in "".join(rest):
        return ""
    return urlunsplit((scheme, authority.rpartition("@")[2], rest[0], "", ""))


def _git_commit(environment: Environment) -> str:
    """With git's own suffix, `-dirty`, if the configuration differs from it."""
    status = _git(environment, "status", "--porcelain=v2", "--branch", "--", *_CONFIGURATION)
    head = re.search(r"^# branch\.oid ([0-9a-f]+)$", status, re.MULTILINE)
    if not head:
        return ""
    return head[1] + ("-dirty" if re.search(r"^[^#]", status, re.MULTILINE) else "")


def _git(environment: Environment, *arguments: str) -> str:
    """Nothing where there is no git or no repository. That must never stop a run."""
    try:
        result = subprocess.run(
            ["git", "--no-optional-locks", "-c", "core.fsmonitor=", *arguments],
            cwd=environment.directory,
            env=environment.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_TIMEOUT,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return result.stdout.decode(errors="replace").strip()
