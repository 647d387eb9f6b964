"""The command line itself: flags, exit codes, prompts, signals and the terminal."""

import os
import pty
import select
import signal
import subprocess
import sys
import time

import pytest

GREETING = """
variable "name" { default = "world" }
resource "terraform_data" "a" { input = var.name }
output "greeting" { value = "hello ${terraform_data.a.output}" }
"""
RECORD = """
resource "aws_route53_zone" "z" { name = "example.com" }
resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.z.zone_id
  name    = "www"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.1"]
}
"""
DEFERRED = """
variable "run" { default = 1 }
resource "terraform_data" "keys" {
  input            = ["k${var.run}"]
  triggers_replace = var.run
}
resource "terraform_data" "later" { for_each = toset(terraform_data.keys.output) }
"""


def names(project):
    return sorted(
        f"{resource['name']}{instance.get('index_key', '')}"
        for resource in project.state()["resources"]
        for instance in resource["instances"]
    )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Terminal:
    """A command whose three streams are a terminal."""

    def __init__(self, project, *arguments):
        self.end, other = pty.openpty()
        self.shown, self.position = "", 0
        self.process = subprocess.Popen(
            [sys.executable, "-m", "trueup", *arguments],
            cwd=project.dir,
            env={**project.environment(), "TERM": "xterm", "NO_COLOR": ""},
            stdin=other,
            stdout=other,
            stderr=other,
        )
        os.close(other)

    def expect(self, text):
        while text not in self.shown[self.position :]:
            assert select.select([self.end], [], [], 60)[0], self.shown
            self.shown += os.read(self.end, 65536).decode(errors="replace")
        self.position = self.shown.index(text, self.position) + len(text)

    def type(self, text):
        os.write(self.end, text.encode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.end)


def test_version_imports_next_to_nothing():
    command = [sys.executable, "-X", "importtime", "-m", "trueup", "version"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.stdout.startswith("trueup v")
    assert "trueup.cli.version" in imported
    assert not imported & {"click", "dataclasses", "json", "trueup.diagnostics"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fmt"], 'no "fmt" command'),
        (["plna"], 'Did you mean "plan"?'),
        (["plan", "-json"], "does not support -json"),
        (["plan", "-refesh=false"], 'Did you mean "-refresh"?'),
        (["plan", "-lock-timeout=5"], "not a duration"),
        (["plan", "-out"], "-out needs a value"),
        (["plan", "-destroy", "-refresh-only"], "cannot be used together"),
        (["-chdir=absent", "plan"], "Cannot enter absent"),
        (["plan"], "No configuration files"),
    ],
)
def test_a_wrong_command_line_exits_with_1(project, arguments, message):
    result = project.run(*arguments)
    assert (result.code, result.stdout) == (1, "")
    assert message in result.stderr


def test_flags_in_every_spelling_and_the_last_one_wins(project):
    project.write("sub/main.tf", GREETING)
    project.write("sub/a.tfvars", 'name = "file"')
    env = {"TF_CLI_ARGS": "-no-color", "TF_CLI_ARGS_plan": "-detailed-exitcode -var 'name=the environment'"}
    for arguments, expected in [
        ([], "the environment"),
        (["--var", "name=flag", "-var-file=a.tfvars", "-lock=false"], "file"),
        (["-var-file", "a.tfvars", "-var=name=flag"], "flag"),
    ]:
        result = project.run("-chdir=sub", "plan", *arguments, env=env)
        assert result.code == 2
        assert f'input  = "{expected}"' in result.stdout


def test_completion(project):
    def complete(line):
        return project.run(env={"COMP_LINE": line}).stdout.split()

    assert complete("trueup ap") == ["apply"]
    assert complete("trueup plan -de") == ["-destroy", "-detailed-exitcode"]
    assert complete("trueup plan -on-empty=h") == ["hold"]
    assert complete("trueup state l") == ["list"]


def test_only_yes_approves(project):
    project.write("main.tf", GREETING)
    for arguments, typed, env in [([], "y\n", {}), ([], "", {}), ([], "yes\n", {"TF_INPUT": "0"})]:
        assert project.run("apply", *arguments, stdin=typed, env=env).code == 1
        assert not (project.dir / "terraform.tfstate").exists()
    result = project.run("apply", stdin="yes\n")
    assert "Apply complete! Resources: 1 added, 0 changed, 0 destroyed." in result.stdout
    assert 'greeting = "hello world"' in result.stdout
    assert "\x1b" not in result.output
    assert project.run("plan", "-detailed-exitcode").code == 0
    assert "Destroy complete! Resources: 1 destroyed." in project.run("destroy", stdin="yes\n").stdout


def test_a_required_variable_is_asked_for(project):
    project.write("main.tf", 'variable "v" { description = "Which one?" }\noutput "o" { value = var.v }')
    assert "No value for required variable" in project.run("plan", "-input=false").stderr
    assert "Which one?" in project.run("apply", stdin="this one\nyes\n").stdout
    assert project.run("output", "-raw", "o").stdout == "this one"


def test_reading_commands(project):
    project.write(
        "main.tf",
        GREETING + 'variable "unset" {}\nresource "terraform_data" "b" { input = terraform_data.a.id }',
    )
    project.apply(unset="x")
    assert project.run("output").stdout == 'greeting = "hello world"\n'
    assert 'Did you mean "greeting"?' in project.run("output", "greting").stderr
    assert '# terraform_data.a:\nresource "terraform_data" "a" {' in project.run("show").stdout
    assert '"terraform_data.b" -> "terraform_data.a";' in project.run("graph").stdout
    for typed, shown in [
        ("1\nupper(\n  terraform_data.a.output\n)\n", '"WORLD"\n'),
        ("var.unset", "(known after apply)\n"),
        ("type({ a = tolist([1]) })", "object({\n    a: list(number),\n})\n"),
    ]:
        assert project.run("console", stdin=typed).stdout == shown
    assert project.run("console", stdin="var.absent").code == 1


def test_import_then_drift_then_refresh(project, aws):
    zone = aws.create_zone("example.com")
    aws.put(zone, "www.example.com", "A", "192.0.2.1", ttl=60)
    project.write("main.tf", RECORD)
    assert project.run("import", "aws_route53_zone.z", zone).code == 0
    assert project.run("import", "aws_route53_record.www", f"{zone}_www_A").code == 0
    aws.put(zone, "www.example.com", "A", "192.0.2.9", ttl=60)
    assert "aws_route53_record.www has changed" in project.run("plan").stdout
    assert project.run("plan", "-refresh-only", "-detailed-exitcode").code == 2
    assert project.run("refresh").code == 0
    assert "192.0.2.9" in project.run("show").stdout
    assert not aws.log.writes


def test_each_round_is_asked_for(project):
    project.write("main.tf", DEFERRED)
    result = project.run("apply", stdin="yes\nno\n")
    assert result.code == 2
    assert "terraform_data.later is deferred" in result.stdout
    assert '- terraform_data.later["k1"] will be created' in result.stdout.partition("Work is left over")[2]
    assert names(project) == ["keys"]
    result = project.run("apply", "-var=run=2", stdin="yes\nyes\n")
    assert result.code == 0
    assert names(project) == ["keys", "laterk2"]


def test_a_round_deletes_only_after_a_typed_yes(project):
    project.write("main.tf", DEFERRED)
    project.apply()
    assert project.run("apply", "-auto-approve", "-var=run=2").code == 2
    assert names(project) == ["keys", "laterk1"]
    with Terminal(project, "apply", "-auto-approve", "-var=run=3") as terminal:
        terminal.expect("Enter a value")
        terminal.type("yes\n")
        terminal.expect("Apply complete!")
    assert names(project) == ["keys", "laterk3"]


def test_no_run_gets_more_than_five_further_rounds(project):
    chain = (
        f'resource "terraform_data" "r{n}" {{ count = min(1, length(terraform_data.r{n - 1}[0].id)) }}\n'
        for n in range(1, 7)
    )
    project.write("main.tf", 'resource "terraform_data" "r0" { count = 1 }\n' + "".join(chain))
    result = project.run("apply", "-auto-approve")
    assert result.code == 2
    assert names(project) == [f"r{n}0" for n in range(6)]
    assert "terraform_data.r6[0] will be created" in result.stdout.partition("Work is left over")[2]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_first_signal_saves_what_was_in_flight(project, aws, number):
    project.write("main.tf", RECORD)
    aws.fault("CreateHostedZone", lambda _: os.kill(run.pid, number) or time.sleep(0.3))
    run = project.start("apply", "-auto-approve")
    assert run.wait().code == 1
    assert names(project) == ["z"]
    assert not list(project.dir.glob(".*lock.info"))


def test_the_second_signal_abandons_the_wait(project, aws):
    def interrupt_twice(_):
        for _ in range(2):
            os.kill(run.pid, signal.SIGINT)
            time.sleep(0.3)
        wait_until(lambda: ended)

    ended = []
    project.write("main.tf", RECORD)
    aws.fault("CreateHostedZone", interrupt_twice, after=True)
    run = project.start("apply", "-auto-approve")
    ended.append(result := run.wait())
    assert result.code == 1
    assert "Traceback" not in result.output
    assert not list(project.dir.glob(".*lock.info"))
    project.apply()
    assert len(aws.route53.list_hosted_zones()["HostedZones"]) == 1


def test_a_reader_that_goes_away_does_not_stop_an_apply(project):
    project.write("main.tf", GREETING)
    command = [sys.executable, "-m", "trueup", "apply"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=project.dir, env=project.environment(), **pipes) as process:
        while b"Only 'yes'" not in (line := process.stdout.readline()):
            assert line
        process.stdout.read1()
        process.stdout.close()
        process.stdin.write(b"yes\n")
        process.stdin.close()
        assert process.stderr.read() == b""
    assert names(project) == ["a"]


def test_a_terminal_gets_colour_and_a_live_display(project, aws):
    project.write("main.tf", RECORD)
    aws.fault("CreateHostedZone", lambda _: wait_until(lambda: "under way" in terminal.shown))
    with Terminal(project, "apply", "-auto-approve") as terminal:
        terminal.expect("\x1b[32m+\x1b[0m resource")
        terminal.expect("aws_route53_zone.z: Still creating...")
        terminal.expect("\x1b[?25h")  # the cursor is back
        terminal.expect("Apply complete!")
        assert terminal.process.wait() == 0
    assert "aws_route53_record.www: Creation complete" in terminal.shown


def test_an_interrupt_at_the_prompt_releases_the_lock(project):
    project.write("main.tf", GREETING)
    with Terminal(project, "apply", "-no-color") as terminal:
        terminal.expect("Enter a value: ")
        assert "lock" in project.run("plan").stderr
        terminal.process.send_signal(signal.SIGINT)
        terminal.expect("Interrupted")
        assert terminal.process.wait() == 1
    assert "\x1b" not in terminal.shown
    assert [path.name for path in project.dir.iterdir()] == ["main.tf"]


def test_the_console_outlasts_an_error(project):
    project.write("main.tf", GREETING)
    with Terminal(project, "console") as terminal:
        for typed, shown in [("var.nmae\n", "Did you mean"), ("upper(var.name)\n", '"WORLD"')]:
            terminal.expect("> ")
            terminal.type(typed)
            terminal.expect(shown)
        terminal.type("exit\n")
        assert terminal.process.wait() == 0
