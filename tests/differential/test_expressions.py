"""Generated expressions give the value, type or error that the real Terraform gives."""

import json
import os
import random
import re
from pathlib import Path

import pytest

import trueup
from tests.differential import grammar, known, oracle
from tests.differential.oracle import ERROR, UNKNOWN
from tests.support import tools
from trueup.lang.functions import function_names

pytestmark = pytest.mark.real

SEED = int(os.environ.get("TRUEUP_TEST_SEED", "1"))
PAGE = Path(__file__).parents[2] / "docs" / "reference" / "differences.md"

# Faults that were found by hand or with other seeds.
MENDED = [
    "convert(null, list(list(any)))",
    "merge(null, tonumber(null))",
    "merge(null, [])",
    "convert(slice(tolist([[1]]), 0, 0), list(string))",
    "merge(tolist(null), null)",
    'templatefile("marked.tpl", {})',
]


@pytest.fixture
def compare(tmp_path):
    oracle.prepare(tmp_path)

    def results(expressions):
        theirs = oracle.theirs(tools.terraform(), tmp_path, expressions)
        return [(e, t, oracle.ours(tmp_path, e)) for e, t in zip(expressions, theirs, strict=True)]

    return results


def agree(theirs, ours):
    """We may know more of an unknown's type."""
    if theirs.value != ours.value:
        return False
    pattern = re.escape(theirs.type)
    return re.fullmatch(pattern.replace("dynamic", ".+") if UNKNOWN in ours.value else pattern, ours.type)


def differences(results, directory):
    results = [result for result in results if not known.needs_1_16(*result[:2])]
    found = [result for result in results if not agree(*result[1:])]
    assert len(found) < len(results) / 100, "the known differences must not hide a common one"
    return [result for result in found if not known.explains(*result, directory)]


def test_known_values_and_every_function(compare, tmp_path):
    results = compare(grammar.expressions(SEED, rounds=45) + MENDED)
    assert differences(results, tmp_path) == []

    listing, _ = oracle.run(tools.terraform(), tmp_path, "metadata", "functions", "-json")
    names = {name.removeprefix("core::") for name in json.loads(listing)["function_signatures"]}
    succeeded = " ".join(expression for expression, theirs, ours in results if theirs == ours != ERROR)
    assert names - set(re.findall(r"(\w+)\(", succeeded)) == set()
    assert names == set(function_names())


@pytest.mark.parametrize("rounds", [8, pytest.param(30, marks=pytest.mark.thorough)])
def test_unknown_values(compare, tmp_path, rounds):
    assert differences(compare(grammar.expressions(SEED, rounds=rounds, unknowns=0.3)), tmp_path) == []


def test_the_known_differences_are_still_there_and_on_their_page(compare):
    assert [result for result in compare(known.EXAMPLES) if agree(*result[1:])] == []
    page = PAGE.read_text(encoding="utf-8")
    assert [example for example in known.EXAMPLES if f"`{example}`" not in page] == []


def test_gzip_agrees_to_the_bit(compare, tmp_path):
    rng = random.Random(SEED)
    source = "".join(path.read_text() for path in sorted(Path(trueup.__file__).parent.glob("*/*.py")))
    samples = [source[rng.randrange(50_000) :][: int(1.25**n)] for n in range(52)]
    samples += ["", "a" * 3000, "".join(rng.choices("ab", k=3000))]
    # The only earlier copy lies at the window's far end, just before and after the window moves on.
    rare = "".join(rng.choices("bcdefghijk", k=20))
    for at, tail in [(65274, 1000), (65275, 1000), (65275, 100), (98043, 1000)]:
        samples.append("a" * (at - 32700) + rare + "a" * 32680 + rare + "a" * tail)
    for n, text in enumerate(samples):
        (tmp_path / f"sample{n}").write_text(text)
    for expression, theirs, ours in compare([f'base64gzip(file("sample{n}"))' for n in range(len(samples))]):
        assert theirs == ours != ERROR, expression
