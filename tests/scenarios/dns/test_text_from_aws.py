"""What AWS says is printed as text, and without sensitive values."""

import json

import pytest

from tests.support.project import ok
from tests.support.route53 import Raw, apply, record, refused, resource, weighted, write
from trueup.sandbox.wire import AwsError

FORGED, ESCAPED = "a\nForged: \u202eyes\x9b2J", r"a\nForged: \u202eyes\u009b2J"
HIDDEN = "(sensitive value)"


def secret(value):
    return Raw(f"sensitive({json.dumps(value, ensure_ascii=False)})")


def refuse(aws, operation, message, code="InvalidChangeBatch"):
    def answer(_):
        raise AwsError(code, message)

    aws.fault(operation, answer, times=None)


def assert_escaped(output):
    assert ESCAPED in output, output
    assert "\nForged" not in output and output.replace("\n", "").isprintable(), output


def test_a_live_set_identifier_forges_no_line(project, aws):
    apply(project, aws)
    aws.put("example.com", "www.example.com", "A", "192.0.2.1", SetIdentifier=FORGED, Weight=1)
    assert_escaped(ok(project, "audit"))
    assert json.loads(ok(project, "audit", "-json"))["information"][0]["set_identifier"] == FORGED
    for block in (
        record("www", "www", "A", "192.0.2.2"),
        record("www", "www", "A", "192.0.2.1", **weighted(Raw(json.dumps(FORGED)))),
    ):
        write(project, block)
        assert_escaped(project.run("plan").output)

    write(project)
    assert_escaped(project.run("plan", "-destroy").output)
    ok(project, "adopt", "example.com", "-out=adopted.tf")
    assert_escaped(project.apply().output)


def test_adopt_escapes_the_comments_of_the_zones_that_it_lists(project, aws):
    write(project)
    aws.create_zone("example.com", HostedZoneConfig={"Comment": FORGED})
    assert_escaped(project.run("adopt", "example.org", "-out=adopted.tf").output)


@pytest.mark.parametrize("code", ["InvalidChangeBatch", "AccessDenied"])
def test_a_refusal_is_escaped_and_hides_what_it_quotes(project, aws, code):
    write(project, record("key", secret("Top Secret"), "TXT", secret("Pässword=1")))
    quoted = r"""[name='top\040secret.example.com.'] with '"P\303\244ssword=1"' """
    refuse(aws, "ChangeResourceRecordSets", quoted + FORGED, code)
    result = project.run("apply", "-auto-approve")
    assert f"""[name='{HIDDEN}.'] with '"{HIDDEN}"'""" in result.stderr
    assert "040secret" not in result.stdout
    assert_escaped(result.stderr)


def test_a_refusal_hides_a_sensitive_variable_that_is_only_part_of_a_value(project, aws):
    variable = 'variable "host" {\ndefault = "Inner.example.org"\nsensitive = true\n}\n'
    write(project, variable, record("mx", "", "MX", "10 ${var.host}"))
    refuse(aws, "ChangeResourceRecordSets", "bad host 'inner.example.org.'")
    assert f"bad host '{HIDDEN}.'" in project.run("apply", "-auto-approve").stderr


def test_a_clash_with_a_live_record_hides_its_sensitive_name(project, aws):
    apply(project, aws)
    aws.put("example.com", "xn--bcher-kva.example.com", "A", "192.0.2.1")
    text = refused(project, aws, record("shop", secret("Bücher"), "A", "192.0.2.2"))
    assert "Rule: record-exists" in text and "The record is sensitive" in text and "bcher" not in text


@pytest.mark.parametrize("name", ["Vault", "db"])
def test_audit_hides_a_sensitive_name_and_target(project, aws, name):
    apply(project, aws, record("it", secret(name), "CNAME", secret("Lost.example.com")))
    for flags in ([], ["-json"]):
        result = project.run("audit", *flags)
        assert result.code == 2 and HIDDEN in result.stdout, result.output
        assert f"{name.lower()}.example" not in result.output and "lost" not in result.output.lower()


@pytest.mark.parametrize(
    "command",
    [["plan"], ["audit"], ["watch", "-passes=1"], ["adopt", "example.com", "-out=a.tf"]],
    ids=lambda command: command[0],
)
def test_every_command_escapes_a_failed_read_and_hides_what_the_state_marks(project, aws, command):
    apply(project, aws, record("it", secret("Vault"), "A", "192.0.2.1"))
    refuse(aws, "ListResourceRecordSets", f"at vault.example.com. {FORGED}", "InvalidInput")
    result = project.run(*command)
    assert result.code == 1 and f"at {HIDDEN}" in result.output, result.output
    assert_escaped(result.output)


def test_watch_and_adopt_hide_the_sensitive_name_of_a_zone(project, aws):
    zone = resource("aws_route53_zone", "main", name=secret("Merger.example"))
    apply(project, aws, record("www", "www", "A", "192.0.2.1"), zone=zone)
    aws.put("merger.example", "www.merger.example", "A", "192.0.2.2")
    watched = project.run("watch", "-passes=1").output
    assert f"www.{HIDDEN} A" in watched and "merger" not in watched, watched
    adopted = ok(project, "adopt", aws.zone_id("merger.example"), "-out=a.tf")
    assert f"of {HIDDEN} to a.tf" in adopted
