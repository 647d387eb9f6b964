"""Whatever a file holds, loading it ends in a configuration or an error with a place."""

import json
import os
import random
import re

import pytest

from tests.unit.config import samples
from trueup.config.decode import body_references, decode
from trueup.config.loader import load
from trueup.config.schema import Field, Nested, Schema
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.lang.scope import StaticScope
from trueup.values.model import Unknown
from trueup.values.types import NUMBER, STRING

SEED = int(os.environ.get("TRUEUP_TEST_SEED", "1"))
ALIAS = Nested(Schema({"name": Field(STRING, required=True)}), "list")
SCHEMA = Schema({"ttl": Field(NUMBER, optional=True)}, {"alias": ALIAS})
ODD = [None, True, 0, -1, 1.5, 1e300, "", "\0", "a.b", "${", "${a}", "é", [], [[]], [None], {}, {"": {}}]


class Anything(StaticScope):
    def lookup(self, reference):
        return Unknown(), 1


def loads(files):
    try:
        config = load(files={"child/main.tf": samples.CHILD, **files}, environment=Environment.read())
        for resource in config.root.resources.values():
            body_references(resource.body)
            if resource.address.mode == "managed":
                decode(resource.body, SCHEMA, Anything())
    except Error as error:
        assert all(d.range for d in error.diagnostics), files
        return False
    return True


def damaged_native(rng):
    """Most changes keep the syntax whole, so that they reach the loader."""
    lines = samples.NATIVE.splitlines()
    values = [line.partition(" = ")[2] for line in lines if re.match(r" *\w+ = ", line)]
    words = re.findall(r"\w+", samples.NATIVE)
    for _ in range(rng.randint(1, 3)):
        at, way = rng.randrange(len(lines)), rng.random()
        if way < 0.5:
            value = rng.choice([rng.choice(values), json.dumps(rng.choice(ODD))])
            lines[at] = re.sub(r"^( *\w+ = ).*", lambda found, value=value: found[1] + value, lines[at])
        elif way < 0.9:
            old = rng.choice(re.findall(r'"[^"]*"|\w+', lines[at]) or [""])
            lines[at] = lines[at].replace(old, rng.choice([rng.choice(words), "", '""', "null", "1"]), 1)
        else:
            lines[at] = rng.choice(lines)
    return "\n".join(lines)


def damaged_json(rng):
    document = json.loads(json.dumps(samples.JSON))
    for _ in range(rng.randint(1, 3)):
        places = [(document, key) for key in document]
        for parent, key in places:
            inner = parent[key]
            keys = inner if isinstance(inner, dict) else range(len(inner)) if isinstance(inner, list) else ()
            places += [(inner, each) for each in keys]
        (parent, key), (other, name) = rng.choices(places, k=2)
        value = json.loads(json.dumps(rng.choice([other[name], rng.choice(ODD), [parent[key]] * 2])))
        parent[str(name) if isinstance(parent, dict) and rng.random() < 0.3 else key] = value
    return json.dumps(document)


@pytest.mark.parametrize(("ending", "damaged"), [("tf", damaged_native), ("tf.json", damaged_json)])
def test_damaged_files(ending, damaged):
    rng = random.Random(SEED)
    assert {loads({f"main.{ending}": damaged(rng)}) for _ in range(300)} == {True, False}
    for base in ({"main.tf": samples.NATIVE}, {"main.tf.json": json.dumps(samples.JSON)}):
        assert loads(base)
        for _ in range(60):
            loads({**base, f"override.{ending}": damaged(rng)})


@pytest.mark.parametrize(
    ("name", "before", "repeated", "after", "is_valid"),
    [
        ("main.tf", "locals { a = 0.", "1", " }", True),
        ("main.tf", "locals { a = ", "1", " }", False),
        ("main.tf", 'terraform { required_version = "', " ", 'x" }', False),
        ("main.tf", "locals { a = ", "[", "", False),
        ("main.tf", "", "/*", "", False),
        ("main.tf", "a", " ", '"', False),
        ("main.tf.json", '{"locals": {"a": 1.', "1", "}}", True),
        ("main.tf.json", '{"locals": {"a": "', "a", "", False),
        ("main.tf.json", "", "[", "", False),
    ],
)
def test_a_long_run_of_one_thing_does_not_hang(name, before, repeated, after, is_valid):
    assert loads({name: before + repeated * 3_000_000 + after}) is is_valid


@pytest.mark.parametrize(
    ("opener", "closer"), [('"${', '}"'), ("[for a in ", " : a]"), ("try(", ")"), ("<<E\n${", "}\nE\n")]
)
def test_nesting_works_up_to_its_limit(opener, closer):
    def nested(depth):
        return {"main.tf": f'resource "a_b" "c" {{\nttl = {opener * depth}a{closer * depth}\n}}'}

    assert (loads(nested(98)), loads(nested(99))) == (True, False)


@pytest.mark.parametrize(
    ("step", "length", "title"),
    [("[LAST]", 90, None), ("[LAST]", 2000, "Nested too deeply"), ('"${LAST}${LAST}"', 60, "Text too long")],
)
def test_locals_that_build_on_each_other(project, step, length, title):
    lines = "".join(f"l{n + 1} = {step.replace('LAST', f'local.l{n}')}\n" for n in range(length))
    project.write("main.tf", f'locals {{\nl0 = "a"\n{lines}}}\noutput "o" {{ value = local.l{length} }}')
    if title:
        assert f"Error: {title}" in project.run("apply", "-auto-approve").text
    else:
        project.apply()


@pytest.mark.parametrize(
    "block", ['output "o" { value = %s }', 'resource "terraform_data" "a" { input = %s }']
)
def test_no_value_is_too_deep_for_the_state_that_holds_it(project, block):
    project.write("main.tf", block % f'jsondecode("{"[" * 101}{"]" * 101}")')
    assert "can be nested 100 levels deep" in project.run("apply", "-auto-approve").text
    project.write("main.tf", block % f'jsondecode("{"[" * 100}{"]" * 100}")')
    project.apply()
