"""The command line itself: flags, exit codes, prompts and further rounds."""

import re
import subprocess

import pytest

from tests.support.terminal import Terminal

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


def imported_by(project, command):
    result = project.run(command, env={"PYTHONVERBOSE": "1"})
    assert result.code == 0
    return set(re.findall(r"^import '(.+)'", result.stderr, re.MULTILINE))


def test_version_imports_next_to_nothing(project):
    imported = imported_by(project, "version")
    assert "trueup.cli.commands.version" in imported
    assert not imported & {"click", "dataclasses", "json", "trueup.diagnostics"}


def test_validate_imports_nothing_that_only_a_plan_needs(project):
    project.write("main.tf", RECORD)
    imported = imported_by(project, "validate")
    assert "trueup.engine.evaluation.validation" in imported
    ours = {"engine.planning", "engine.applying", "state.format", "state.store", "install.packages"}
    assert not imported & {"botocore", "grpc", *(f"trueup.{name}" for name in ours)}


def test_every_command_has_help(project):
    listed = re.findall(r"^  ([a-z-]+) ", project.run("-help").stdout.partition("Options")[0], re.MULTILINE)
    assert len(listed) > 20
    for name in listed:
        result = project.run(name, "-help")
        assert (result.code, result.stdout.split()[:3]) == (0, ["Usage:", "trueup", name])
        assert not re.search("x[<>]=", result.stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["test"], 'no "test" command'),
        (["plna"], 'Did you mean "plan"?'),
        (["plan", "-invoke"], "does not support -invoke"),
        (["plan", "-refesh=false"], 'Did you mean "-refresh"?'),
        (["plan", "-lock-timeout=5"], "not a duration"),
        (["plan", "-parallelism=0"], '"0" is not a whole number of 1 or more.'),
        (["watch", "-max-share=half"], '"half" is not a whole number from 0 to 100.'),
        (["plan", "-out"], "-out needs a value"),
        (["plan", "-destroy", "-refresh-only"], "cannot be used together"),
        (["-chdir=absent", "plan"], "Cannot enter absent"),
        (["plan"], "No configuration files"),
        (["audit"], "Run trueup in the configuration's folder"),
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


def test_completion_is_set_up_once_and_taken_out_again(project):
    profile, env = project.write(".bashrc", "alias a=b\n"), {"HOME": project.dir}
    for _ in range(2):
        subprocess.run(["trueup", "-install-autocomplete"], env=project.environment(env), check=True)
    assert profile.read_text().count("complete") == 1
    with Terminal(project, "--rcfile", profile, program=["bash"], env=env) as shell:
        shell.type("trueup vers\t-js\t\n")
        shell.expect('"trueup_version"')
    subprocess.run(["trueup", "-uninstall-autocomplete"], env=project.environment(env), check=True)
    assert profile.read_text() == "alias a=b\n"


def test_chdir_moves_everything_but_path_cwd(project):
    project.write("sub/main.tf", 'output "paths" { value = [path.cwd, abspath(path.root)] }')
    assert project.run("-chdir=sub", "plan", "-out=saved").code == 0
    assert project.run("-chdir=sub", "apply", "saved").code == 0
    assert project.at("sub").output("paths") == [str(project.dir), str(project.dir / "sub")]


def test_the_planning_flags(project, aws):
    project.write("main.tf", RECORD + GREETING)
    project.apply("-target=aws_route53_record.www")
    assert names(project) == ["www", "z"]
    project.apply()
    replaced = project.apply("-replace=terraform_data.a").stdout
    assert "terraform_data.a will be replaced, as requested" in replaced
    assert "1 added, 0 changed, 1 destroyed" in replaced

    aws.put("example.com", "www.example.com", "A", "192.0.2.9", ttl=60)
    assert project.plan("-refresh=false").is_empty
    aws.log.clear()
    project.apply("-refresh-only")
    assert not aws.log.writes
    assert not project.plan("-refresh=false").is_empty

    targeted = project.plan("-destroy", "-target=terraform_data.a", "-compact-warnings").stdout
    assert "0 to add, 0 to change, 1 to destroy" in targeted
    assert "Warnings:\n\n- Resource targeting is in effect" in targeted
    project.apply("-destroy")
    assert (names(project), aws.zones()) == ([], [])


def test_another_state_file_and_backup(project):
    project.write("main.tf", GREETING)
    project.apply("-state=other")
    project.apply("-state=other", "-backup=before", check=False, name="you")
    assert project.plan("-state=other", name="you").is_empty
    assert project.run("output", "-state=other", "-raw", "greeting").stdout == "hello you"
    assert 'greeting = "hello world"' in project.run("show", "before").stdout
    assert not (project.dir / "terraform.tfstate").exists()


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
    shown = project.run("plan").stdout
    assert f"aws_route53_zone.z: Refreshing state... [id={zone}]" in shown
    assert "aws_route53_record.www has changed" in shown
    assert project.run("plan", "-refresh-only", "-detailed-exitcode").code == 2
    assert project.run("refresh").code == 0
    assert "192.0.2.9" in project.run("show").stdout
    assert not aws.log.writes


def test_import_takes_only_an_instance_that_the_configuration_has(project, aws):
    aws.create_zone("example.com")
    project.write(
        "main.tf",
        """
        data "aws_route53_zone" "z" { name = "example.com" }
        module "m" {
          source   = "./m"
          for_each = toset([data.aws_route53_zone.z.name])
        }
        """,
    )
    project.write("m/main.tf", 'resource "terraform_data" "a" { count = 1 }')
    module = 'module.m["example.com"]'
    for address in (
        f"{module}.terraform_data.a",
        f"{module}.terraform_data.a[1]",
        'module.m["example.net"].terraform_data.a[0]',
        "terraform_data.a",
    ):
        assert "Resource not in the configuration" in project.run("import", address, "abc").stderr
    assert project.run("import", f"{module}.terraform_data.a[0]", "abc").code == 0
    assert "already managed" in project.run("import", f"{module}.terraform_data.a[0]", "abc").stderr
    assert project.plan().is_empty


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
    assert project.plan(run=2).is_empty


def test_a_round_deletes_only_after_a_typed_yes(project):
    project.write("main.tf", DEFERRED)
    project.apply()
    # Its input stays open, as a CI job's may.
    unattended = project.start("apply", "-auto-approve", "-var=run=2")
    unattended.expect("deletes or replaces nothing without a typed yes")
    assert unattended.wait().code == 2
    assert names(project) == ["keys", "laterk1"]
    with Terminal(project, "apply", "-auto-approve", "-var=run=3") as terminal:
        terminal.expect("Enter a value")
        terminal.type("yes\n")
        terminal.expect("Apply complete!")
    assert names(project) == ["keys", "laterk3"]
    assert project.plan(run=3).is_empty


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


def test_the_summaries_of_subcommands_are_whole(project):
    listed = project.run("state", "-help").stdout.partition("Commands:")[2]
    assert "replace-provider" in listed
    assert "..." not in listed
