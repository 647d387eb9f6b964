"""Generated estates go through edits of every kind, and a judge looks at DNS after every write.

TRUEUP_TEST_SEED picks other estates, and TRUEUP_TEST_SCALE multiplies their number.
"""

from random import Random

import pytest

from tests.model.estates.edits import FEATURES, Editor
from tests.model.estates.series import WAYS, Series
from tests.model.test_series import SCALE, SEED
from tests.support import tools

REAL_FEATURES = {"eip", "check", "children"}  # the provider waits for many seconds after it makes the others


def play(project, recorder, plugins, editor, size, ways):
    series = Series(project, recorder, plugins, [editor.new_estate(number) for number in range(size)])
    for way in ways:
        if not series.is_stuck:
            series.make([editor.change(estate) for estate in series.estates], way)
    print(dict(series.counts))
    if series.findings:
        pytest.fail("\n\n".join(finding.story for finding in series.findings), pytrace=False)


@pytest.mark.parametrize("number", range(SCALE))
def test_many_estates_in_one_configuration(project, recorder, stand_in, number):
    random = Random(f"many {SEED} {number}")
    # A deferred block holds up the switches of every estate, and would hide their own order.
    editor = Editor(random, FEATURES - {"deferring"}, most_edits=12)
    play(project, recorder, stand_in.plugins, editor, 14, random.sample(WAYS, len(WAYS)))


@pytest.mark.parametrize("number", range(SCALE))
def test_a_few_estates_with_deferred_blocks(project, recorder, stand_in, number):
    random = Random(f"few {SEED} {number}")
    editor = Editor(random, most_edits=8)
    play(project, recorder, stand_in.plugins, editor, 3, random.sample(WAYS, len(WAYS)))


@pytest.mark.parametrize("number", range(SCALE))
def test_vpcs_that_move_between_private_zones(project, recorder, stand_in, number):
    """Among all the other edits, two zones of one name are rare."""
    editor = Editor(
        Random(f"private {SEED} {number}"),
        {"private"},
        16,
        kinds=("add_private_zone", "move_vpc", "change_ttl"),
    )
    play(project, recorder, stand_in.plugins, editor, 10, ["apply"] * 4)


@pytest.mark.real
@pytest.mark.parametrize("number", range(SCALE))
def test_estates_on_the_real_provider(project, recorder, number):
    editor = Editor(Random(f"real {SEED} {number}"), REAL_FEATURES)
    play(project, recorder, tools.plugins(), editor, 4, ["apply"])


@pytest.mark.real
@pytest.mark.thorough
@pytest.mark.parametrize("number", range(SCALE))
def test_every_way_on_the_real_provider(project, recorder, number):
    random = Random(f"every way {SEED} {number}")
    editor = Editor(random, REAL_FEATURES, most_edits=8)
    play(project, recorder, tools.plugins(), editor, 6, random.sample(WAYS, len(WAYS)))
