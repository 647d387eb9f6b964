import random

import pytest

from trueup.aws.route53 import batching
from trueup.aws.route53.api import xml
from trueup.aws.route53.batching import Edit
from trueup.dns.recordset import Alias, RecordSet


def simple(name, type="A", value="192.0.2.1", ttl=60):
    return RecordSet(f"{name}.example.com.", type, ttl=ttl, values=(value,))


def weighted(set_id, **more):
    return simple("www", **more)._replace(set_id=set_id, policy="weighted", routing=(1,))


@pytest.mark.parametrize(
    ("pairs", "together"),
    [
        ([(simple("www"), None), (None, simple("www", "CNAME"))], True),
        ([(simple("www"), None), (None, weighted("a"))], True),
        ([(weighted("a"), weighted("a", ttl=5)), (weighted("b"), weighted("b", ttl=5))], True),
        ([(simple("a"), simple("b")), (simple("b"), simple("c"))], True),
        ([(weighted("a"), weighted("a", value="192.0.2.2")), (None, weighted("b"))], False),
        ([(simple("www"), None), (None, simple("www", "TXT"))], False),
        ([(simple("a"), None), (None, simple("b", "CNAME"))], False),
    ],
)
def test_only_changes_that_depend_on_each_other_are_one_unit(pairs, together):
    edits = [Edit(index, (old,) if old else (), new) for index, (old, new) in enumerate(pairs)]
    assert len(batching.units(edits)) == (1 if together else 2)


def test_a_set_that_comes_back_the_same_is_not_sent():
    old, new = simple("www", "CNAME", "A.example."), simple("www", "CNAME", "a.example")
    assert batching.steps([Edit(1, (old,), None), Edit(2, (), new)]) == []


def random_zone(chance, id):
    """Large sets, to fill batches, and aliases that lead to earlier names."""
    sets, targets = [], []
    for index in range(40):
        name, kind = f"n{index}", chance.randrange(6)
        if kind == 0:
            sets.append(simple(name, "CNAME", "host.example.org"))
        elif kind == 1:
            values = tuple(f'"{n}{"x" * 240}"' for n in range(chance.randint(1, 50)))
            sets.append(simple(name, "TXT")._replace(values=values))
        elif kind == 2:
            ttl = chance.choice([5, 60])
            sets += [
                weighted(set_id, ttl=ttl)._replace(name=simple(name).name)
                for set_id in chance.sample("abc", 2)
            ]
        elif kind == 3 and targets:
            sets.append(RecordSet(simple(name).name, "A", alias=Alias(chance.choice(targets), id, False)))
        else:
            values = tuple(f"10.0.{n // 256}.{n % 256}" for n in range(chance.randint(1, 400)))
            sets.append(simple(name)._replace(values=values))
        targets += [sets[-1].name] if sets[-1].type == "A" else []
    return sets


def test_the_sandbox_takes_every_batch_and_no_name_goes_dark_between_them(aws):
    chance, zone, before = random.Random(4), aws.create_zone("example.com"), []
    for _ in range(4):
        after = random_zone(chance, zone)
        edits = [Edit(("old", s.key), (s,), None) for s in before] + [
            Edit(("new", s.key), (), s) for s in after
        ]
        chance.shuffle(edits)
        batches = batching.pack(batching.ordered(batching.units(edits)), lambda unit: unit)
        assert len(batches) > 1
        for batch in batches:
            steps = batching.steps(edit for unit in batch for edit in unit)
            aws.change(zone, *((action, xml.to_request(found)) for action, found in steps))
            present = aws.records(zone, apex=False)
            lit = {(f"{name}.", type) for name, type, *_ in present}
            assert lit >= {s[:2] for s in before} & {s[:2] for s in after}
        assert present.keys() == {(s.name[:-1], *filter(None, s.key[1:])) for s in after}
        before = after
