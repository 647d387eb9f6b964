"""The shortcuts of `convert` give what converting one element at a time does."""

import random
from decimal import Decimal

import pytest

from trueup.values.convert import ConversionError, convert
from trueup.values.memo import LARGE
from trueup.values.model import AbsentText, List, Null, Sensitive, Set, Unknown
from trueup.values.ops import type_of
from trueup.values.types import DYNAMIC, NUMBER, STRING, ListType, SetType

TEXTS = ["", "a", "B", "b", "10", "9", "é", "\uffff", "\U0001f600", "a b", "a.b"]
OTHERS = [1, True, Decimal("1.5"), None, Null(STRING), Unknown(STRING), Sensitive("a"), ()]
OTHERS += [AbsentText("", "stopped", temporary=True)]
SIZES = [1, 2, 3, LARGE - 1, LARGE, LARGE + 1]


class Text(str):
    """It is no plain string, so no shortcut takes it."""


def spelled(value):
    """With all that `==` overlooks."""
    if isinstance(value, Sensitive):
        return value.marks, spelled(value.value)
    if isinstance(value, tuple):
        return type(value), type_of(value), [spelled(item) for item in value]
    return type(value), repr(value)


def outcome(value, type):
    try:
        return spelled(convert(value, type))
    except ConversionError as error:
        return str(error)


@pytest.mark.parametrize("kind", [ListType, SetType])
def test_plain_strings_are_ordered_and_merged_as_any_others(kind):
    rng = random.Random(1)
    for size in SIZES * 20:
        texts = tuple(rng.choices(TEXTS, k=size))
        quick, general = (convert(items, kind(STRING)) for items in (texts, tuple(map(Text, texts))))
        assert (type(quick), quick.element, quick) == (type(general), general.element, general)
        assert isinstance(quick, List if kind is ListType else Set)


def test_a_tuple_converts_alike_on_either_side_of_large():
    """Repeats change no set, and they take the tuple to the path that remembers."""
    rng = random.Random(2)
    for _ in range(300):
        items = (rng.choice(TEXTS), *rng.choices(TEXTS + OTHERS, k=rng.randrange(3)))
        large = items + items[:1] * LARGE
        for element in STRING, NUMBER, DYNAMIC, STRING:
            assert outcome(large, SetType(element)) == outcome(items, SetType(element)), items


def test_large_values_that_python_calls_equal_are_not_taken_for_each_other():
    absent = AbsentText("", "stopped", temporary=True)
    for item, text in (1, "1"), (True, "true"), ("", ""), (absent, absent):
        assert spelled(convert((item,) * LARGE, ListType(STRING))[0]) == spelled(text)
