import random

import pytest

from trueup.aws.route53.rules import aliases
from trueup.dns.records import ListedRecords
from trueup.dns.recordset import Alias, RecordSet
from trueup.dns.zone import Zone

END = RecordSet("h0.example.com.", "A", ttl=60, values=("192.0.2.1",))


def alias(number, target, set_id=""):
    return RecordSet(
        f"h{number}.example.com.", "A", set_id, alias=Alias(f"h{target}.example.com.", "Z1", False)
    )


class CountedRecords(ListedRecords):
    reads = 0

    def at(self, name):
        self.reads += 1
        return super().at(name)


def is_loop(rrset, zone, chains=None):
    return any(problem.finding.rule is aliases.ALIAS_LOOP for problem in aliases.check(rrset, zone, chains))


def reaches_itself(rrset, sets):
    reached = {rrset.alias.name}
    for _ in sets:
        reached |= {other.alias.name for other in sets if other.alias and other.name in reached}
    return rrset.name in reached


@pytest.mark.parametrize("step", [1, -1])
def test_a_chain_is_followed_once(step):
    chain = [alias(number + 1, number) for number in range(2000)]
    zone = Zone("Z1", "example.com.", CountedRecords([END, *chain]))
    assert not any(is_loop(rrset, zone) for rrset in chain[::step])
    assert zone.records.reads <= 3 * len(chain)


def test_just_the_aliases_on_a_loop_are_reported():
    rng = random.Random(1)
    for _ in range(200):
        sets = [alias(rng.randint(1, 7), rng.randint(0, 7), str(set_id)) for set_id in range(8)]
        zone = Zone("Z1", "example.com.", ListedRecords([END, *sets]))
        assert [is_loop(rrset, zone) for rrset in sets] == [reaches_itself(rrset, sets) for rrset in sets]


def test_a_chain_that_ended_can_be_closed_by_a_later_write():
    chains, closing = aliases.AliasChains(), alias(1, 3)
    zone = Zone("Z1", "example.com.", ListedRecords([END, alias(1, 0), alias(2, 1), alias(3, 2)]))
    assert not is_loop(alias(3, 2), zone, chains)
    chains.forget([closing.key])
    assert is_loop(closing, zone.edited({closing.key: closing}), chains)
