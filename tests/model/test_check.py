"""`check` foretells the harms of generated edits that the real Terraform applies, and no others.

TRUEUP_TEST_SEED picks other estates, and TRUEUP_TEST_SCALE multiplies their number.
"""

from contextlib import closing
from random import Random

import pytest

from tests.model.playthrough.provider import WholeStandIn
from tests.model.playthrough.trial import Trial
from tests.model.test_series import SCALE, SEED


@pytest.mark.real
@pytest.mark.parametrize("number", range(SCALE))
def test_check_foretells_each_harm_and_no_other(project, terraform, aws, recorder, tmp_path, number):
    with closing(WholeStandIn(aws, recorder, tmp_path / "plugins")) as provider:
        trial = Trial(project, terraform, aws, recorder, provider, Random(f"check {SEED} {number}"), size=12)
        for provider.replaces_for_type in (True, False):
            trial.edit()
    print(dict(trial.tally.counts))
    if trial.tally.faults:
        pytest.fail("\n\n".join(trial.tally.faults), pytrace=False)
    assert trial.tally.counts["foretold"]
