"""What the comparison with Terraform cannot see: origins, missing values, secrets, limits and odd files."""

import os
import re

import pytest

from tests.differential import grammar
from trueup.diagnostics import Error, Source
from trueup.hcl.parser import parse_expression
from trueup.lang.evaluate import evaluate
from trueup.lang.scope import Host, StaticScope
from trueup.values.absent import first_missing
from trueup.values.marks import is_sensitive
from trueup.values.model import AbsentText, Origin, Sensitive, Unknown
from trueup.values.ops import find, is_known, origins
from trueup.values.types import STRING

GONE = AbsentText("", "the instance is stopped", True)
FIRST, SECOND = Origin("a.first", "ip"), Origin("a.second", "ip")
NAMES = {
    "gone": GONE,
    "u": Unknown(STRING, frozenset({FIRST})),
    "v": Unknown(STRING, frozenset({SECOND})),
    "secret": Sensitive("hunter2"),
    "template": "${a}!",
}


def value_of(text, directory=".", names=NAMES):
    return evaluate(parse_expression(Source("test", text)), StaticScope(Host(str(directory))), names)


@pytest.mark.parametrize(
    "text",
    [
        "element([gone, u], 0)",
        'lookup({a = gone}, "a", "x")',
        'lookup(tomap({a = "x"}), "b", gone)',
        'concat(tolist(["a"]), tolist([gone]))[1]',
        "flatten([[[gone]]])[0]",
        'sort(["a", gone])[0]',
        'distinct(["", gone])[0]',
        'one(toset(["", gone]))',
        "tostring(gone)",
        "values(merge({a = 1}, {a = gone}))[0]",
        'zipmap(["a"], [gone]).a',
        "one(setproduct([gone], [1]))[0]",
        'one(setsubtract([gone, "a"], ["a"]))',
    ],
)
def test_selecting_keeps_a_missing_value(text):
    assert value_of(text) is GONE


@pytest.mark.parametrize(
    "text",
    [
        'format("ip4:%s", gone)',
        'join(",", ["a", gone])',
        'replace(gone, ".", "-")',
        "lower(gone)",
        'split(",", gone)[0]',
        'regex("(.*)", gone)[0]',
        "jsonencode({a = gone})",
        "templatestring(template, {a = gone})",
        'formatlist("%s.", ["a", gone])[1]',
    ],
)
def test_text_built_from_a_missing_value_has_its_cause(text):
    result = value_of(text)
    assert (result.cause, result.temporary) == (GONE.cause, True)


@pytest.mark.parametrize(
    "text",
    [
        'coalesce(gone, "x")',
        'compact([gone, "x"])',
        'formatlist("%s.", ["a", gone])[0]',
        'templatestring(template, {a = "x", b = gone})',
    ],
)
def test_what_does_not_use_a_missing_value_is_free_of_it(text):
    assert first_missing(value_of(text)) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('element(["a", u], 0)', set()),
        ("length([u, v])", set()),
        ("concat([u], [v])[1]", {SECOND}),
        ('formatlist("%s.", [u, v])[0]', {FIRST}),
        ('join("", [u, v])', {FIRST, SECOND}),
        ('coalesce("", u, v)', {FIRST, SECOND}),
        ("tolist(toset([u, v]))", {FIRST, SECOND}),
    ],
)
def test_an_unknown_result_names_what_it_waits_for(text, expected):
    result = value_of(text)
    assert (origins(result), is_known(result)) == (expected, not expected)


@pytest.mark.parametrize("text", ["timestamp()", "uuid()", 'bcrypt("a")', "plantimestamp()"])
def test_impure_functions_wait(text):
    assert isinstance(value_of(text), Unknown)


@pytest.mark.parametrize("leaf", ["secret", "u"])
def test_no_function_shows_a_secret_or_loses_an_origin(leaf):
    """Every string literal of the generated calls is replaced in turn."""
    tried = 0
    for text in grammar.expressions(seed=3, rounds=9):
        for literal in set(re.findall(r'(?<=[(\[ ])"[^"$%\\]*"(?=[,)\]])', text)):
            if re.search(r"nonsensitive|uuid\(|timestamp|bcrypt", text):
                continue
            tried += 1
            try:
                result = value_of(text.replace(literal, leaf, 1))
            except Error as error:
                assert "hunter2" not in str(error), text
            else:
                assert "hunter2" not in repr(result), text
                assert all(unknown.origins for unknown in find(result, Unknown)), text
    assert tried > 500


def test_a_secret_stays_on_its_element():
    assert not is_sensitive(value_of('merge({a = secret}, {b = "x"}).b'))
    assert is_sensitive(value_of('join("", ["a", secret])'))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("range(1e9)", "more than 1024"),
        ("setproduct(range(1000), range(1000), range(1000))", "more than 1,000,000"),
        ('format("%99999999999s", "")', "too large"),
        ('indent(1e12, "a")', "too large"),
        ('tonumber("1e999999999")', "exponent"),
        ('jsondecode(replace(format("%9999s", ""), " ", "["))', "nested too deeply"),
        ('yamldecode(replace(format("%9999s", ""), " ", "["))', "invalid YAML"),
        ('regex("(a+)+$", "${replace(format("%99s", ""), " ", "a")}!")', "did not match"),
        (
            'yamldecode(join("\\n", concat(["a0: &a0 x"],'
            ' [for n in range(40) : "a${n + 1}: &a${n + 1} [*a${n}, *a${n}]"])))',
            "too large",
        ),
    ],
)
def test_huge_requests_end_in_an_error(text, cause):
    with pytest.raises(Error, match=cause):
        value_of(text)


@pytest.mark.parametrize(
    ("decoder", "text"),
    [
        ("jsondecode", '{\n"name": "café"\n}\n'),
        ("yamldecode", "name: café\ntext: |\n  a\n  b\n"),
        ("csvdecode", 'name,text\ncafé,"a\nb"\n\n'),
    ],
)
def test_files_as_windows_saves_them(tmp_path, decoder, text):
    def decoded(data):
        (tmp_path / "data").write_bytes(data)
        return value_of(f'{decoder}(file("data"))', tmp_path)

    assert decoded(text.replace("\n", "\r\n").encode("utf-8-sig")) == decoded(text.encode())
    with pytest.raises(Error, match="not valid UTF-8 on line 1"):
        decoded(text.encode("utf-16"))
    with pytest.raises(Error, match="not valid UTF-8 on line"):
        decoded(text.encode("cp1252"))


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_csv_cell_may_be_of_any_length(tmp_path, quote):
    cell = "x" * 140_000
    (tmp_path / "data").write_text(f"a,b\n{quote}{cell}{quote},1\n")
    assert value_of('csvdecode(file("data"))[0].a', tmp_path) == cell


def test_pipes_and_loops_do_not_hang(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "again.tpl").write_text('${templatefile("again.tpl", {})}')
    assert value_of('fileset(".", "**")', tmp_path) == ("again.tpl",)
    with pytest.raises(Error, match="not a regular file"):
        value_of('file("pipe")', tmp_path)
    with pytest.raises(Error, match="cannot call templatefile"):
        value_of('templatefile("again.tpl", {})', tmp_path)
