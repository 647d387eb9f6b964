from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trueup.values import json, numbers
from trueup.values.convert import ConversionError, convert
from trueup.values.marks import mark, unmark
from trueup.values.model import List, Map, Null, Object, Sensitive, Unknown
from trueup.values.msgpack import from_msgpack, to_msgpack
from trueup.values.ops import element, equal, make_set, type_of, unknowns_to_null
from trueup.values.types import BOOL, DYNAMIC, NUMBER, STRING, ListType, MapType, ObjectType, SetType

TYPES = [STRING, NUMBER, BOOL]
NUMBERS = st.integers() | st.decimals(-(10**30), 10**30, places=25).map(numbers.normalize)
LEAVES = st.none() | st.booleans() | st.text() | NUMBERS | st.sampled_from(TYPES).map(Null)
COLLECTIONS = (
    st.lists(st.text() | st.none()).map(lambda items: List(items, STRING))
    | st.lists(NUMBERS).map(lambda items: make_set(items, NUMBER))
    | st.dictionaries(st.text(), st.booleans()).map(lambda items: Map(items, BOOL))
)
VALUES = st.recursive(
    LEAVES | COLLECTIONS,
    lambda inner: st.lists(inner, max_size=3).map(tuple) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=150)
@given(VALUES)
def test_both_stored_forms_keep_value_and_type(value):
    stored = json.from_json(json.loads(json.dumps(json.to_json(value, DYNAMIC))), DYNAMIC)
    for result in stored, from_msgpack(to_msgpack(value, DYNAMIC), DYNAMIC):
        assert equal(result, value)
        assert value is None or isinstance(value, Null) or type_of(result) == type_of(value)


def test_a_stored_object_is_fitted_to_todays_schema():
    type = ObjectType({"ttl": NUMBER, "new": STRING, "records": SetType(STRING)})
    value = json.from_json({"ttl": "300", "old": 1, "records": ["b", "a", "b"]}, type)
    assert value == {"ttl": 300, "new": None, "records": ("a", "b")}
    with pytest.raises(ConversionError, match='attribute "records": element 0: string required'):
        json.from_json({"records": [[]]}, type)


def test_unknowns_cross_the_wire():
    assert to_msgpack(Unknown(STRING), STRING) == b"\xd4\x00\x00"
    assert from_msgpack(b"\xc7\x03\x0c\x81\x01\xc2", STRING).not_null


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (1, True, False),
        ((1,), (True,), False),
        ({"a": Sensitive("x")}, {"a": "x"}, True),
        (None, Null(STRING), True),
        ("", None, False),
        (*[(Unknown(),)] * 2, False),
    ],
)
def test_equality(a, b, expected):
    assert equal(a, b) is expected


def test_marks_come_off_and_go_back():
    value = {"a": List(["x", Sensitive("y")], STRING), "b": Sensitive({"c": Sensitive(1)})}
    plain, paths = unmark(value)
    assert plain == {"a": ("x", "y"), "b": {"c": 1}}
    assert paths == (("a", 1), ("b",), ("b", "c"))
    assert mark(plain, [*paths, ("nowhere",), ("a", 5)]) == value
    assert isinstance(mark(make_set(["x"], STRING), [(0,)]), Sensitive)


def test_a_null_takes_its_type_out_of_a_container():
    value = Object({"a": Unknown(NUMBER)}, ObjectType({"a": NUMBER}))
    assert unknowns_to_null(value)["a"] is None
    assert element(unknowns_to_null(value), "a").type is NUMBER


def test_a_conversion_error_has_a_path_unless_that_is_secret():
    type = MapType(ListType(NUMBER))
    with pytest.raises(ConversionError) as shown:
        convert({"key": (1, "x")}, type)
    with pytest.raises(ConversionError) as hidden:
        convert(Sensitive({"key": (1, "x")}), type)
    assert shown.value.path == ("key", 1)
    assert str(hidden.value) == "a number is required"


def test_numbers_are_exact():
    assert numbers.add(Decimal("0.1"), Decimal("0.2")) == Decimal("0.3")
    assert numbers.multiply(numbers.divide(1, 3), 3) == 1
    assert json.dumps(json.loads("[0.1000000000000000000001, 1e2]")) == "[0.1000000000000000000001,100]"
