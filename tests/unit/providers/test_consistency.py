"""Proposals and the checks on a provider's answers."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trueup.config.schema import Field, Nested, Schema
from trueup.providers.consistency import incompatible, unfaithful, with_empty_blocks
from trueup.providers.proposal import proposed, unknown_computed
from trueup.values.json import from_json, plain_json
from trueup.values.model import Set, Unknown
from trueup.values.types import DYNAMIC, STRING, SetType

ITEM = Schema({"key": Field(STRING, optional=True), "made": Field(STRING, optional=True, computed=True)})
SINGLE = Nested(ITEM, "single")
SCHEMA = Schema(
    {
        "id": Field(STRING, computed=True),
        "name": Field(STRING, optional=True),
        "any": Field(DYNAMIC, optional=True),
        "tags": Field(SetType(STRING), optional=True),
        "inner": Field(SINGLE.type, optional=True, computed=True, nested=SINGLE),
    },
    {nesting: Nested(ITEM, nesting) for nesting in ("list", "set", "map")},
)
LATER = Unknown(STRING)


def thing(**data):
    return from_json({"list": [], "set": [], "map": {}, **data}, SCHEMA.type)


def item(key, made=None):
    return {"key": key, "made": made}


def tags(*items):
    return thing().replace({"tags": Set(items, STRING)})


@pytest.mark.parametrize(
    ("name", "prior", "config", "expected"),
    [
        ("id", "1", None, "1"),
        ("name", "old", None, None),
        ("name", "old", "new", "new"),
        ("list", [item("a", "1")], [item("b"), item("a")], [item("b", "1"), item("a")]),
        ("list", [item("a", "1")], [], []),
        (
            "map",
            {"x": item("a", "1")},
            {"w": item("a"), "x": item("b")},
            {"w": item("a"), "x": item("b", "1")},
        ),
        ("set", [item("a", "1"), item("b", "2")], [item("b"), item("c")], [item("b", "2"), item("c")]),
        ("set", [item("a", "1")], [item("a", "2")], [item("a", "2")]),
        ("inner", item(None, "1"), None, item(None, "1")),
        ("inner", item("typed", "1"), None, None),
        ("inner", item("a", "1"), item("b"), item("b", "1")),
    ],
)
def test_proposal(name, prior, config, expected):
    result = proposed(SCHEMA, thing(**{name: prior}), thing(**{name: config}))
    assert plain_json(result) == plain_json(thing(**{name: expected}))


def test_an_unknown_block_stays_unknown():
    config = thing().replace({"list": Unknown(SCHEMA.blocks["list"].type)})
    assert proposed(SCHEMA, thing(list=[item("a")]), config)["list"] is config["list"]


@settings(max_examples=50)
@given(st.dictionaries(st.text("abc", max_size=2), st.text("xy", max_size=2), max_size=4))
def test_an_unchanged_configuration_proposes_the_prior_object(made):
    def build(value_of):
        items = {key: item(key, value_of(key)) for key in made}
        return thing(list=list(items.values()), set=list(items.values()), map=items)

    prior, config = build(made.get), build(lambda key: None)
    assert proposed(SCHEMA, prior, config) == prior
    assert not incompatible(SCHEMA, unknown_computed(SCHEMA, config), prior)
    assert not unfaithful(SCHEMA, prior, config, prior)


def test_a_deferred_read_keeps_what_is_configured():
    result = unknown_computed(SCHEMA, thing(name="n", list=[item("a"), item("b", "1")]))
    assert (result["name"], result["tags"], result["list"][1]["made"]) == ("n", None, "1")
    assert all(isinstance(value, Unknown) for value in (result["id"], result["list"][0]["made"]))


@pytest.mark.parametrize(
    ("planned", "actual", "paths"),
    [
        (thing(name="a"), thing(name="a"), []),
        (thing(name="a"), thing(name="b"), [("name",)]),
        (thing(), thing(name=""), [("name",)]),
        (thing(name="a"), thing().replace({"name": LATER}), [("name",)]),
        (thing().replace({"name": LATER}), thing(), []),
        (thing().replace({"name": Unknown(STRING, not_null=True)}), thing(), [("name",)]),
        (thing().replace({"any": LATER}), thing().replace({"any": 1}), [("any",)]),
        (thing().replace({"any": 1}), thing().replace({"any": True}), [("any",)]),
        (thing(list=[item("a")]), thing(list=[item("b")]), [("list", 0, "key")]),
        (thing(list=[item("a")]), thing(), [("list",)]),
        (thing(map={"x": item("a")}), thing(map={"y": item("a")}), [("map",)]),
        (tags("a", LATER), tags("a"), []),
        (tags("a", LATER), tags("a", "b"), []),
        (tags("a", LATER), tags("b", "c"), [("tags",)]),
        (tags(LATER), tags("a", "b"), [("tags",)]),
        (thing(), None, [()]),
    ],
)
def test_incompatible(planned, actual, paths):
    assert incompatible(SCHEMA, planned, actual) == paths


@pytest.mark.parametrize(
    ("config", "planned", "paths"),
    [
        (thing(name="new"), thing(name="new", id="any"), []),
        (thing(name="new"), thing(name="prior"), []),
        (thing(name="new"), thing(name="other"), [("name",)]),
        (thing(), thing(name="prior"), [("name",)]),
        (thing().replace({"name": LATER}), thing(name="guess"), [("name",)]),
        (thing(list=[item("a")]), thing(), [("list",)]),
        (thing(set=[item("a")]), thing(), [("set",)]),
        (thing(map={"x": item("a")}), thing(map={"x": item("b")}), [("map", "x", "key")]),
        (thing(inner=item("a")), thing(inner=item("a", "1")), []),
    ],
)
def test_unfaithful(config, planned, paths):
    assert unfaithful(SCHEMA, thing(name="prior"), config, planned) == paths


def test_null_blocks_become_empty():
    assert with_empty_blocks(SCHEMA, from_json({}, SCHEMA.type)) == thing()
