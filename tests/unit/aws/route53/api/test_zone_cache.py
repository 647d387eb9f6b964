import hashlib
import random
from threading import Event

import pytest

from trueup.aws.auth.account import Account
from trueup.aws.route53.api import client, zone_cache
from trueup.aws.route53.api.rate_limit import RateLimiter, TokenBucket, pacer
from trueup.dns import names
from trueup.environment import Environment
from trueup.sandbox.route53 import names as sandbox_names

ORDERS = {
    "as documented": sandbox_names.sort_key,
    "label by label": lambda name: "\0".join(reversed(name.split("."))),
    "unsorted": lambda name: hashlib.sha256(name.encode()).hexdigest(),
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("seed", range(3))
def test_reading_some_names_agrees_with_reading_all(aws, monkeypatch, seed, order):
    monkeypatch.setattr(sandbox_names, "sort_key", ORDERS[order])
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


def test_a_name_is_not_taken_for_absent_where_two_orders_disagree(aws, monkeypatch):
    monkeypatch.setattr(sandbox_names, "sort_key", ORDERS["label by label"])
    for module in (client, zone_cache):
        monkeypatch.setattr(module, "PAGE", 3)
    zone = aws.create_zone("example.com")
    for label in ("a", "a-b", "b", "c", "d"):
        aws.put(zone, f"{label}.example.com", "A", "192.0.2.1")
    calls = client.Client(Account({}, Environment.read()), RateLimiter(10**6, 10**6), Event())
    view = zone_cache.LiveZones(calls).need(zone)
    assert view.at("a-b.example.com.") and view.at("a.example.com.")


def test_a_bucket_makes_callers_wait_in_turn_once_its_burst_is_spent():
    bucket = TokenBucket(1500, 0.01, scale=2)
    assert bucket.take(2000) == 0
    assert bucket.take(1010) == pytest.approx(500, rel=0.1)
    assert bucket.take(10) == pytest.approx(1000, rel=0.1)


def test_configurations_of_one_account_share_their_buckets():
    assert pacer("111", Environment.read()) is pacer("111", Environment.read())
    assert pacer("111", Environment.read()) is not pacer("222", Environment.read())
