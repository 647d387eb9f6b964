"""Every story is interrupted in every way, and one more apply must leave what an undisturbed run does.

TRUEUP_TEST_SEED picks other points, and TRUEUP_TEST_SCALE multiplies the number of cases.
"""

import os
from contextlib import contextmanager
from itertools import cycle, islice
from random import Random
from signal import SIGINT, SIGKILL

import pytest

from tests.faults.stage import Call, Fault, Rehearsal, Stage
from tests.faults.stories import STORIES

SEED = int(os.environ.get("TRUEUP_TEST_SEED", "1"))
SCALE = int(os.environ.get("TRUEUP_TEST_SCALE", "1"))
IN_S3 = ("create", "swap-types", "replace-zone", "destroy")
BOTH = (False, True)
OF_DNS = ("Change", "Create", "DeleteHosted", "DeleteReusable")


def kills(run):
    return [Fault(call, SIGKILL, after) for call in run.writes for after in BOTH]


def disk_kills(run):
    return [Fault(point, "kill") for point in sure(run.disk)]


def interrupts(run):
    return [Fault(call, SIGINT, after) for call in run.writes for after in BOTH]


def hiccups(run):
    """A run must get over these by itself."""
    return [
        *(
            Fault(call, what, after)
            for call in run.writes
            for what in ("drop", "InternalError")
            for after in BOTH
        ),
        *(Fault(call, "drop", after=True, times=3) for call in run.writes),
    ]


def storms(run):
    """And over these."""
    return [
        *(Fault(call, "Throttling", times=8) for call in sure(run.calls)),
        *(Fault(call, "PriorRequestNotComplete", times=8) for call in run.writes),
        *(Fault(call, "ExpiredToken") for call in run.writes),
    ]


def outages(run):
    """From some request on, AWS does nothing more. A refusal comes only before a request takes effect."""
    return [
        *(Fault(call, what, True, outage=True) for call in run.writes for what in ("drop", "InternalError")),
        *(Fault(c, what, outage=True) for c in sure(run.calls) for what in ("ExpiredToken", "Throttling")),
    ]


def failures(run):
    """One kind of request fails for good, while the rest of the run goes on."""
    return [
        *(Fault(call, "drop", after, None) for call in run.writes for after in BOTH),
        *(Fault(call, "PriorRequestNotComplete", times=None) for call in run.writes),
        *(Fault(call, "AccessDenied", times=None) for call in sure(run.calls)),
    ]


def full_disks(run):
    writes = [point for point in sure(run.disk) if "pwrite" in point]
    return [Fault(point, what) for point in writes for what in ("no space", "size limit")]


def failed_uploads(run):
    puts = [
        call for call in sure(run.calls) if call.operation == "PutObject" and "tflock" not in call.subject
    ]
    return [
        Fault(call, what, after, None)
        for call in puts
        for what, after in (("InternalError", False), ("drop", True))
    ]


def s3_kills(run):
    return [Fault(call, SIGKILL, after) for call in sure(run.writes) for after in BOTH]


def sure(points):
    """Those that every run passes. How many batches and polls there are depends on the threads' timing."""

    def is_sure(point):
        if isinstance(point, Call):
            varies = point.operation == "GetChange" or point.subject.endswith("journal")
            return point.operation != "GetCallerIdentity" and (
                not varies or point.number < 1 + bool(point.subject)
            )
        return not point.startswith("journal") or int(point.split()[-1]) < 2

    return [point for point in points if is_sure(point)]


# How many cases each story gets. Besides these, it is killed before and after each of its writes.
LOCAL = {disk_kills: 2, interrupts: 1, hiccups: 2, storms: 1, outages: 1, failures: 1, full_disks: 2}
REMOTE = {s3_kills: 3, failed_uploads: 1, outages: 1}
TWICE = 1


def pick(random, faults, count):
    assert faults
    return list(islice(cycle(random.sample(faults, len(faults))), count))


@contextmanager
def case(*faults):
    try:
        yield
    except AssertionError as error:
        error.add_note(f"Seed {SEED}: {faults}")
        raise


def try_each(stage, run, faults, survives=False):
    for fault in faults:
        with case(fault):
            result = run.disturb(stage, fault)
            if fault.what in (SIGKILL, "kill"):
                assert result.code == -SIGKILL
            if survives:
                assert result.code == 0, result.output
            if result.code == 0 and not stage.leftovers():
                assert stage.outcome() == run.outcome, result.output
            else:
                run.recover(stage)
            run.check_moments(stage)


@pytest.fixture
def random(request):
    return Random(f"{SEED} {request.node.name}")


@pytest.mark.parametrize("story", STORIES)
def test_a_kill_at_each_write(project, aws, story):
    run = Rehearsal(stage := Stage(project, aws), STORIES[story])
    try_each(stage, run, kills(run))


@pytest.mark.parametrize("story", STORIES)
def test_other_faults(project, aws, story, random):
    run = Rehearsal(stage := Stage(project, aws), STORIES[story])
    for kind, count in LOCAL.items():
        faults = kind(run)
        try_each(
            stage,
            run,
            pick(random, faults, min(count * SCALE, len(faults))),
            survives=kind in (hiccups, storms),
        )


@pytest.mark.parametrize("story", IN_S3)
def test_another_machine_recovers_from_s3(project, aws, story, random):
    run = Rehearsal(stage := Stage(project, aws, s3=True), STORIES[story])
    for kind, count in REMOTE.items():
        faults = kind(run)
        try_each(stage, run, pick(random, faults, min(count * SCALE, len(faults))))


@pytest.mark.parametrize(
    ("story", "s3"), [*((s, False) for s in STORIES), ("create", True), ("replace-zone", True)]
)
def test_a_second_kill_during_recovery(project, aws, story, s3, random):
    run = Rehearsal(stage := Stage(project, aws, s3), STORIES[story])
    firsts = [Fault(call, SIGKILL, after=True) for call in run.writes if call.operation.startswith(OF_DNS)]
    for first in pick(random, firsts, TWICE * SCALE):
        with case(first):
            run.disturb(stage, first)
            if s3:
                stage.move()
            crashed = stage.save()
            run.recover(stage)
        seconds = [Fault(call, SIGKILL, True) for call in sure(stage.writes)] + disk_kills(stage)
        for second in pick(random, seconds, 2):
            with case(first, second):
                stage.restore(crashed)
                assert stage.run(run.story.command, fault=second).code == -SIGKILL
                run.recover(stage)
                run.check_moments(stage)


RIVALS = {
    "A": "203.0.113.66",
    "CNAME": "rival.example.net",
    "MX": "5 rival.example.net",
    "NS": "rival.example.net",
}


@pytest.mark.parametrize("story", [name for name, story in STORIES.items() if story.before])
def test_a_rival_edits_a_record_that_is_about_to_change(project, aws, story, random):
    run = Rehearsal(stage := Stage(project, aws), STORIES[story])
    doomed = [
        (batch.zone_id, found)
        for batch in run.batches
        for action, found in batch.changes
        if action == "DELETE" and found.type in RIVALS and not (found.alias or found.set_id)
    ]
    for zone, found in pick(random, sorted(doomed, key=lambda pair: pair[1][:2]), min(SCALE, len(doomed))):
        value = RIVALS[found.type]
        call = Call("ChangeResourceRecordSets", f"DELETE {found.name} {found.type}")

        def edit(_, zone=zone, found=found, value=value):
            aws.put(zone, found.name, found.type, value, ttl=found.ttl)

        with case(call):
            result = run.disturb(stage, Fault(call, edit))
            assert result.code == 1 and "changed by someone else" in result.text, result.output
            assert aws.records(zone)[found.name[:-1], found.type] == [value]
            assert value in run.recover(stage).stdout  # Its plan shows what it overwrites.
