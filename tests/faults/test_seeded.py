"""Every story is interrupted in every way, and one more apply must leave what an undisturbed run does.

TRUEUP_TEST_SEED picks other points, and TRUEUP_TEST_SCALE multiplies the number of cases.
"""

import json
import os
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from random import Random
from signal import SIGINT, SIGKILL

import pytest

from tests.faults.stage import JOURNAL, Call, Fault, Rehearsal, Stage
from tests.faults.stories import STORIES
from tests.support.project import ok

SEED = int(os.environ.get("TRUEUP_TEST_SEED", "1"))
SCALE = int(os.environ.get("TRUEUP_TEST_SCALE", "1"))
IN_S3 = ("swap-types", "replace-zone")
BOTH = (False, True)
RIVALS = {
    "A": "203.0.113.66",
    "CNAME": "rival.example.net",
    "MX": "5 rival.example.net",
    "NS": "rival.example.net",
}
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


# Besides a kill before and after each of its writes, a story gets cases of each of these kinds.
LOCAL = [disk_kills, hiccups, full_disks, outages, failures, storms, interrupts]
REMOTE = [s3_kills, failed_uploads, outages, s3_kills]
LEAST = 17  # cases for each story


def pick(random, choices):
    assert choices
    return random.sample(choices, min(SCALE, len(choices)))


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


def kill_twice(stage, run, random):
    """The second time, it is the run that recovers."""
    firsts = [Fault(call, SIGKILL, after=True) for call in run.writes if call.operation.startswith(OF_DNS)]
    for first in pick(random, firsts):
        with case(first):
            run.disturb(stage, first)
            if stage.remote:
                stage.move()
            crashed = stage.save()
            run.recover(stage)
        seconds = [Fault(call, SIGKILL, after=True) for call in sure(stage.writes)] + disk_kills(stage)
        with case(first, second := random.choice(seconds)):
            stage.restore(crashed)
            assert stage.run(run.story.command, fault=second).code == -SIGKILL
            run.recover(stage)
            run.check_moments(stage)


def edit_as_a_rival(stage, run, random):
    """Between the plan and the batch that would change the record."""
    doomed = [
        (found.name, found.type, found.ttl, batch.zone_id)
        for batch in run.batches
        for action, found in batch.changes
        if action == "DELETE" and found.type in RIVALS and not (found.alias or found.set_id)
    ]
    for name, type, ttl, zone in pick(random, sorted(doomed)) if run.story.before else ():
        edit = partial(stage.aws.put, zone, name, type, RIVALS[type], ttl=ttl)
        fault = Fault(Call("ChangeResourceRecordSets", f"DELETE {name} {type}"), lambda _, edit=edit: edit())
        with case(fault):
            result = run.disturb(stage, fault)
            assert result.code == 1 and "changed by someone else" in result.text, result.output
            assert stage.aws.records(zone)[name[:-1], type] == [RIVALS[type]]
            # A plan shows what it overwrites, but for the apex record of a zone that has yet to take it over.
            assert RIVALS[type] in run.recover(stage).stdout or (type, ttl) == ("NS", 172800)


@pytest.mark.parametrize("story", STORIES)
def test_one_more_apply_makes_good_any_fault(project, aws, story, record_property):
    run, random = Rehearsal(stage := Stage(project, aws), STORIES[story]), Random(f"{SEED} {story}")
    try_each(stage, run, kills(run))
    kill_twice(stage, run, random)
    edit_as_a_rival(stage, run, random)
    for number, kind in enumerate(cycle(LOCAL)):
        if number >= len(LOCAL) and stage.struck >= LEAST:
            break
        try_each(stage, run, pick(random, kind(run)), survives=kind in (hiccups, storms))
    assert len(STORIES) * stage.struck >= 200
    record_property("cases", stage.struck)


def held(stage):
    """The id of each object in the state, by its address and deposed key."""
    return {
        (_address(resource, found), found.get("deposed")): found["attributes"]["id"]
        for resource in stage.state()["resources"]
        for found in resource["instances"]
        if resource["mode"] == "managed"
    }


def _address(resource, instance):
    key = f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""
    return f"{resource['type']}.{resource['name']}{key}"


def push_unchanged(stage, terraform, run, random):
    """Only the serial moves, so the undisturbed outcome is still due."""
    state = stage.state()
    ok(terraform, "state", "push", "-", stdin=json.dumps(state | {"serial": state["serial"] + 1}))
    run.recover(stage)
    run.check_moments(stage)


def forget_everything(stage, terraform, run, random):
    """The state first gets what the dead run made, as by imports. None of it may come back, or be deleted."""
    journal = stage.project.dir / JOURNAL
    if journal.exists():
        entries = journal.read_bytes()
        ok(stage.project, "refresh")
        journal.write_bytes(entries)
    if addresses := {address for address, _ in held(stage)}:
        ok(terraform, "state", "rm", *addresses)
    stage.configure("")
    assert (result := stage.run(random.choice(["apply", "destroy"]))).code == 0, result.output
    assert not held(stage) and not stage.writes


def edit_one(stage, terraform, run, random):
    """One object is moved or removed. Recovery must leave it so, and give nothing a second address."""
    before = held(stage)
    if not before:
        return
    address = random.choice(sorted(address for address, _ in before))
    id, elsewhere = before[address, None], f"{address.partition('.')[0]}.elsewhere"
    command = random.choice([("mv", address, elsewhere), ("rm", address)])
    ok(terraform, "state", *command)
    assert (result := stage.project.run("refresh")).code == 0, result.output
    after = held(stage)
    assert len(set(after.values())) == len(after) and JOURNAL not in stage.leftovers()
    assert after.get((address, None)) != id


@pytest.mark.real
@pytest.mark.parametrize("story", STORIES)
def test_terraform_edits_the_state_between_a_crash_and_its_recovery(project, terraform, aws, story):
    """Its state commands start no provider, so they cost little."""
    run, random = Rehearsal(stage := Stage(project, aws), STORIES[story]), Random(f"{SEED} {story}")
    faults = [Fault(call, SIGKILL, after=True) for call in run.writes if call.operation.startswith(OF_DNS)]
    for fault in pick(random, faults):
        run.disturb(stage, fault)
        crashed = stage.save()
        for act in (push_unchanged, forget_everything, edit_one):
            with case(fault, act.__name__):
                stage.restore(crashed)
                act(stage, terraform, run, random)


@pytest.mark.parametrize("story", IN_S3)
def test_another_machine_recovers_from_s3(project, aws, story, record_property):
    run, random = Rehearsal(stage := Stage(project, aws, s3=True), STORIES[story]), Random(f"{SEED} {story}")
    for kind in REMOTE:
        try_each(stage, run, pick(random, kind(run)))
    kill_twice(stage, run, random)
    record_property("cases", stage.struck)
