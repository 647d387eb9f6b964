import random
from threading import Event

import pytest

from trueup.aws.auth.account import Account
from trueup.aws.route53.api import client, zone_cache
from trueup.aws.route53.api.rate_limit import RateLimiter, TokenBucket, pacer
from trueup.aws.route53.dns import names
from trueup.environment import Environment


@pytest.mark.parametrize("seed", range(3))
def test_reading_some_names_agrees_with_reading_all(aws, monkeypatch, seed):
    for module in (client, zone_cache):
        monkeypatch.setattr(module, "PAGE", 7)
    chance, zone = random.Random(seed), aws.create_zone("example.com")
    labels = ["a", "a-b", "a_b", "b", "0", "z", "*", "a@", "!"]
    pool = sorted({names.canonical(f"{a}.{b}.example.com") for a in labels for b in labels})
    pool += [names.canonical(f"{label}.example.com") for label in labels]
    expected = {name: chance.choice([0, 0, 1, 1, 2, 9]) for name in pool}
    data = {"Type": "A", "TTL": 1, "Weight": 1, "ResourceRecords": [{"Value": "192.0.2.1"}]}
    sets = ({"Name": name, "SetIdentifier": f"s{n}", **data} for name in pool for n in range(expected[name]))
    aws.change(zone, *(("CREATE", found) for found in sets))

    calls = client.Client(Account({}, Environment.read()), RateLimiter(10**6, 10**6), Event())
    plain = [name for name in pool if "\\" not in name]
    for wanted in (chance.sample(pool, 4), chance.sample(pool, 20), plain, pool):
        view = zone_cache.LiveZones(calls).need(zone)
        view.load(wanted)
        aws.log.clear()
        assert [len(view.at(name)) for name in wanted] == [expected[name] for name in wanted]
        assert aws.log.requests == []
        assert {name: len(view.at(name)) for name in pool} == expected


def test_a_bucket_makes_callers_wait_in_turn_once_its_burst_is_spent():
    bucket = TokenBucket(1500, 0.01, scale=2)
    assert bucket.take(2000) == 0
    assert bucket.take(1010) == pytest.approx(500, rel=0.1)
    assert bucket.take(10) == pytest.approx(1000, rel=0.1)


def test_configurations_of_one_account_share_their_buckets():
    assert pacer("111", Environment.read()) is pacer("111", Environment.read())
    assert pacer("111", Environment.read()) is not pacer("222", Environment.read())
