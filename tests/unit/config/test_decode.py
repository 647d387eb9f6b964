import json

import pytest

from trueup.config.decode import body_references, decode, sensitive_paths
from trueup.config.modules.files import parse
from trueup.config.schema import Field, Nested, Schema
from trueup.diagnostics import Error, Source
from trueup.lang.scope import StaticScope
from trueup.values.model import Origin, Sensitive, Unknown
from trueup.values.types import NUMBER, STRING, ListType, ObjectType

RULE = Schema({"port": Field(NUMBER, required=True), "key": Field(STRING, optional=True, sensitive=True)})
SCHEMA = Schema(
    {
        "name": Field(STRING, optional=True),
        "arn": Field(STRING, computed=True),
        "secret_wo": Field(STRING, optional=True, write_only=True),
        "route": Field(ListType(ObjectType({"to": STRING, "via": STRING})), optional=True),
        "inner": Field(RULE.type, optional=True, nested=Nested(RULE, "single")),
    },
    {"rule": Nested(RULE, "list", max_items=2), "pool": Nested(RULE, "set"), "by": Nested(RULE, "map")},
)
EMPTY = dict.fromkeys(SCHEMA.fields) | {"rule": (), "pool": (), "by": {}}


def body(text):
    return parse(Source("a.tf", text) if isinstance(text, str) else Source("a.tf.json", json.dumps(text)))


def decoded(text, **names):
    return decode(body(text), SCHEMA, StaticScope(), names)


def dynamic(name, content="port = it.value"):
    return f'dynamic "{name}" {{\nfor_each = items\niterator = it\ncontent {{ {content} }}\n}}\n'


def port(number):
    return {"key": None, "port": number}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name = 1\nsecret_wo = null", {"name": "1"}),
        ('rule { port = "1" }', {"rule": (port(1),)}),
        ("pool { port = 1 }\npool { port = 1 }", {"pool": (port(1),)}),
        ('by "a" { port = 1 }', {"by": {"a": port(1)}}),
        ("inner = { port = 1 }", {"inner": port(1)}),
        ('route { to = "a" }', {"route": ({"to": "a", "via": None},)}),
        ("route = []", {"route": ()}),
        ({"name": "${1 + 1}", "rule": [{"port": 1}, {"port": 2}]}, {"name": "2", "rule": (port(1), port(2))}),
        (
            {"dynamic": {"rule": {"for_each": [3], "content": {"port": "${rule.value}"}}}},
            {"rule": (port(3),)},
        ),
    ],
)
def test_values(text, expected):
    assert decoded(text) == EMPTY | expected


@pytest.mark.parametrize(
    ("text", "title", "detail"),
    [
        ("nam = 1", "Unsupported argument", 'Did you mean "name"?'),
        ("rule = []", "Unsupported argument", "define a block"),
        ("name {}", "Unsupported block type", "equals sign"),
        ("name = []", "Incorrect attribute value type", "string required"),
        ('arn = "a"', "Value for unconfigurable attribute", "arn"),
        ("rule {}", "Missing required argument", "port"),
        ("rule { port = 1 }\n" * 3, "Too many rule blocks", "2"),
        ("by { port = 1 }", "Wrong number of block labels", "one label"),
        (dynamic("rule"), "Invalid dynamic for_each value", "null"),
    ],
)
def test_errors(text, title, detail):
    with pytest.raises(Error) as raised:
        decoded(text, items=None)
    [error] = raised.value.diagnostics
    assert error.title == title
    assert detail in error.detail


def test_all_errors_of_a_body_come_at_once():
    with pytest.raises(Error) as raised:
        decoded("nam = 1\nrule {}\npool { port = [] }")
    assert [d.range.line for d in raised.value.diagnostics] == [1, 2, 3]


def test_dynamic_blocks_keep_their_place_among_written_ones():
    assert decoded(dynamic("rule") + "rule { port = 1 }", items=(2,))["rule"] == (port(2), port(1))


def test_no_dynamic_blocks_leave_an_argument_null():
    assert decoded(dynamic("route", "to = it.value"), items=())["route"] is None


def test_an_unknown_for_each_makes_the_blocks_unknown():
    waits_for = frozenset({Origin("a.b", "id")})
    value = decoded(dynamic("rule"), items=Unknown(origins=waits_for))["rule"]
    assert (value.type, value.origins) == (ListType(RULE.type), waits_for)


def test_a_sensitive_for_each_marks_the_blocks():
    assert decoded(dynamic("pool"), items=Sensitive((1,)))["pool"] == Sensitive((port(1),))


@pytest.mark.parametrize(
    "text",
    [
        'dynamic "rule" {\nfor_each = var.a\ncontent { port = rule.value + local.b }\n}',
        {"dynamic": {"rule": {"for_each": "${var.a}", "content": {"port": "${rule.value + local.b}"}}}},
    ],
)
def test_references_leave_out_iterators(text):
    assert [reference.steps for reference in body_references(body(text))] == [("var", "a"), ("local", "b")]


def test_the_schemas_own_sensitive_paths():
    value = decoded("rule { port = 1 }\npool { port = 1 }")
    assert sensitive_paths(SCHEMA, value) == (("pool",), ("rule", 0, "key"))
