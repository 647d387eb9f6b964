"""Time and memory have limits, and a long wait says what it is for."""

import pytest

from tests.support.project import refused
from tests.support.route53 import apply, live, record, write
from tests.support.state_servers import HttpServer


def doubled(expression, first="[1]", times=40):
    lines = (f"x{n + 1} = {expression.replace('X', f'local.x{n}')}" for n in range(times))
    return (
        f"locals {{\nx0 = {first}\n"
        + "\n".join(lines)
        + f'\n}}\noutput "o" {{ value = jsonencode(local.x{times}) == "" }}'
    )


def nested(depth):
    inner = f"jsonencode(x{depth})"
    for n in reversed(range(depth)):
        inner = f"[for x{n + 1} in [[x{n}, x{n}]] : {inner}]"
    return f'output "o" {{ value = [for x0 in [1] : {inner}] }}'


LOOPS = "[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : c]]]"
DIRECTIVES = '"' + "%{for a in range(1000)}" * 3 + "%{endfor}" * 3 + '"'


@pytest.mark.parametrize(
    ("text", "title"),
    [
        (doubled("concat(X, X)"), "Value too large"),
        (doubled("[X, X]"), "Value too large"),
        (doubled("{ a = X, b = X }"), "Value too large"),
        (doubled('join("", [X, X])', '"a"', 27), "at most 67,108,864 characters"),
        (doubled('format("%s%s", X, X)', '"a"', 27), "at most 67,108,864 characters"),
        (doubled('replace(X, "a", X)', '"aa"', 6), "at most 67,108,864 characters"),
        (doubled('replace(X, "/a/", X)', '"aa"', 6), "at most 67,108,864 characters"),
        (nested(30), "Value too large"),
        (f'output "o" {{ value = {LOOPS} }}', "Too many iterations"),
        (f'output "o" {{ value = {DIRECTIVES} }}', "Too many iterations"),
    ],
    ids=[
        "concat",
        "tuples",
        "objects",
        "join",
        "format",
        "replace",
        "regex",
        "inside loops",
        "loops",
        "template",
    ],
)
def test_a_small_file_cannot_ask_for_everything(project, text, title):
    project.write("main.tf", text)
    said = refused(project, "plan")
    assert title in said and "main.tf line" in said


def test_a_write_that_is_never_answered_is_looked_up(project, aws, deadline_clock):
    apply(project, aws)
    reply = aws.hold("ChangeResourceRecordSets", after=True)
    write(project, record("www", "www", "A", "192.0.2.1"))
    running = project.start("apply", "-auto-approve", env={"TRUEUP_AWS_TIMEOUT": 900})
    reply.wait()
    deadline_clock.advance(900)
    assert running.wait().code == 0 and project.plan().is_empty
    assert live(aws) == {"www A": ["192.0.2.1"]} and len(aws.log.batches) == 1


def test_a_reply_that_drips_meets_the_deadline(project, aws):
    with HttpServer() as server:
        server.fault("GET", "", "trickle", times=9)
        provider = f'provider "aws" {{\n max_retries = 1\n endpoints {{ route53 = "{server.url}" }}\n}}\n'
        write(project, provider, zone='data "aws_route53_zone" "z" { zone_id = "Z1" }\n')
        assert "read zone Z1" in refused(project, "plan", env={"TRUEUP_AWS_TIMEOUT": 1})


def test_a_long_wait_is_named(project, aws):
    apply(project, aws)
    reply = aws.hold("GetHostedZone")
    running = project.start("plan", stdin="")
    running.expect("waiting for Route 53 to answer GetHostedZone")
    reply.release()
    result = running.wait()
    assert result.code == 0 and "waiting for Route 53" in result.stderr
