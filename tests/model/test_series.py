"""Random series of DNS configurations, judged by an independent model.

TRUEUP_TEST_SEED picks other series, and TRUEUP_TEST_SCALE multiplies their number.
"""

import os
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, given, note, seed, settings
from hypothesis import strategies as st

from tests.model.edits import EDITS
from tests.model.series import WAYS, Series

SEED = int(os.environ.get("TRUEUP_TEST_SEED", "1"))
SCALE = int(os.environ.get("TRUEUP_TEST_SCALE", "1"))

numbers = st.integers(0, 2**32)
edits = st.tuples(st.sampled_from(["add", "add", "supplant", *EDITS]), numbers)
steps = st.tuples(st.sampled_from(WAYS), numbers, st.lists(edits, min_size=2, max_size=8))


@pytest.mark.parametrize("part", [0, *(pytest.param(part, marks=pytest.mark.thorough) for part in (1, 2))])
def test_each_apply_leaves_what_the_model_says(project, aws, part):
    folders = count()

    @seed(f"{SEED} {part}")
    @settings(
        max_examples=5 * SCALE,
        phases=[Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(numbers, st.lists(steps, min_size=5, max_size=8))
    def check(start, steps):
        aws.reset()
        series = Series(project.at(f"../{next(folders)}"), aws)
        try:
            series.step("whole", start, [("add", start + number) for number in range(7)])
            for step in steps:
                series.step(*step)
            series.apply([])
        finally:
            note("\n".join(series.history))

    check()
