"""What action.yml runs: trueup, and then its report to the job summary and the pull request."""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import re
import secrets
import shlex
import signal
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from typing import Any, NamedTuple
from urllib.error import HTTPError

# GitHub takes 65,536 characters in a comment, and 1 MiB in a summary. No character is less than a byte.
COMMENT_BYTES, SUMMARY_BYTES = 65_000, 1_000_000
PAGE_SIZE = 100
# How trueup's Markdown ends a block that it has cut.
CUT_BLOCK = re.compile(r"^[\d,]+ more lines? did not fit\. `(-format=dns|-json)` shows all\.$", re.MULTILINE)


class InputError(Exception):
    pass


class Inputs(NamedTuple):
    command: str
    directory: str
    arguments: list[str]
    init_arguments: list[str]
    plan_json: str
    sarif_file: str
    label: str


class Run(NamedTuple):
    code: int
    stdout: str
    stderr: str


def main() -> int:
    # Taken out, so that neither trueup nor a provider inherits it.
    token = os.environ.pop("INPUT_GITHUB_TOKEN", "").strip()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, signal.default_int_handler)
    try:
        inputs = read_inputs()
        with workflow_commands_stopped():
            code, report = run_command(inputs)
    except (InputError, OSError) as error:
        annotate("error", str(error))
        append("GITHUB_OUTPUT", "exit-code=1")
        return 1
    except KeyboardInterrupt:
        # The job is cancelled, and the comment keeps the last whole report.
        append("GITHUB_OUTPUT", "exit-code=1")
        return 1
    report = f"{heading(inputs)}\n\n{report}"
    append("GITHUB_OUTPUT", f"exit-code={code}")
    append("GITHUB_STEP_SUMMARY", shortened(report, SUMMARY_BYTES, "The job's log has the rest."))
    if token and (number := pull_request_number()):
        comment(GitHub(token), number, marker(inputs), report)
    return code


def read_inputs() -> Inputs:
    inputs = Inputs(
        command=text_input("command"),
        directory=os.path.relpath(text_input("working-directory") or "."),
        arguments=words_input("arguments"),
        init_arguments=words_input("init-arguments"),
        plan_json=text_input("plan-json"),
        sarif_file=text_input("sarif-file"),
        label=text_input("label"),
    )
    if inputs.command not in ("check", "plan"):
        raise InputError(f'The input "command" must be check or plan, not "{inputs.command}".')
    if inputs.command == "plan" and (inputs.plan_json or inputs.sarif_file):
        raise InputError('The inputs "plan-json" and "sarif-file" go only with the command check.')
    if any(re.fullmatch("--?(format|json)(=.*)?", word) for word in inputs.arguments):
        # In any other format, a record's text would be read as Markdown.
        raise InputError('The input "arguments" cannot have -format or -json, as the report is Markdown.')
    if not os.path.isdir(inputs.directory):
        raise InputError(f'There is no folder "{inputs.directory}". Check out the repository first.')
    return inputs


def text_input(name: str) -> str:
    return os.environ.get("INPUT_" + name.upper().replace("-", "_"), "").strip()


def words_input(name: str) -> list[str]:
    try:
        return shlex.split(text_input(name))
    except ValueError as error:
        raise InputError(f'The input "{name}" cannot be split into words: {error}.') from None


def run_command(inputs: Inputs) -> tuple[int, str]:
    """Gives the exit code, and the report as Markdown."""
    if not inputs.plan_json:
        install = ["init", "-input=false"] if inputs.command == "plan" else ["get"]
        installed = trueup(inputs.directory, *install, *inputs.init_arguments)
        print(installed.stdout)
        if installed.code:
            return installed.code, failure_report(installed)

    def run_with(format_option: str) -> Run:
        arguments = [inputs.command, format_option, *inputs.arguments]
        if inputs.command == "plan":
            arguments.append("-input=false")
        if inputs.plan_json:
            arguments.append(inputs.plan_json)
        return trueup(inputs.directory, *arguments)

    run = run_with("-format=markdown")
    print(run.stdout)
    if not run.stdout.strip():
        return run.code, failure_report(run)
    report = run.stdout
    if inputs.command == "plan" and run.code == 1:
        report = f"**The plan failed.**\n\n{report}"
    if format_options := sorted(set(CUT_BLOCK.findall(report))):
        for format_option in format_options:
            print(run_with(format_option).stdout)
        report += "\nThe job's log has what did not fit."
    if not inputs.sarif_file:
        return run.code, report
    sarif = run_with("-format=sarif")
    path = Path(inputs.sarif_file)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(sarif.stdout, encoding="utf-8")
    return run.code or sarif.code, report


def trueup(directory: str, *arguments: str) -> Run:
    """Standard error reaches the log as it comes, because it carries the progress."""
    # Without -P, a folder named trueup in the workspace would be run instead.
    command = [sys.executable, "-P", "-m", "trueup", f"-chdir={directory}", *arguments]
    stderr = ""
    with tempfile.TemporaryFile() as stdout:
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE
        ) as child:
            assert child.stderr
            try:
                for raw_line in child.stderr:
                    line = raw_line.decode(errors="replace")
                    print(line, end="", flush=True)
                    stderr += line
            except KeyboardInterrupt:
                # The runner signals only this process, and then kills all. trueup may hold a lock.
                child.send_signal(signal.SIGTERM)
                print(child.communicate()[1].decode(errors="replace"))
                raise
        stdout.seek(0)
        return Run(child.returncode, stdout.read().decode(errors="replace"), stderr)


def failure_report(run: Run) -> str:
    text = (run.stderr or run.stdout).strip()
    fence = fence_for(text)
    return f"**trueup exited with {run.code}.**\n\n{fence}text\n{text}\n{fence}"


def heading(inputs: Inputs) -> str:
    place = " ".join(f"{inputs.directory} {inputs.label}".split())
    fence = fence_for(place)
    return f"### trueup {inputs.command} in {fence} {place} {fence}"


def marker(inputs: Inputs) -> str:
    """A digest, because a folder's name could end an HTML comment."""
    digest = hashlib.sha256(json.dumps([inputs.command, inputs.directory, inputs.label]).encode()).hexdigest()
    return f"<!-- trueup v1 {digest[:16]} -->"


def fence_for(text: str) -> str:
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])


def shortened(markdown: str, limit: int, where_to_look: str) -> str:
    """Cuts between lines, and closes the code block that the cut falls in."""
    if len(markdown.encode()) <= limit:
        return markdown
    ending = f"\n\nThe report is too long to show here. {where_to_look}"
    room = limit - len(ending)
    kept, open_fence = [], ""
    for line in markdown.split("\n"):
        fence = fence_after(line, open_fence)
        room -= len(line.encode()) + 1
        if room < len(fence):
            break
        kept.append(line)
        open_fence = fence
    return "\n".join([*kept, open_fence]) + ending


def fence_after(line: str, open_fence: str) -> str:
    """A report's fences start their lines, and are longer than any that they enclose."""
    if open_fence:
        return "" if line == open_fence else open_fence
    opening = re.match("`{3,}", line)
    return opening[0] if opening else ""


def pull_request_number() -> int | None:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    return int(event["pull_request"]["number"]) if event.get("pull_request") else None


def comment(github: GitHub, number: int, marker: str, report: str) -> None:
    """A failure here only warns, so that the job's result is trueup's."""
    body = shortened(f"{marker}\n{report}", COMMENT_BYTES, "The job summary has the rest.")
    try:
        github.keep_comment(number, marker, body)
    except HTTPError as error:
        reason = f"GitHub answered with {error.code}."
        if error.code in (403, 404):
            reason += " The token needs pull-requests: write, which a fork's run does not get."
    except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
        # The error's text can quote a header, and so the token.
        reason = f"GitHub gave no usable answer ({type(error).__name__})."
    else:
        return
    annotate("warning", f"The comment was not written. {reason} The report is in the job summary.")


class GitHub:
    def __init__(self, token: str) -> None:
        self._token = token
        self._issues = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/issues"

    def keep_comment(self, number: int, marker: str, body: str) -> None:
        login = self._login()
        for existing in self._comments(number):
            author = (existing["user"] or {}).get("login")
            if author == login and existing["body"].startswith(marker):
                self._request("PATCH", f"{self._issues}/comments/{existing['id']}", {"body": body})
                return
        self._request("POST", f"{self._issues}/{number}/comments", {"body": body})

    def _login(self) -> str:
        # The REST API's /user refuses the token of a workflow or an app.
        answer = self._request("POST", os.environ["GITHUB_GRAPHQL_URL"], {"query": "{ viewer { login } }"})
        return str(answer["data"]["viewer"]["login"])

    def _comments(self, number: int) -> Iterator[dict[str, Any]]:
        for page in itertools.count(1):
            comments = self._request(
                "GET", f"{self._issues}/{number}/comments?per_page={PAGE_SIZE}&page={page}"
            )
            yield from comments
            if len(comments) < PAGE_SIZE:
                return

    def _request(self, method: str, url: str, document: dict[str, str] | None = None) -> Any:
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        data = json.dumps(document).encode() if document else None
        request = urllib.request.Request(url, data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        with urllib.request.urlopen(request, timeout=30) as response:
            return json.load(response)


@contextmanager
def workflow_commands_stopped() -> Iterator[None]:
    """The runner obeys commands that it sees in the log, and a record's value could spell one."""
    resume = secrets.token_hex(16)
    print(f"::stop-commands::{resume}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{resume}::", flush=True)


def annotate(level: str, message: str) -> None:
    print(f"::{level}::" + message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text + "\n")


if __name__ == "__main__":
    sys.exit(main())
