"""Generated configurations, edited and applied step by step, with the real Terraform as the judge.

TRUEUP_TEST_SEED picks other series, and TRUEUP_TEST_SCALE multiplies their number.
"""

import copy
import os
import shlex
import shutil
from random import Random

import pytest

from tests.differential.engine.edits import Author
from tests.differential.engine.runs import compare, objects_of
from tests.differential.engine.trees import files

pytestmark = pytest.mark.real

SEED = int(os.environ.get("TRUEUP_TEST_SEED", "1"))
SCALE = int(os.environ.get("TRUEUP_TEST_SCALE", "1"))
BATCHES, SERIES, STEPS = 5, 4, 10


def series(project, terraform, random):
    """Each step starts from Terraform's last state, so one difference does not cause the next."""
    author, state = Author(random), None
    for number in range(STEPS):
        kept, flags = copy.deepcopy(author.root), []
        if number == STEPS - 1:
            author.retire()
        elif number:
            flags = author.flags()
            if not flags or random.random() < 0.6:
                author.edit()
        current = [i for _, r, i in objects_of(state or {}) if r["mode"] == "managed" and "deposed" not in i]
        if current and random.random() < 0.1:
            random.choice(current)["status"] = "tainted"
        theirs, did_work, differences = compare(project, terraform, files(author.root), state, flags)
        yield flags, did_work, differences
        if theirs.result.code and theirs.state == state:
            author.root = kept  # Or every later step would be refused too.
        state = theirs.state


@pytest.mark.parametrize("batch", range(BATCHES * SCALE))
def test_each_step_goes_as_in_terraform(project, terraform, tmp_path, batch):
    reports, worked = [], 0
    for number in range(SERIES):
        steps = series(project, terraform, Random(f"{SEED} {batch} {number}"))
        for step, (flags, did_work, differences) in enumerate(steps):
            worked += did_work
            if differences:
                kept = shutil.copytree(project.dir, tmp_path / f"series-{number}-step-{step}")
                reports += [f"\n{kept}: apply {shlex.join(flags)}", *differences[:8]]
    print(f"\nSeed {SEED}, batch {batch}: {SERIES * STEPS} steps, of which {worked} succeeded and did work")
    if reports:
        again = f"TRUEUP_TEST_SEED={SEED} TRUEUP_TEST_SCALE={SCALE} pytest {__file__} -k '[{batch}]'"
        pytest.fail("\n".join([again, *reports]), pytrace=False)
    assert worked >= SERIES * STEPS * 0.4
