"""Damaged states and journals give an error or a faithful reading, and never another exception."""

import json
import random
from collections import Counter

import pytest

from tests.unit.state.samples import FIXTURES, FULL, state_text
from trueup.backends.local import LocalBackend
from trueup.diagnostics import Error
from trueup.state.edits import instances
from trueup.state.format import parse, serialize

JUNK = [
    None,
    True,
    0,
    -1,
    1.5,
    2**70,
    "",
    "x",
    "\ud800",
    "dynamic",
    "module.a[",
    [],
    [[]],
    [None],
    {},
    {"a": 1},
]
JUNK += [["list"], ["object", {"a": 1}], ["set", "dynamic"], {"type": "index", "value": {"value": []}}]


def with_damaged_bytes(data, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data))
        junk = rng.choice(
            [b"", rng.randbytes(1), b"9" * 5000, b"e99999", *(bytes([c]) for c in b'"[{}],:\\-.\n')]
        )
        data = data[:at] + junk + data[at + rng.choice([0, 1, 1, 30]) :]
    return data


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def with_damaged_fields(data, rng):
    document = json.loads(data)
    found = list(places(document))
    (node, key), (other, other_key) = rng.choice(found), rng.choice(found)
    if rng.random() < 0.2:
        del node[key]
    else:
        node[key] = rng.choice(JUNK) if rng.random() < 0.7 else json.loads(json.dumps(other[other_key]))
    return json.dumps(document).encode()


@pytest.mark.parametrize("damage", [with_damaged_bytes, with_damaged_fields])
def test_states(damage):
    verdicts = Counter()
    for seed in range(600):
        data = damage(FULL, random.Random(seed))
        try:
            state = parse(data, "state")
        except Error as error:
            assert "hunter2" not in str(error), seed
            verdicts["refused"] += 1
            continue
        verdicts["read"] += 1
        assert len(state.objects) == sum(len(r["instances"]) for r in json.loads(data)["resources"]), seed
        assert all(map(str, instances(state.objects))), seed
        for stored in state.objects.values():
            assert len(set(stored.sensitive_paths)) <= len(stored.sensitive_attributes), seed
        written = serialize(state)
        assert serialize(parse(written, "state")) == written, seed
    assert min(verdicts["read"], verdicts["refused"]) > 20


def test_no_part_of_a_state_passes_for_a_whole_one():
    for end in range(0, len(FULL) - 1, 7):
        with pytest.raises(Error):
            parse(FULL[:end], "state")


def test_journals(tmp_path):
    (tmp_path / "s").write_text(state_text())
    journal, verdicts = LocalBackend(tmp_path / "s").journal, Counter()
    first, second = (FIXTURES / "journal-v1.jsonl").read_bytes().splitlines(keepends=True)
    for seed in range(600):
        rng = random.Random(seed)
        data = with_damaged_bytes(first, rng) if seed % 2 else with_damaged_fields(first, rng) + b"\n"
        (tmp_path / "s.journal").write_bytes(data + second)
        try:
            assert [type(entry) for entry in journal.entries()] == [dict, dict], seed
            verdicts["read"] += 1
        except Error:
            verdicts["refused"] += 1
    assert min(verdicts["read"], verdicts["refused"]) > 20
