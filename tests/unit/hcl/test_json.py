import json
import random

import pytest

from trueup.diagnostics import Error, Source
from trueup.hcl import static
from trueup.hcl.body import content
from trueup.hcl.json import parse_json_file
from trueup.lang.evaluate import evaluate
from trueup.lang.references import references
from trueup.lang.scope import StaticScope


def parse(text):
    return parse_json_file(Source("main.tf.json", text))


def expression(data):
    return parse(json.dumps({"a": data}, indent=1)).attributes["a"].expression


def test_blocks_come_from_objects_arrays_and_repeated_keys():
    body = parse(
        '{"//": 1, "r": {"t": [{"a": {}}, {"b": [{"x": 1}, {"//": 2}]}]}, "y": 2, "r": {"t": {"c": {}}}}'
    )
    attributes, blocks = content(body, {"r": 2})
    assert list(attributes) == ["y"]
    found = [(*block.labels, *block.body.attributes) for block in blocks]
    assert found == [("t", "a"), ("t", "b", "x"), ("t", "b"), ("t", "c")]


def test_strings_and_keys_are_templates():
    node = expression({"k${1}": ["${1 + 1}", "$${a}", None, -1], "//": True})
    assert evaluate(node, StaticScope()) == {"k1": (2, "${a}", None, -1), "//": True}
    assert evaluate(static.verbatim(node), StaticScope())["k${1}"][:2] == ("${1 + 1}", "$${a}")


def test_a_reference_has_the_place_of_its_string():
    (reference,) = references(expression(["x", "\n${var.b}"]))
    assert (reference.steps, reference.range.line) == (("var", "b"), 4)


def test_strings_stand_for_static_forms():
    assert static.as_steps(expression("a.b[0]")) == ("a", "b", 0)
    assert static.as_call(expression("list(string)")).name == "list"
    assert static.as_keyword(expression("not a name")) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file ends"),
        ("1", "Root value must be object"),
        ("{} {}", "Expected the end of the file"),
        ('{"a": 1,}', "no comma after the last item"),
        ('{"a": 1 // b\n}', "no comments"),
        ("{'a': 1}", "double quotes"),
        ('{"a": "\\d"}', "invalid escape"),
        ('{"a": "b\nc"}', "line break"),
        ('{"a": 1e99999}', "Invalid number"),
        ('{"a": 1, "a": 2}', "Duplicate argument"),
        ('{"a": {"b": 1, "b": 2}}', "Duplicate object attribute"),
        ('{"a": "${"}', "Unclosed brace"),
        ('{"r": 1}', "Incorrect JSON value type"),
        ('{"r": {}}', "Missing block label"),
        pytest.param("[" * 5000, "Nested too deeply", id="deep"),
    ],
)
def test_error(text, message):
    with pytest.raises(Error, match=message):
        attributes, _ = content(parse(text), {"r": 1})
        evaluate(attributes["a"].expression, StaticScope())


def test_damaged_files_get_the_standard_parsers_verdict():
    generator = random.Random(1)
    sample = json.dumps({"a": [1, -2.5e30, {"b": "\u00e9\n\\"}, [], {}], "c": None, "d": True})
    for _ in range(3000):
        at = generator.randrange(len(sample))
        text = (
            sample[:at]
            + generator.choice(['"', *"{}[],:\\ 0-.e\n", ""])
            + sample[at + generator.randint(0, 2) :]
        )
        try:
            expected = list(json.loads(text))
        except ValueError:
            with pytest.raises(Error):
                parse(text)
        else:
            assert list(parse(text).attributes) == expected
