"""Generated estates go through edits while a clock runs, and no cached answer may lead nowhere.

TRUEUP_TEST_SEED picks other estates, and TRUEUP_TEST_SCALE multiplies their number.
"""

from random import Random

import pytest

from tests.model.estates.cached_series import PAUSES, WAYS, CachedSeries, TimedRecorder
from tests.model.estates.change import Change
from tests.model.estates.edits import FEATURES, Editor
from tests.model.estates.estate import Estate, Record, Target, Zone
from tests.model.test_series import SCALE, SEED


@pytest.fixture
def recorder(aws, clock):
    return TimedRecorder(aws, clock)


@pytest.mark.parametrize("number", range(SCALE))
def test_no_query_loses_its_answer(project, recorder, clock, stand_in, number):
    random = Random(f"cached {SEED} {number}")
    # A deferred block holds up the switches of every estate, and would hide their own order.
    editor = Editor(random, FEATURES - {"deferring"})
    estates = [editor.new_estate(each) for each in range(12)]
    series = CachedSeries(project, recorder, clock, stand_in.plugins, estates)
    for way in random.sample(WAYS, len(WAYS)):
        if not series.is_stuck:
            clock.advance(random.choice(PAUSES))
            flags = random.choice([[], [], ["-drain=0s"]])
            series.make([editor.change(estate) for estate in series.estates], way, flags)
    if not series.is_stuck:
        series.finish()
    print(dict(series.counts))
    if series.findings:
        pytest.fail("\n\n".join(finding.story for finding in series.findings), pytrace=False)


def sides(colour):
    """An estate for each kind of old path: a target, a host, a zone and a key."""
    www, top = Record("www.team", "A", "192.0.2.1"), {"top": Zone("")}
    hosts = {colour: www._replace(name=colour), "www": Record("www", "CNAME", f"@{colour}")}
    return [
        Estate(0, {colour: Target("eip")}, records={"www": Record("www", "A", colour)}),
        Estate(1, records=hosts),
        Estate(2, zones={**top, colour: Zone("team")}, records={"www": www}),
        Estate(3, zones={**top, "team": Zone("team", key=int(colour == "blue"))}, records={"www": www}),
    ]


@pytest.mark.parametrize(("limit", "lost"), [("off", [0, 1, 2, 3]), ("5m", [])])
def test_the_judge_catches_each_kind_of_path_that_is_not_drained(
    project, recorder, clock, stand_in, limit, lost
):
    series = CachedSeries(project, recorder, clock, stand_in.plugins, sides("blue"))
    series.make(list(map(Change, sides("blue"), sides("green"))), flags=[f"-drain={limit}"])
    series.finish()
    titles = [finding.story.partition("\n")[0] for finding in series.findings]
    assert titles == [f"lost: e{number}.example" for number in lost]


def test_a_fold_says_that_it_hides_the_host_of_a_cached_answer(project, recorder, clock, stand_in):
    def estate(zones, host):
        records = {"mx": Record("www.team", "MX", f"@{host}"), host: Record(host, "A", "192.0.2.1")}
        return Estate(0, zones={"top": Zone(""), **zones}, records=records)

    old, new = estate({"child": Zone("team")}, "team"), estate({}, "mail")
    series = CachedSeries(project, recorder, clock, stand_in.plugins, [old])
    series.make([Change(old, new)])
    assert not series.findings, series.findings[0].story
    assert series.counts["foretold"] == 1
