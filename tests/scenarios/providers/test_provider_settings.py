"""The `provider "aws"` block decides which account is changed, except inside the sandbox."""

import pytest

from tests.unit.state.samples import Remote, resource, state_text

ZONE = 'resource "aws_route53_zone" "z" { name = "example.com" }\n'
ROLE = "arn:aws:iam::111111111111:role/dns"
NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}


def provider(body):
    return f'provider "aws" {{\n{body}\n}}\n'


def signers(aws):
    """The key, or the role, by which each zone was created."""
    keys = [request.access_key for request in aws.log.requests if request.operation == "CreateHostedZone"]
    return sorted(aws.sts.sessions[key].split("/")[1] if key in aws.sts.sessions else key for key in keys)


def test_each_configuration_uses_its_own_credentials(project, aws):
    project.write("keys", "[team]\naws_access_key_id = team\naws_secret_access_key = s\n")
    blocks = {
        "keys": 'access_key = "typed"\nsecret_key = sensitive("s")',
        "profile": 'profile = "team"\nshared_credentials_files = ["keys"]',
        "role": f'assume_role {{ role_arn = "{ROLE}" }}\nallowed_account_ids = ["111111111111"]',
        "web": f'assume_role_with_web_identity {{\nrole_arn = "{ROLE}-web"\nweb_identity_token = "token"\n}}',
    }
    for name, body in blocks.items():
        zone = f'resource "aws_route53_zone" "{name}" {{\nprovider = aws.{name}\nname = "{name}.test"\n}}\n'
        project.write(f"{name}.tf", provider(f'alias = "{name}"\n{body}') + zone)
    project.write("main.tf", ZONE)
    project.apply()
    assert signers(aws) == ["dns", "dns-web", "team", "testing", "typed"]


def test_the_arguments_of_provider_3_keep_their_meaning(project, aws):
    project.env = NO_KEYS
    project.write("keys", "[default]\naws_access_key_id = team\naws_secret_access_key = s\n")
    former = f"""
    shared_credentials_file = "keys"
    skip_get_ec2_platforms  = true
    s3_force_path_style     = true
    endpoints {{ macie = "{aws.url}" }}
    assume_role {{
      role_arn         = "{ROLE}"
      duration_seconds = var.seconds
    }}
    """
    project.write("main.tf", provider(former) + ZONE + 'variable "seconds" {}')
    assert "must be from 15m to 12h" in project.run("plan", "-var=seconds=899").text
    project.apply(seconds=900)
    assert signers(aws) == ["dns"]
    assert {r.access_key for r in aws.log.requests if r.operation == "AssumeRole"} == {"team"}


def test_a_module_may_configure_an_alias_that_it_declares(project, aws):
    declared = "terraform {\nrequired_providers {\naws = { configuration_aliases = [aws.west] }\n}\n}\n"
    zone = 'resource "aws_route53_zone" "z" {\nprovider = aws.west\nname = "example.com"\n}\n'
    project.write("main.tf", 'module "mail" { source = "./mail" }')
    project.write("mail/main.tf", declared + zone)
    assert "Missing required provider configuration" in project.run("plan").text
    project.write("mail/provider.tf", provider('alias = "west"\naccess_key = "west"\nsecret_key = "s"'))
    project.apply()
    assert signers(aws) == ["west"]


def test_the_endpoints_block_is_honoured(project, aws):
    project.env = {"AWS_ENDPOINT_URL": f"{aws.url}/wrong", "AWS_REGION": None}
    endpoints = f'endpoints {{\nroute53 = "{aws.url}"\nopsworks = "{aws.url}"\n}}'
    project.write("main.tf", provider(f'region = "eu-west-1"\n{endpoints}') + ZONE)
    project.apply()
    assert aws.zones() == ["example.com"]


@pytest.mark.parametrize(
    ("body", "variables", "message"),
    [
        ("", NO_KEYS, "No AWS credentials found"),
        ("", {"AWS_REGION": None}, "No AWS region is set"),
        ('profile = "typo"', {}, "Unknown AWS profile"),
        ('allowed_account_ids = ["111111111111"]', {}, "main.tf line 2"),
        ('secret_key = "hunter2"', {}, "must be set together"),
        ('shared_config_file = "keys"', {}, 'Did you mean "shared_config_files"?'),
        (f'assume_role {{\nrole_arn = "{ROLE}"\nmfa_serial = "x"\n}}', {}, "mfa_serial"),
        ("assume_role { role_arn = terraform_data.later.id }", {}, "known only after apply"),
    ],
)
def test_nothing_is_written_until_the_account_is_certain(project, aws, body, variables, message):
    project.write("main.tf", provider(body) + ZONE + 'resource "terraform_data" "later" {}')
    result = project.run("apply", "-auto-approve", env=variables)
    assert result.code == 1 and message in result.text, result.output
    assert "hunter2" not in result.output
    assert set(aws.log.counts) <= {"GetCallerIdentity"}
    assert [path.name for path in project.dir.iterdir()] == ["main.tf"]


def test_a_denied_read_is_not_taken_for_a_deleted_zone(project, aws):
    project.write("main.tf", ZONE)
    project.apply()
    before = project.state()
    aws.deny("*")
    result = project.run("apply", "-auto-approve")
    assert result.code == 1 and "AWS denied the request" in result.text and "IAM policy" in result.text
    assert project.state() == before


def test_the_sandbox_reaches_neither_the_backend_nor_the_account(project, aws):
    """Here the suite's own AWS plays the real one."""
    remote = Remote(aws)
    remote.put(state := state_text(resource("real")).encode())
    backend = f'bucket = "states"\nkey = "dns.tfstate"\nendpoints = {{ s3 = "{aws.url}" }}'
    project.write("backend.tf", f'terraform {{\nbackend "s3" {{\n{backend}\n}}\n}}')
    endpoints = f'endpoints {{\nroute53 = "{aws.url}"\nsts = "{aws.url}"\n}}'
    project.write("main.tf", provider(f'assume_role {{ role_arn = "{ROLE}" }}\n{endpoints}') + ZONE)
    assert project.run("init").code == 0
    aws.log.clear()
    script = "trueup init -force-copy && trueup apply -auto-approve && trueup plan -detailed-exitcode"
    result = project.run("sandbox", ".", "--", "sh", "-c", script)
    assert result.code == 0 and "1 added, 0 changed, 0 destroyed" in result.text, result.output
    assert (aws.log.requests, remote.keys(), remote.get()) == ([], ["dns.tfstate"], state)


@pytest.mark.parametrize(
    "command",
    [
        "apply -auto-approve -state=../real.tfstate",
        "apply -auto-approve -backup=../real.tfstate",
        "state rm -state=link terraform_data.a",
        "state mv -state-out=../real.tfstate terraform_data.a terraform_data.b",
        "-chdir=.. state push -force real.tfstate",
    ],
)
def test_the_sandbox_touches_no_state_outside_its_copy(project, aws, command):
    project.env = {"TRUEUP_SANDBOX": aws.url, "TRUEUP_SANDBOX_DIR": project.dir}
    project.write("main.tf", ZONE)
    project.write("terraform.tfstate", state := state_text(resource("a")))
    (project.dir / "link").symlink_to(real := project.write("../real.tfstate", state))
    assert "State outside the sandbox" in project.run(*command.split()).text
    assert real.read_text() == state
