"""What is remembered of one evaluation never shows in the next."""

import random
from decimal import Decimal

import pytest

from tests.unit.lang.generate import NAMES, expression
from trueup.diagnostics import Error, Source
from trueup.hcl.parser import parse_expression
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Host, StaticScope
from trueup.values.marks import marks_in
from trueup.values.memo import LARGE
from trueup.values.model import AbsentText, Origin, Sensitive, Unknown
from trueup.values.ops import find, origins, type_of
from trueup.values.types import STRING

TIMES = 10  # enough for a result to be reused
HOSTS = {f"host{n}": {"number": n} for n in range(2 * LARGE)}
LATER = Unknown(STRING, frozenset([Origin("aws_instance.web", "id")]))


class Locals(StaticScope):
    def __init__(self, host=None, **values):
        super().__init__(host)
        self.values = values

    def lookup(self, reference):
        if reference.steps[1] not in self.values:
            raise Error("Reference to undeclared local value", "", reference.range)
        return self.values[reference.steps[1]], 2


def parse(text):
    return parse_expression(Source("test", text))


def outcome(node, scope, names):
    try:
        value = evaluate(node, scope, names)
    except Error as error:
        return str(error)
    return repr(value), type_of(value), marks_in(value), origins(value), list(find(value, AbsentText))


def test_generated_expressions_follow_their_names():
    rng = random.Random(1)
    for _ in range(300):
        text, names = expression(rng, 3), dict(NAMES)
        node = parse(text)
        for _ in range(3):
            wanted = outcome(parse(text), StaticScope(), names)
            assert [outcome(node, StaticScope(), names) for _ in range(TIMES)] == [wanted] * TIMES, text
            names |= {name: rng.choice(list(NAMES.values())) for name in rng.sample(sorted(NAMES), 4)}


@pytest.mark.parametrize(
    "text",
    [
        "merge(local.hosts, { host1 = local.x }).host1",
        "try(local.x, local.hosts)",
        "[for host in local.hosts : local.x][0]",
        'lookup(local.hosts, "absent", local.x)',
        "contains(values(local.hosts)[*].number, local.x)",
        "(values(local.hosts)[*][local.x])[1]",
    ],
)
def test_values_that_python_calls_equal_are_told_apart(text):
    node = parse(text)
    absent = AbsentText("number", "it is stopped", True)
    samples = [1, True, Decimal("1.5"), "1", "number", absent, Sensitive("number"), LATER, None]
    for scope in [Locals(hosts=HOSTS), *(Locals(hosts=HOSTS, x=sample) for sample in samples)]:
        wanted = outcome(parse(text), Locals(**scope.values | {"hosts": dict(HOSTS)}), {})
        assert [outcome(node, scope, {}) for _ in range(50)] == [wanted] * 50


def test_a_file_is_read_each_time(tmp_path):
    node, scope = parse('upper(file("text"))'), Locals(Host(str(tmp_path)))
    for turn in range(TIMES):
        (tmp_path / "text").write_text(f"a{turn}")
        assert evaluate(node, scope) == f"A{turn}"


def test_each_uuid_is_new():
    node, scope = parse("upper(uuid())"), Locals(Host(applying=True))
    assert len({evaluate(node, scope) for _ in range(TIMES)}) == TIMES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("contains(local.numbers, 40)", True),
        ("contains(local.numbers, true)", False),
        ('contains(local.numbers, "1")', False),
        ("contains(values(local.hosts), { number = 7 })", True),
        ('contains(values(local.hosts), { number = "7" })', False),
        ('contains(concat([local.later], keys(local.hosts)), "host7")', True),
        ('contains(concat([local.later], keys(local.hosts)), "other")', Unknown),
        ("contains(concat([local.later], local.numbers), -1)", False),
        ("index(concat([true], local.numbers, local.numbers), 1)", 2),
        ('index(concat(keys(local.hosts), [local.later]), "host0")', 0),
        ('index(concat([local.later], keys(local.hosts)), "host0")', Unknown),
        ("setintersection(local.numbers, [9, 3, -1])", (3, 9)),
        ("setsubtract([9, -1], local.numbers)", (-1,)),
        ("matchkeys(local.numbers, reverse(local.numbers), [0, 1, 1])", (62, 63)),
    ],
)
def test_searches_in_a_large_value(text, expected):
    result = evaluate(parse(text), Locals(hosts=HOSTS, numbers=tuple(range(64)), later=LATER))
    assert isinstance(result, Unknown) if expected is Unknown else result == expected
