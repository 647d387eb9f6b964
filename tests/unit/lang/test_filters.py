"""A loop that is narrowed by an index gives what the whole loop gives."""

import random
from decimal import Decimal

import pytest

from tests.unit.lang.test_reuse import LATER, Locals, outcome, parse
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Host
from trueup.values.memo import LARGE
from trueup.values.model import EPHEMERAL, AbsentText, List, Map, Null, Sensitive, Unknown
from trueup.values.ops import make_set
from trueup.values.types import DYNAMIC, NUMBER, STRING

PLAIN = ["a", "b", "A", "1", "", 0, 1, 2, Decimal("1.5"), True, False, None, Null(STRING)]
ODD = [
    *(AbsentText("", "it is stopped", True), Sensitive("a"), Sensitive("z", EPHEMERAL), Sensitive(None)),
    *(LATER, Unknown(NUMBER, not_null=True), ("a",), {"a": LATER}, (Sensitive("a"),)),
]
OWN = ["v.group", "v.group", "v.group", "k", "v", "lower(v.group)", 'try(v.group, "a")', '"${k}"', "local.x"]
WANTED = ["local.x", "local.x", "x", "x", "local.absent", "upper(x)", '"a"', "null", "k", "[x, v][0]"]
TESTS = [
    *("v.on", "!v.on", "v.on == true", "v.on == x", "v.on != local.x", "x", "local.on", "true", "v.absent"),
    *("v.on > x", "contains([x, true], v.on)", "!contains(local.some, v.on)", "(v.on || x == k)"),
    *("v.on + x", "try(v.on, x)", "sensitive(v.on == x)", "sensitive(try(v.on, x)) != 1", "local.by[k]"),
]
LOOPS = [
    "[for k, v in local.hosts : [k, v, x] if @]",
    "[for k, v in local.hosts : v.group + 1 if @]",
    "{for k, v in local.hosts : v.group => k if @}",
    "{for k, v in local.hosts : k => v... if @}",
    "[for x in [x, 1] : [for k, v in local.hosts : k if @]]",
]


def collection(rng):
    hosts = [{"group": rng.choice(PLAIN), "on": rng.random() < 0.7} for _ in range(LARGE + 2)]
    if rng.random() < 0.5:
        rng.choice(hosts)["on"] = rng.choice([*ODD, *PLAIN, Sensitive(True)])
    for _ in range(rng.choice([0, 0, 1, 2])):
        odd = rng.choice(ODD)
        hosts[rng.randrange(len(hosts))] = rng.choice([{"group": odd}, {"group": odd}, odd, {}, None])
    by_name = dict(zip(["a", "1", *map("host{}".format, range(LARGE))], hosts, strict=True))
    names = make_set([*by_name, None], STRING)
    return rng.choice(
        [tuple(hosts), List(hosts, DYNAMIC), by_name, Map(by_name, DYNAMIC), Sensitive(by_name), names]
    )


def test_generated_filters_agree_with_the_whole_loop():
    rng = random.Random(1)
    for _ in range(300):
        loop, sides = rng.choice(LOOPS), rng.sample([rng.choice(OWN), rng.choice(WANTED)], 2)
        tests = [" == ".join(sides), *rng.sample(TESTS, rng.choice([0, 1, 1, 2]))]
        condition = " && ".join(rng.sample(tests, len(tests)))
        # Both have each part at the same place, as messages may quote that.
        narrowed = parse(loop.replace("@", f"  ({condition})"))
        whole = parse(loop.replace("@", f"!!({condition})"))
        hosts = collection(rng)
        for x in ["a", *rng.sample(PLAIN, 4), rng.choice(ODD)]:
            scope = Locals(hosts=hosts, x=x, on=rng.choice([True, x]), some=(1, x), by={"a": x})
            assert outcome(narrowed, scope, {"x": x}) == outcome(whole, scope, {"x": x}), (loop, condition, x)


@pytest.mark.parametrize(
    "condition",
    [
        "lower(host.name) == name",
        "name == lower(host.name)",
        "lower(host.name) == name && host.number >= 0",
        'host.kind == "web" && name != "" && (lower(host.name) == name && host.number != name)',
        "lower(host.name) == name && !contains([name], host.kind)",
    ],
)
def test_each_instance_tests_only_its_own_entries(condition):
    hosts = tuple({"name": f"HOST{n}", "number": n, "kind": "web"} for n in range(100))
    calls = []
    scope = Locals(Host(on_call=lambda name, *_: calls.append(name)), hosts=hosts)
    node = parse(f"[for host in local.hosts : host.number if {condition}]")
    assert [evaluate(node, scope, {"name": f"host{n}"}) for n in range(100)] == [(n,) for n in range(100)]
    assert calls.count("lower") <= 200


def test_a_filter_that_reads_a_file_reads_it_again(tmp_path):
    scope = Locals(Host(str(tmp_path)), paths=("text",) * LARGE)
    node = parse('length([for path in local.paths : path if file(path) == "a"])')
    for text, count in [("b", 0), ("a", LARGE)]:
        (tmp_path / "text").write_text(text)
        assert evaluate(node, scope) == count
