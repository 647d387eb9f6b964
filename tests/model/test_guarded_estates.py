"""The generated estates, with the guardrails on that do not go by traffic."""

from random import Random

import pytest

from tests.model.estates.edits import FEATURES, Editor
from tests.model.test_estates import play
from tests.model.test_series import SCALE, SEED


@pytest.mark.parametrize("number", range(SCALE))
def test_estates_with_guardrails(project, aws, recorder, stand_in, number):
    prepare = recorder.prepare

    def guard_every_zone():
        prepare()
        for zone in aws.account.zones.values():
            zone.tier = "ADVANCED"
            zone.guardrails |= {"NS_OCCLUSION_CHECK", "ALIAS_TARGET_CHECK"}

    recorder.prepare = guard_every_zone
    editor = Editor(Random(f"guarded {SEED} {number}"), FEATURES - {"deferring"}, most_edits=12)
    play(project, recorder, stand_in.plugins, editor, 10, ["apply", "saved", "undo", "fail"])
    assert not aws.log.refused
