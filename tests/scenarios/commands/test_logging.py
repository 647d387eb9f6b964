"""TF_LOG says what a run did, and gives nothing away."""

import json
import re

import pytest

from tests.support.tiny_provider.plugin_dir import Things, Tiny, thing
from trueup.sandbox.wire import Reply

LINE = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]{12}Z \[(TRACE|DEBUG|INFO|WARN|ERROR)\] [\w.]+: [ -~]+")
CONFIG = """
provider "aws" {
  access_key = "AKIAhushACCESS"
  secret_key = "hush-secret-key"
  token      = "hush-token"
}
variable "secret" {
  default   = "hush"
  sensitive = true
}
resource "aws_route53_zone" "main" { name = "${var.secret}.example" }
resource "aws_route53_record" "txt" {
  for_each = toset(["a\\nforged\\u2028\\u001b[2J"])
  zone_id  = sensitive(aws_route53_zone.main.zone_id)
  name     = var.secret
  type     = "TXT"
  ttl      = 60
  records  = [var.secret]
}
"""
PLAIN = 'resource "aws_route53_zone" "main" { name = "example.com" }'


def test_the_log_tells_of_every_step_and_holds_no_secret(project, aws):
    project.write("main.tf", CONFIG)
    aws.insync_delay = 0.3
    refusal = b"<ErrorResponse><Error><Code>Throttling</Code><Message>hush</Message></Error>"
    refusal += b"<RequestId>id-1\nforged</RequestId></ErrorResponse>"
    aws.fault("ChangeResourceRecordSets", Reply(400, refusal))

    result = project.apply(env={"TF_LOG": "trace", "TF_LOG_PATH": "log"}, check=False)

    log = (project.dir / "log").read_text()
    assert [line for line in log.splitlines() if not LINE.fullmatch(line)] == []
    assert log.count(": AWS call ") == len(aws.log.requests)
    for expected in (
        r'operation=ChangeResourceRecordSets status=400 error=Throttling request_id="id-1\nforged"',
        "Retrying cause=Throttling retry=1",
        "Waiting for INSYNC change=/change/",
        "Journal entry kind=zone",
        "Journal entry kind=batch",
        "Sending a batch",
        'address="aws_route53_record.txt[',
    ):
        assert expected in log
    assert "hush" not in log and aws.zone_id("hush.example") not in log
    assert (project.dir / "log").stat().st_mode & 0o777 == 0o600
    assert result.errors == ""


def test_the_log_tells_of_a_wait_for_the_rate_limit(project):
    """At this rate even a full bucket holds less than a new zone takes."""
    project.write("main.tf", CONFIG.partition('resource "aws_route53_record"')[0])
    log = project.apply(env={"TF_LOG": "trace", "TRUEUP_ROUTE53_CHANGE_RATE": 0.133}, check=False).errors
    assert "Waiting for the rate limit" in log and "hush" not in log
    assert all(map(LINE.fullmatch, log.splitlines()))


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({"TF_LOG": "INFO"}, {"INFO"}),
        ({"TF_LOG": "off"}, set()),
        ({"TF_LOG_PROVIDER": "TRACE"}, set()),
        ({"TF_LOG": "DEBUG", "TF_LOG_PATH": "/dev/full"}, set()),
    ],
)
def test_standard_error_gets_the_levels_asked_for(project, aws, env, expected):
    project.write("main.tf", PLAIN)
    aws.insync_delay = 0.1
    lines = project.apply(env=env, check=False).errors.splitlines()
    assert {LINE.fullmatch(line)[1] for line in lines} == expected


def test_bad_settings_stop_nothing(project):
    project.write("main.tf", PLAIN)
    errors = project.apply(env={"TF_LOG": "1", "TF_LOG_PATH": "missing/log"}, check=False).stderr
    assert "no log level" in errors and "Cannot open the log" in errors and "AWS call" in errors


def test_json_lines_are_appended(project):
    project.write("main.tf", PLAIN)
    project.write("log", '{"@message": "earlier"}\n')
    project.apply(env={"TF_LOG": "JSON", "TF_LOG_PATH": "log"}, check=False)
    first, *rest = map(json.loads, (project.dir / "log").read_text().splitlines())
    assert first == {"@message": "earlier"}
    assert ("CreateHostedZone", 201) in [(line.get("operation"), line.get("status")) for line in rest]


def test_a_providers_own_log_comes_only_when_asked_for(project, tmp_path):
    tiny = Tiny(tmp_path / "tiny")
    says = r"""printf '{"@level":"trace","@message":"fine print"}\n[WARN] %s at %s\rforged\n' """
    says += '"$MY_TOKEN" "$TF_LOG_PROVIDER_TINY" >&2'
    tiny.script(says + "\n" + tiny.binary.read_text().splitlines()[1])
    Things(project, tiny).write('provider "tiny" { token = "hush-hush" }', thing("a"))

    own = project.apply(env={"TF_LOG": "TRACE"}, check=False).stderr
    theirs = project.plan(env={"TF_LOG_PROVIDER": "DEBUG", "MY_TOKEN": "hush-hush"}).errors

    assert "Plugin call provider=tiny method=ApplyResourceChange" in own
    assert "hush" not in own and "forged" not in own
    (line,) = theirs.splitlines()
    assert "[WARN] provider.plugin: " in line and r"(sensitive value) at DEBUG\rforged" in line


def test_logging_is_not_imported_while_it_is_off(project):
    project.write("main.tf", PLAIN)
    imports = project.run("validate", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert re.search(r"\| +trueup.logs$", imports, re.M) and not re.search(r"\| +logging$", imports, re.M)
