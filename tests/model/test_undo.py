"""Undo restores random zones exactly, also when the apply or the undo is killed.

TRUEUP_TEST_SEED picks other zones, and TRUEUP_TEST_SCALE multiplies their number.
"""

import os
import signal
from queue import SimpleQueue
from random import Random

import pytest

from tests.model.edits import EDITS
from tests.model.series import BATCH, Series
from tests.model.test_series import SCALE, SEED
from tests.support.project import ok

KILLED = ["neither", "apply", "undo"]


def kill_undo(project, aws, random):
    started = SimpleQueue()
    aws.fault(BATCH, lambda _: os.kill(started.get(), signal.SIGKILL), after=random.random() < 0.7)
    with aws.draining():
        running = project.start("undo", "-auto-approve", stdin="")
        started.put(running.pid)
        assert running.wait().code == -signal.SIGKILL
        running.close()
    aws.clear_faults()


@pytest.mark.parametrize("number", range(4 * SCALE))
@pytest.mark.parametrize("killed", KILLED)
def test_undo_restores_the_zones_and_the_state(project, aws, killed, number):
    random, series = Random(f"{SEED} {killed} {number}"), Series(project, aws)
    edits = ["add", "supplant", *(name for name in EDITS if name != "blunder")]
    while not series.resources:
        series.step("whole", random.random(), [("add", random.random()) for _ in range(7)])
    series.meddles = False
    live = series.live()
    while series.live() == live:
        series.apply(series.resources)
        files = (project.dir / "main.tf").read_text()
        changes = [(random.choice(edits), random.random()) for _ in range(5)]
        series.step("kill" if killed == "apply" else "whole", random.random(), changes)
    run = ok(project, "history").split()[0]

    if killed == "undo":
        kill_undo(project, aws, random)
    said = ok(project, "undo", "-auto-approve", run)

    story = "\n".join([*series.history, said])
    assert series.live() == live, story
    project.write("main.tf", files)
    plan = project.plan()
    if "deposed object" not in plan.stdout:  # which a killed replacement leaves for the next apply
        assert "# aws_route53_record" not in plan.stdout, story + plan.stdout
    aws.log.clear()
    project.apply()
    assert not aws.log.batches, story
