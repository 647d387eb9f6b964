"""State in S3 under policies that were written for Terraform."""

import json
import signal

import pytest

from tests.scenarios.operations import test_watch
from tests.support.project import ok, refused
from tests.unit.state.samples import Remote

MAIN = """
terraform {
  backend "s3" {
    bucket = "states"
    key    = "dns.tfstate"
  }
}
variable "address" { default = "192.0.2.1" }
resource "aws_route53_zone" "z" { name = "example.com" }
resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.z.zone_id
  name    = "www"
  type    = "A"
  ttl     = 60
  records = [var.address]
}
"""
ON_THE_MACHINE = "The journal is kept on this machine"
# What each denies beside the state, and what an apply then says.
POLICIES = {
    "no delete": (["DeleteObject"], "aws s3 rm --recursive s3://states/dns.tfstate.journal/"),
    "only the state": (["GetObject", "PutObject", "DeleteObject"], ON_THE_MACHINE),
    "no listing": (["ListObjectsV2"], ON_THE_MACHINE),
    "no reading": (["GetObject"], ON_THE_MACHINE),
}


@pytest.fixture
def remote(project, aws):
    project.write("main.tf", MAIN)
    return Remote(aws)


def restrict(aws, policy):
    for operation in POLICIES[policy][0]:
        aws.fault(operation, "AccessDenied", times=None, match=lambda r: r.path != "/states/dns.tfstate")


@pytest.mark.parametrize("policy", POLICIES)
def test_it_applies_again_and_again_and_undoes(project, remote, aws, policy):
    restrict(aws, policy)
    for address in ("192.0.2.1", "192.0.2.2", "192.0.2.3"):
        result = project.apply(address=address)
        assert POLICIES[policy][1] in result.text and "interrupted" not in result.text
        assert "Old runs stay" not in result.text
    assert POLICIES[policy][1] in project.run("undo", "-auto-approve").text
    assert aws.resolve("www.example.com") == ["192.0.2.2"]
    ok(project, "state", "rm", "aws_route53_record.www")  # it is refused while a run is unfinished


@pytest.mark.parametrize("policy", ["no delete", "only the state"])
@pytest.mark.parametrize("is_widened", [False, True])
def test_a_killed_run_is_finished(project, remote, aws, policy, is_widened):
    restrict(aws, policy)
    aws.fault("CreateHostedZone", lambda _: project.running.send_signal(signal.SIGKILL), after=True)
    running = project.start("apply", "-auto-approve")
    assert running.wait().code == -signal.SIGKILL, running.output
    assert ("The backend refused the journal" in running.output) == (policy == "only the state")
    if is_widened:
        aws.clear_faults()
    assert "Recovered from an interrupted run" in project.apply().text
    assert aws.zones() == ["example.com"]
    assert "Recovered" not in project.apply(address="192.0.2.2").text


def test_an_apply_with_no_changes_removes_what_could_not_be_deleted(project, remote, aws):
    restrict(aws, "no delete")
    project.apply(check=False)
    assert "Warning" not in project.apply(check=False).text and len(remote.keys()) > 1
    aws.clear_faults()
    project.apply(check=False)
    assert remote.keys() == ["dns.tfstate"]


def test_nothing_is_changed_where_neither_place_takes_the_journal(project, remote, aws):
    project.write("main.tf", MAIN + 'resource "terraform_data" "first" {}')
    project.write(".terraform/trueup", "not a folder")
    restrict(aws, "only the state")
    assert "The journal cannot be kept" in refused(project, "apply", "-auto-approve")
    assert aws.zones() == [] and remote.keys() == []
    aws.clear_faults()
    project.apply()
    assert remote.keys() == ["dns.tfstate"]


def test_a_failed_run_is_in_the_history(project, remote, aws):
    project.apply()
    failing = 'depends_on = [aws_route53_record.www]\nprovisioner "local-exec" { command = "false" }'
    project.write("failing.tf", f'resource "terraform_data" "f" {{\n{failing}\n}}')
    refused(project, "apply", "-auto-approve", "-var=address=192.0.2.2")
    assert "192.0.2.2" in json.dumps(json.loads(ok(project, "history", "-json")))
    ok(project, "undo", "-auto-approve")
    assert aws.resolve("www.example.com") == ["192.0.2.1"]


def test_a_migration_says_that_the_history_stays_here(project, remote, aws):
    project.write("main.tf", MAIN[MAIN.index("variable") :])
    project.apply(check=False)
    project.write("main.tf", MAIN)
    restrict(aws, "only the state")
    assert "The history is kept on this machine" in ok(project, "init", "-force-copy")
    assert "192.0.2.1" in ok(project, "history")


def test_a_watch_says_that_the_journal_is_on_this_machine(project, remote, aws):
    restrict(aws, "only the state")
    scene = test_watch.Scene(project, aws)
    scene.apply(MAIN.partition("variable")[0], test_watch.record("www"))
    scene.move(test_watch.NEW)
    code, events = scene.once()
    assert (code, events[0]) == (0, ("changed", "www"))
    assert any(e["event"] == "warning" and ON_THE_MACHINE in e["message"] for e in scene.events)
