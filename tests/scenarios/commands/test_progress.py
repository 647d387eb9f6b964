"""What a command shows while it works. Each test holds a reply back until the display has spoken."""

import json
import os
import sys
from contextlib import closing
from threading import Event

import pytest

from tests.backends.backends import S3WithTable
from tests.scenarios.commands.test_command_line import GREETING, RECORD
from tests.scenarios.dns.test_drain import site
from tests.support.route53 import Raw, apply, write
from tests.support.terminal import Terminal

ZONES = """
resource "aws_route53_zone" "z" {
  count = 12
  name  = "example${count.index}.com"
}
resource "aws_route53_record" "www" {
  count   = 12
  zone_id = aws_route53_zone.z[count.index].id
  name    = "www"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.1"]
}
"""


@pytest.fixture
def hold(aws):
    """Holds back the next call of an action until the event that it gives is set."""
    release = Event()

    def hold(action):
        aws.fault(action, lambda _: release.wait(120) and None)
        return release

    yield hold
    release.set()


def test_a_throttled_plan_shows_a_count_that_moves(project, hold):
    project.write("main.tf", ZONES)
    project.apply()
    hold("ListResourceRecordSets")
    with Terminal(project, "plan") as terminal:
        terminal.expect("Reading records: 11 of 12")
        terminal.expect("waiting for Route 53 to answer")
    with Terminal(project, "plan", "-lock=false", env={"TRUEUP_ROUTE53_REQUEST_RATE": 0.5}) as terminal:
        terminal.expect("s left; waiting for Route 53's rate limit")


def test_an_apply_names_insync(project, aws):
    project.write("main.tf", RECORD)
    aws.insync_delay = 600
    with Terminal(project, "apply", "-auto-approve") as terminal:
        terminal.expect("Applying changes: 0 of 2; waiting for INSYNC")


@pytest.mark.parametrize(("ttl", "rest"), [(290, " (4m"), (Raw("sensitive(290)"), " [")])
def test_a_wait_for_caches_is_counted_down_unless_its_ttl_is_sensitive(project, aws, ttl, rest):
    apply(project, aws, *site("old", ttl))
    write(project, *site("new", ttl))
    with Terminal(project, "apply", "-auto-approve", "-drain=5m", "-json") as terminal:
        terminal.expect(f"waiting for cached answers of aws_route53_record.www{rest}")


def test_an_undo_counts_its_writes(project, aws, hold):
    apply(project, aws, *site("old", 60))
    hold("ChangeResourceRecordSets")
    with Terminal(project, "undo", "-auto-approve") as terminal:
        terminal.expect("Putting back records: 0 of 2")


def test_a_slow_bucket_is_named_once_and_its_history_is_counted(project, request):
    releases = {"GetItem digest": Event(), "GET /states/dns.tfstate.history/*": Event()}

    def intercept(point, forward):
        if release := releases.get(point.kind):
            release.wait(120)
        return forward()

    with closing(S3WithTable(request.getfixturevalue)) as backend:
        backend.reset(project.dir)
        project.write("main.tf", RECORD + backend.block)
        project.apply(check=False)
        backend.proxy.watch(intercept)
        with Terminal(project, "history", "-offline") as terminal:
            for _ in range(2):  # a row for each second, by when a second name would show
                terminal.expect("waiting for AWS, to read the table locks")
            releases["GetItem digest"].set()
            terminal.expect("Reading the history: 0 of 1; waiting for AWS, to read s3:")
            releases["GET /states/dns.tfstate.history/*"].set()
            assert terminal.wait() == 0
    assert "DynamoDB to answer" not in terminal.shown


def test_a_command_that_reports_nothing_is_still_not_silent(project):
    os.mkfifo(project.dir / "pipe")
    with Terminal(project, "state", "push", "pipe") as terminal:
        terminal.expect("Still running state")


def test_a_prompt_stays_while_another_command_waits_for_the_lock(project):
    project.write("main.tf", GREETING)
    with Terminal(project, "apply") as asking:
        asking.expect("Enter a value")
        with Terminal(project, "plan", "-lock-timeout=5m") as waiting:
            waiting.expect("Still waiting for the state lock")
        asking.type("no\n")
        asking.expect("cancelled")
    assert "\x1b[J" not in asking.shown.partition("Enter a value")[2].partition("no")[0]


def test_json_stays_clean_beside_a_terminal(project, aws, hold):
    project.write("main.tf", RECORD)
    release = hold("CreateHostedZone")
    redirected = "/bin/sh", "-c", 'exec "$@" > out.json', "sh", sys.executable, "-m", "trueup"
    with Terminal(project, "apply", "-auto-approve", "-json", program=redirected) as terminal:
        terminal.expect("Applying changes: 0 of 2")
        terminal.expect("waiting for Route 53 to answer CreateHostedZone")
        release.set()
        assert terminal.wait() == 0
    messages = [json.loads(line) for line in (project.dir / "out.json").read_text().splitlines()]
    assert "apply_complete" in {message["type"] for message in messages}


def test_the_holder_of_a_lock_cannot_steer_the_terminal(project):
    project.write("main.tf", GREETING)
    with Terminal(project, "apply", env={"LOGNAME": "a\x1b[8m\nb"}) as asking:
        asking.expect("Enter a value")
        refusal = project.run("plan", "-lock-timeout=2s").stderr
    assert "Who:       a\\x1b[8m\\nb@" in refusal and "\nb@" not in refusal
