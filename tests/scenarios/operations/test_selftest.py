"""`trueup selftest`, against a sound sandbox and against one with a rule taken out."""

import re
import signal

from tests.support.project import ok, refused
from trueup.sandbox.route53 import batch


def test_the_sandbox_agrees_and_other_zones_are_not_touched(project, aws):
    theirs = aws.create_zone("trueup-selftest-0123456789ab.test")
    said = ok(project, "selftest", "-auto-approve")
    assert "Route 53 agrees with all" in said
    assert list(aws.account.zones) == [theirs]
    assert not [request for request in aws.log.requests if theirs in request.path]
    assert all(operation in said for operation in aws.log.counts if operation != "GetCallerIdentity")
    stated = int(re.search(r"about (\d+) requests", said)[1])
    assert 0.8 * stated < len(aws.log.requests) < 1.2 * stated


def test_a_broken_rule_is_reported(project, aws, monkeypatch):
    monkeypatch.setattr(batch, "_check_size", lambda changes: None)
    result = project.run("selftest", "-auto-approve")
    assert result.code == 2
    assert {"batch-elements", "batch-characters"} <= set(re.findall(r"differs +(\S+)", result.output))
    assert "Found: It accepted a larger one." in result.text and aws.zones() == []


def test_it_states_its_terms_and_asks(project, aws):
    result = project.run("selftest", stdin="no\n")
    assert result.code == 1 and "Cost:" in result.text and "Permissions" in result.text
    assert "-auto-approve" in refused(project, "selftest", "-input=false")
    assert not aws.log.writes


def stopped(project, aws, number):
    aws.fault("ChangeResourceRecordSets", lambda _: project.running.send_signal(number), after=True, skip=5)
    with aws.draining():
        running = project.start("selftest", "-auto-approve", stdin="")
        result = running.wait()
        running.close()
    return result


def test_an_interrupted_run_deletes_its_zone(project, aws):
    for number in (signal.SIGINT, signal.SIGTERM):
        assert stopped(project, aws, number).code == 1
        assert aws.zones() == []


def test_the_next_run_deletes_what_a_killed_one_left(project, aws):
    stopped(project, aws, signal.SIGKILL)
    (left,) = aws.zones()
    assert f"Deleted {left}" in ok(project, "selftest", "-auto-approve")
    assert aws.zones() == []
