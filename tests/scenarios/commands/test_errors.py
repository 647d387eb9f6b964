"""Bad input gets a clear error and exit code 1, with nothing written and no secret shown."""

import pytest

ZONE = 'resource "aws_route53_zone" "z" {\n  name = "example.com"\n}\n'
RECORD = """resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.z.zone_id
  name    = "www"
  type    = "TXT"
  ttl     = 60
  records = ["text"]
}
"""
CYCLE = """resource "terraform_data" "a" { input = terraform_data.b.id }
resource "terraform_data" "b" { input = terraform_data.a.id }
"""
SECRET = "Hunter2Hunter2"
VARIABLE = 'variable "s" { sensitive = true }\n'


def files(project):
    return {path: path.read_bytes() for path in project.dir.rglob("*") if path.is_file()}


def refused(project, aws, **options):
    before = files(project)
    result = project.run("apply", "-auto-approve", **options)
    assert result.code == 1
    assert "Traceback" not in result.output
    assert "bug in trueup" not in result.output
    assert files(project) == before
    assert not aws.log.writes
    return result.stderr


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (RECORD.replace('"www"\n', '"www\n'), ["on main.tf line 3"]),
        (
            RECORD.replace("60", '"soon"'),
            ['main.tf line 5, in resource "aws_route53_record" "www"', "number"],
        ),
        (RECORD.replace("records", "recrods"), ["on main.tf line 6", 'Did you mean "records"?']),
        (CYCLE, ["ycle", "terraform_data.a", "terraform_data.b"]),
    ],
    ids=["syntax", "type", "argument", "cycle"],
)
def test_a_faulty_configuration(project, aws, text, expected):
    project.write("main.tf", text + ZONE)
    error = refused(project, aws)
    assert [part for part in expected if part not in error] == []
    assert project.run("validate").code == 1


def test_missing_credentials(project, aws):
    project.write("main.tf", ZONE)
    assert "credentials" in refused(project, aws, env={"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""})


def test_a_denied_write(project, aws):
    project.write("main.tf", ZONE)
    aws.deny("CreateHostedZone")
    result = project.run("apply", "-auto-approve")
    assert result.code == 1
    assert "CreateHostedZone" in result.stderr
    assert "main.tf line 1" in result.stderr
    assert (aws.zones(), project.state()["resources"]) == ([], [])


def test_a_denied_read(project, aws):
    project.write("main.tf", ZONE)
    project.apply()
    project.write("record.tf", RECORD)
    aws.log.clear()
    aws.deny("ListResourceRecordSets")
    assert "ListResourceRecordSets" in refused(project, aws)


@pytest.mark.parametrize("text", ['{"version": 4, "resources": [', '{"version": 4, "resources": 7}'])
def test_a_damaged_state(project, aws, text):
    project.write("main.tf", ZONE)
    project.write("terraform.tfstate", text)
    assert "terraform.tfstate" in refused(project, aws)


def test_windows_files_read_like_clean_ones(project):
    text = 'variable "v" {}\noutput "o" {\n  value = [\n    var.v, # one\n    "two",\n  ]\n}\n'
    files = {"main.tf": text, "terraform.tfvars": 'v = "one"\n'}
    for name, content in files.items():
        project.write(name, content)
    project.apply()
    for name, content in files.items():
        (project.dir / name).write_bytes(content.replace("\n", "\r\n").encode("utf-8-sig"))
    assert project.plan().is_empty


def test_a_secret_is_in_no_plan_or_log(project):
    record = RECORD.replace('"text"', "var.s").replace('= "www"', "= var.s")
    rest = """
resource "terraform_data" "value" { input = { a = var.s } }
resource "terraform_data" "key" { input = { (var.s) = 1 } }
resource "terraform_data" "command" {
  provisioner "local-exec" { command = "echo ${var.s}" }
}
output "o" {
  value     = var.s
  sensitive = true
}
"""
    project.write("main.tf", VARIABLE + ZONE + record + rest)
    for arguments, value in [
        (["apply", "-auto-approve"], SECRET),
        (["plan", "-out=saved"], SECRET + "x"),
        (["show", "saved"], ""),
        (["apply", "saved"], ""),
        (["show"], ""),
        (["output"], ""),
        (["destroy", "-auto-approve"], SECRET),
    ]:
        result = project.run(*arguments, env={"TF_VAR_s": value})
        assert result.code == 0
        assert SECRET.lower() not in result.output.lower(), arguments


def test_a_secret_is_in_no_error(project, aws):
    uses = ["tonumber(var.s)", "{ a = 1 }[var.s]", "var.s + 1", "file(var.s)", "jsondecode(var.s)", "var.s"]
    outputs = "".join(f'output "o{n}" {{ value = {use} }}\n' for n, use in enumerate(uses))
    record = RECORD.replace('"TXT"', '"A"').replace('"text"', "var.s")
    project.write("main.tf", VARIABLE + ZONE + record + outputs)
    project.write("terraform.tfvars", f's = "{SECRET}"')
    error = refused(project, aws)
    assert error.count("main.tf line") == len(uses) + 1
    assert SECRET not in error
    project.write("terraform.tfvars", f's = "{SECRET}')
    assert SECRET not in refused(project, aws)


def test_a_secret_name_is_hidden_in_any_spelling(project, aws):
    record = RECORD.replace('= "www"', "= var.s")
    clash = record.replace('"www"', '"other"').replace("TXT", "CNAME").replace("text", "example.net")
    lookup = 'data "aws_route53_zone" "absent" { name = "${var.s}." }'
    project.write("main.tf", VARIABLE + ZONE + record + clash + lookup)
    error = refused(project, aws, env={"TF_VAR_s": SECRET})
    assert "A CNAME cannot share its name" in error and "The record is sensitive" in " ".join(error.split())
    assert "named (sensitive value)" in error
    assert SECRET.lower() not in error.lower()


def test_a_bug_is_named_as_one(project):
    project.write("broken/click.py", f'raise RuntimeError("{SECRET}")')
    env = {"PYTHONPATH": str(project.dir / "broken")}
    result = project.run("plan", env=env)
    assert result.code == 1
    assert "This is a bug in trueup: RuntimeError" in result.stderr
    assert SECRET not in result.stderr
    assert "Traceback" in project.run("plan", env={**env, "TRUEUP_DEBUG": "1"}).stderr


@pytest.mark.parametrize(
    ("written", "instead", "expected"),
    [
        ("ttl     = 60", "ttl = 60\nweight = 1", 'a block of type "weighted_routing_policy"'),
        ('name = "example.com"', 'name = "example.com"\nvpc_id = "vpc-1"', 'a block of type "vpc"'),
        ('["text"]', '"text"', "Put it in brackets"),
        ('["text"]', '["${aws_route53_zone.z.name_servers}"]', "Leave out the brackets"),
        ("aws_route53_record", "aws_route53_recrod", 'The type "aws_route53_recrod" needs the provider'),
    ],
)
def test_a_common_slip_is_told_its_way_out(project, aws, written, instead, expected):
    project.write("main.tf", (ZONE + RECORD).replace(written, instead))
    assert expected in refused(project, aws)


def test_a_zone_that_the_sandbox_lacks_is_not_blamed_on_credentials(project, aws):
    project.write("main.tf", ZONE.replace("resource", "data"))
    inside = {"TRUEUP_SANDBOX": aws.url, "TRUEUP_SANDBOX_DIR": str(project.dir)}
    assert "The sandbox starts empty" in refused(project, aws, env=inside)
