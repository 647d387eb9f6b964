"""Edited and live records agree with a plain list."""

from random import Random
from threading import Event

import pytest

from trueup.aws.auth.account import Account
from trueup.aws.route53.api import client, zone_cache
from trueup.aws.route53.api.rate_limit import RateLimiter
from trueup.aws.route53.api.xml import to_request
from trueup.dns import names
from trueup.dns.records import EditedRecords, ListedRecords
from trueup.dns.recordset import RecordSet
from trueup.dns.zone import Zone
from trueup.environment import Environment

APEX = "example.com."
LABELS = ("a.", "a-b.", "b.", names.WILDCARD)
TOPS = [label + APEX for label in LABELS]
MIDDLES = [label + top for top in TOPS for label in LABELS]
NAMES = [*TOPS, *MIDDLES, *(label + middle for middle in MIDDLES for label in LABELS)]


def some_sets(chance, count):
    keys = ((chance.choice(NAMES), chance.choice(["MX", "NAPTR"])) for _ in range(count))
    values = {"MX": "0 .", "NAPTR": '1 1 "" "" "" .'}
    sets = (RecordSet(name, type, ttl=chance.randrange(99), values=(values[type],)) for name, type in keys)
    return {rrset.key: rrset for rrset in sets}


def some_edits(chance, sets):
    """Whole branches go, so that names which existed only through them go too."""
    branches = chance.sample([*TOPS, *MIDDLES], 6)
    going = [key for key in sets if any(names.within(key[0], b) for b in branches) and chance.random() < 0.9]
    return dict.fromkeys(going) | some_sets(chance, 3)


def assert_agrees(records, sets, asked):
    sets = list(filter(None, sets.values()))
    for name in asked:
        below = {rrset.name for rrset in sets if rrset.name != name and names.within(rrset.name, name)}
        own = {rrset for rrset in sets if rrset.name == name}
        assert Zone("Z", APEX, records).has_name(name) == bool(own or below), name
        assert set(records.names_below(name)) == below, name
        assert set(records.at(name)) == own, name


@pytest.mark.parametrize("seed", range(20))
def test_edited_records(seed):
    chance = Random(seed)
    sets = some_sets(chance, 25)
    records = EditedRecords(ListedRecords(list(sets.values())))
    for _ in range(4):
        edits = some_edits(chance, sets)
        if chance.random() < 0.5:
            records.edit(edits)
        else:
            records = EditedRecords(records, edits)
        sets |= edits
        assert_agrees(records, sets, [APEX, *NAMES])
        assert sorted(records.at_hand()) == sorted(filter(None, sets.values()))
        assert records.count == len(list(filter(None, sets.values())))


@pytest.mark.parametrize("seed", range(3))
def test_a_live_zone_of_several_pages(aws, monkeypatch, seed):
    for module in (client, zone_cache):
        monkeypatch.setattr(module, "PAGE", 4)
    chance, id = Random(seed), aws.create_zone("example.com")
    sets = some_sets(chance, 50)
    aws.change(id, *(("CREATE", to_request(rrset)) for rrset in sets.values()))
    calls = client.Client(Account({}, Environment.read()), RateLimiter(10**6, 10**6), Event())
    for edits in ({}, some_edits(chance, sets)):
        live = zone_cache.LiveZones(calls).need(id)
        assert_agrees(EditedRecords(live, edits), sets | edits, chance.sample([*TOPS, *MIDDLES], 20))
