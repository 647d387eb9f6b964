"""`trueup sandbox`. Here the `aws` fixture plays the real account, which nothing may reach."""

import json
import os
import shutil
import signal
import sys

import pytest

RECORD = """
variable "address" {}
resource "aws_route53_zone" "z" { name = "example.com" }
resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.z.zone_id
  name    = "www"
  type    = "A"
  ttl     = 60
  records = [var.address]
}
"""
LIVE = """
terraform {
  backend "s3" {
    bucket    = "states"
    key       = "dns"
    endpoints = { s3 = "URL" }
  }
}
provider "aws" {
  profile = "production"
  endpoints {
    route53 = "URL"
    sts     = "URL"
  }
}
module "dns" {
  source  = "../modules/dns"
  address = trimspace(file("../data/${"address"}.txt"))
}
"""
ASK = """
import os, dns.message, dns.query
query = dns.message.make_query("www.example.com", "A")
print(dns.query.udp(query, "127.0.0.1", 30, int(os.environ["TRUEUP_SANDBOX_DNS_PORT"])).answer[0])
"""
DATA = 'resource "terraform_data" "a" {}\n'


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def inside(project, aws):
    def inside(script, directory=".", code=0, **options):
        before = contents(project.dir)
        aws.log.clear()
        result = project.run("sandbox", directory, "--", "sh", "-ec", script, **options)
        assert result.code == code, result.output
        assert contents(project.dir) == before
        assert aws.log.requests == []
        return result

    return inside


def test_a_live_configuration_is_applied_and_answers_in_dns(project, aws, inside):
    project.write("live/main.tf", LIVE.replace("URL", aws.url))
    project.write("live/ask.py", ASK)
    project.write("modules/dns/main.tf", RECORD)
    project.write("data/address.txt", "192.0.2.1\n")
    script = f"trueup apply -auto-approve; trueup plan -detailed-exitcode; '{sys.executable}' ask.py"
    result = inside(script, "live", env={"AWS_ENDPOINT_URL_ROUTE_53": aws.url, "AWS_PROFILE": "production"})
    assert result.stdout.endswith("www.example.com. 60 IN A 192.0.2.1\n")


def test_no_way_leads_to_the_real_state(project, inside):
    state = project.dir / "terraform.tfstate"
    project.write("main.tf", f'terraform {{\n backend "local" {{ path = "{state}" }}\n}}\n' + DATA)
    project.apply()
    (project.dir / "link").symlink_to(state)
    (project.dir / "terraform.tfstate.d").symlink_to(project.dir)
    env = {"TF_DATA_DIR": project.dir / ".terraform", "TF_CLI_ARGS": f"-state={state}"}
    assert "1 added" in inside("test ! -e link; trueup apply -auto-approve", env=env).stdout
    for script in (
        f"trueup destroy -auto-approve -state='{state}'",
        f"trueup plan -out='{state}'",
        f"trueup -chdir='{project.dir}' destroy -auto-approve",
        f"ln -s '{state}' terraform.tfstate; trueup destroy -auto-approve",
    ):
        assert "State outside the sandbox" in inside(script, code=1).stderr


def test_a_plan_saved_outside_and_a_provisioner_are_refused(project, inside):
    command = f"touch '{project.dir}/ran'"
    project.write(
        "main.tf", DATA.replace("{}", f'{{\n provisioner "local-exec" {{ command = "{command}" }}\n}}')
    )
    project.plan("-out=saved")
    assert "another backend" in inside("trueup apply saved", code=1).stderr
    assert "rovisioner" in inside("trueup apply -auto-approve", code=1).stderr
    project.write("main.tf", DATA.replace("{}", '{\n provisioner "remote-exec" { inline = ["true"] }\n}'))
    assert "Provisioner refused in the sandbox" in inside("trueup apply -auto-approve", code=1).stderr


def test_the_copy_holds_what_is_named_and_no_link(project, inside):
    project.write("main.tf", 'module "m" { source = "./modules/inner" }')
    project.write("examples/one/main.tf", 'module "m" { source = "../.." }')
    for name in ("modules/inner/main.tf", "shared/versions.tf", "unrelated/main.tf", "notes.txt"):
        project.write(name, "")
    one = project.dir / "examples/one"
    for name, target in {"versions.tf": "../../shared/versions.tf", "shared": "../../shared"}.items():
        (one / name).symlink_to(target)
    for name, target in {"loop": ".", "up": "..", "dangling": "absent", "itself": "itself"}.items():
        (one / name).symlink_to(target)
    os.mkfifo(one / "pipe")
    result = inside("echo edit | tee versions.tf shared/new >&2; cd ../..; find . ! -type d", "examples/one")
    copied = ["main.tf", "shared/new", "shared/versions.tf", "versions.tf"]
    expected = [*(f"./examples/one/{name}" for name in copied), "./main.tf", "./modules/inner/main.tf"]
    assert sorted(result.stdout.split()) == expected


@pytest.mark.real
def test_installed_providers_are_used_and_left_alone(project, inside):
    project.write("main.tf", 'resource "random_id" "a" { byte_length = 1 }')
    project.init()
    assert "1 added" in inside("trueup apply -auto-approve; rm -r .terraform").stdout
    assert not project.plan().is_empty


def test_the_environment_leads_only_to_the_sandbox(aws, inside):
    outside = dict.fromkeys(("AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3", "TF_WORKSPACE", "TF_VAR_a"), "given")
    lines = inside("env", env=outside).stdout.splitlines()
    found = dict(line.split("=", 1) for line in lines if "=" in line)
    assert outside.keys() & found.keys() == {"TF_VAR_a"}
    assert found["AWS_ENDPOINT_URL"] == found["TRUEUP_SANDBOX"] != aws.url
    assert found["AWS_ACCESS_KEY_ID"] == "sandbox"
    assert not os.path.exists(found["TRUEUP_SANDBOX_DIR"])


def test_a_shell_by_default_and_its_exit_code(project):
    result = project.run("sandbox", ".", stdin="echo hello; exit 7", env={"SHELL": "/bin/sh"})
    assert (result.code, result.stdout) == (7, "hello\n")
    assert "dig @127.0.0.1" in result.stderr and 'Type "exit"' in result.stderr


@pytest.mark.parametrize(
    ("shell", "start_up"),
    [
        ("bash", "PS1='own> '"),
        ("bash", "PROMPT_COMMAND='PS1=\"own> \";'"),
        ("zsh", "PS1='own> '"),
        ("sh", ""),
    ],
)
def test_the_users_own_prompt_gets_a_mark(project, shell, start_up):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    home = project.write(f"home/.{shell}rc", start_up).parent
    # With no terminal, a shell prompts only if it is told to.
    wrapper = project.write(f"bin/{shell}", f'#!/bin/sh\nexec {program} "$@" -i\n')
    wrapper.chmod(0o755)
    env = {"SHELL": wrapper, "HOME": home, "PS1": "own> "}
    result = project.run("sandbox", ".", stdin="true\nexit\n", env=env)
    assert result.output.count("(sandbox) own> ") == 2 and "(sandbox) (sandbox)" not in result.output


def test_leaving_a_shell_says_which_account_comes_next(project):
    result = project.run("sandbox", ".", stdin="echo exit | trueup sandbox .", env={"SHELL": "/bin/sh"})
    inner, outer = (line for line in result.stderr.splitlines() if line.startswith("Left the sandbox"))
    assert "still in the sandbox" in inner and "your own files and AWS account" in outer


def test_a_signal_reaches_the_command_and_the_copy_is_removed(project):
    running = project.start("sandbox", ".", "--", "sh", "-c", "echo copy=$PWD; exec sleep 600")
    running.expect("copy=")
    running.send_signal(signal.SIGTERM)
    result = running.wait()
    assert result.code == 128 + signal.SIGTERM
    assert not os.path.exists(result.stdout.strip().removeprefix("copy="))


def test_mistakes(project):
    assert "does not exist" in project.run("sandbox", "absent").stderr
    assert "Cannot run the command" in project.run("sandbox", ".", "--", "./absent").stderr
    project.write("bare/sitecustomize.py", "import sys; sys.modules['moto'] = None")
    result = project.run("sandbox", ".", "--", "true", env={"PYTHONPATH": project.dir / "bare"})
    assert (result.code, '"sandbox" extra' in result.stderr) == (1, True)
    assert "pipx install --force" in result.stderr


@pytest.mark.parametrize("place", ["data", "../data", "{project}/../data"])
def test_the_modules_come_from_the_data_folder_that_is_set(project, inside, place):
    place = place.format(project=project.dir)
    source = "git::https://example.invalid/dns.git"
    project.write("main.tf", f'module "m" {{ source = "{source}" }}')
    project.write(f"{place}/modules/m/main.tf", DATA)
    project.write(f"{place}/environment", "production")
    manifest = {"Modules": [{"Key": "m", "Source": source, "Dir": f"{place}/modules/m"}]}
    project.write(f"{place}/modules/modules.json", json.dumps(manifest))
    before = contents(project.dir / place)
    script = "trueup workspace show; trueup apply -auto-approve; trueup workspace new other"
    said = inside(script, env={"TF_DATA_DIR": place}).stdout
    assert said.startswith("default\n") and "1 added" in said
    assert contents(project.dir / place) == before
