import random
from decimal import Decimal

import pytest

from tests.unit.lang.generate import NAMES, ORIGIN, SECRET, expression
from trueup.diagnostics import Error, Source
from trueup.hcl.lexer import MAX_DEPTH
from trueup.hcl.parser import parse_expression
from trueup.lang.evaluate import evaluate
from trueup.lang.references import provider_calls, references
from trueup.lang.scope import StaticScope
from trueup.values.marks import plain
from trueup.values.model import AbsentText, List, Map, Null, Origin, Sensitive, Unknown
from trueup.values.ops import find, type_of
from trueup.values.types import BOOL, DYNAMIC, NUMBER, STRING, ListType


def parse(text):
    return parse_expression(Source("test", text))


def run(text, **names):
    return evaluate(parse(text), StaticScope(), NAMES | names)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3 - 4 / 8", Decimal("6.5")),
        ("10 - 2 - 3", 5),
        ("-7 % 3", -1),
        ("7 % -3", 1),
        ("-6 % 3", 0),
        ("18446744073709551617 % -10", 7),
        ('"1" + "2"', 3),
        ("1 < 2 == 2 < 3 && !false || false", True),
        ('1 == "1"', False),
        ("true == 1", False),
        ('list == ["a", "b"]', False),
        ("null_text == null_list", True),
        ("false && [][0]", False),
        ("[][0] || true", True),
        ("unknown_bool && false", False),
        ('"a${unknown_text}" != null', True),
        ("false ? 1 : false ? 2 : 3", 3),
        ('true ? 1 : "a"', "1"),
        ("true ? 1 : [][0]", 1),
        ('true ? 1 : "a${[][0]}"', "1"),
        ('true ? null : "a"', Null(STRING)),
        ('false ? ["a"] : [1, 2]', List(("1", "2"), STRING)),
        ('true ? {a = 1} : {b = "x"}', Map({"a": "1"}, STRING)),
        ('"${list}"', NAMES["list"]),
        ('list["1"]', "b"),
        ("numbers[2]", Null(NUMBER)),
        ("rows.1.a", "y"),
        ("rows[*].a", List(("x", "y"), STRING)),
        ("empty[*].a", List((), STRING)),
        ("[{a = [1, 2]}, {a = [3]}][*].a[0]", (1, 3)),
        ("[{a = [1, 2]}, {a = [3]}].*.a[0]", (1, 2)),
        ("null_text[*]", ()),
        ("map[*].a", (1,)),
        ("[unknown, 1][1]", 1),
        ("{list = 1, (list[0]) = 2, 3 = 4, a = 5}", {"list": 1, "a": 5, "3": 4}),
        ("[for k, v in {b = 1, a = 2} : k]", ("a", "b")),
        ("[for k, v in set : k]", ("a", "b")),
        ("[for i, list in list : list if i > 0]", ("b",)),
        ("{for v in [1, 2, 3] : v % 2 => v...}", {"1": (1, 3), "0": (2,)}),
        ("try(map.z, list[9], 3)", 3),
        ("[can(map.z), can(map.a)]", (False, True)),
        ("convert({}, object({a = optional(string, 1)})).a", "1"),
        ("try([1, 2]...)", 1),
        ('{a = 1}[sensitive("a")]', 1),
        ("core::max([1, 3, 2]...)", 3),
        ('"a${secret}"', Sensitive("a" + SECRET)),
        ("[secret][0]", Sensitive(SECRET)),
        ("secret_map.a", Sensitive(SECRET)),
        ("[secret] == []", Sensitive(False)),
        ('true ? "a" : secret', Sensitive("a")),
        ("[for v in list : 1 if secret_bool]", Sensitive((1, 1))),
        ("{(secret) = 1}", Sensitive({SECRET: 1})),
    ],
)
def test_value(text, expected):
    value = run(text)
    assert value == expected
    assert type_of(value) == type_of(expected)


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("var.a", "Variables not allowed"),
        ('1 + "a"', "Invalid operand"),
        ("null + 1", "Invalid operand"),
        ("true && [][0]", "Invalid index"),
        ("0 / 0", "Operation failed"),
        ("null ? 1 : 2", "Null condition"),
        ("1 ? 1 : 2", "Incorrect condition type"),
        ("true ? 1 : []", "Inconsistent conditional result types"),
        ("list[-1]", "Invalid index"),
        ("list[0.5]", "Invalid index"),
        ("list[true]", "Invalid index"),
        ("set[0]", "Invalid index"),
        ("map.z", "Missing map element"),
        ("rows.a", "Unsupported attribute"),
        ("null_text.a", "Attempt to get attribute from null value"),
        ("null_list[*]", "Splat of null value"),
        ('"a${null_text}"', "Invalid template interpolation value"),
        ("[for v in null_list : v]", "Iteration over null value"),
        ("[for v in unknown_text : v]", "Iteration over non-iterable value"),
        ("[for v in [] : v if 0]", "Invalid 'for' condition"),
        ("{for v in list : 1 => v}", "Duplicate object key"),
        ("uper(1)", "Call to unknown function"),
        ("upper([])", "Invalid function argument"),
        ("convert([], string)", "Invalid function argument"),
        ("max(1...)", "Invalid expanding argument value"),
        ("try(map.z)", "Error in function call"),
    ],
)
def test_error(text, title):
    with pytest.raises(Error) as caught:
        run(text)
    assert caught.value.diagnostics[0].title == title


@pytest.mark.parametrize(
    ("text", "type"),
    [
        ("unknown + other", NUMBER),
        ("unknown == other", BOOL),
        ('"${unknown}${other}"', STRING),
        ('other ? unknown_text : "a"', STRING),
        ("unknown_map[tostring(other)]", NUMBER),
        ("try([unknown, other], 1)", DYNAMIC),
        ("[for v in [unknown, other] : 1 if v]", DYNAMIC),
        ("other ? unknown_list[*] : []", ListType(STRING)),
    ],
)
def test_unknowns_join_their_origins(text, type):
    other = frozenset({Origin("x.y", "z")})
    value = run(text, other=Unknown(DYNAMIC, other))
    assert (value.type, value.origins) == (type, ORIGIN | other)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("[ip][0]", True),
        ('"ip4:${ip} -all"', True),
        ('"%{for v in [ip]}${v} %{endfor}"', True),
        ('true ? ip : "a"', True),
        ('ip == "" ? "a" : ip', False),
        ('"a%{if ip != ""}${ip}%{endif}"', False),
    ],
)
def test_an_absent_address_is_followed_into_text(text, kept):
    value = run(text, ip=AbsentText("", "stopped", True))
    assert getattr(value, "cause", None) == ("stopped" if kept else None)


@pytest.mark.parametrize(
    "text",
    [
        "map[secret]",
        "secret_map.hunter",
        "secret + 1",
        "{for v in [secret, secret] : v => 1}",
        "{for v in secret_map : v => 1}",
        "[for v in secret_map : map[v]]",
        "[for v in secret_map : tonumber(v)]",
        "try(map[secret])",
    ],
)
def test_errors_keep_secrets(text):
    with pytest.raises(Error) as caught:
        run(text)
    assert SECRET not in f"{caught.value} {caught.value.diagnostics}"


def test_the_scope_takes_the_steps_it_knows_and_the_rest_are_applied():
    class Scope(StaticScope):
        def lookup(self, reference):
            assert reference.steps == ("a", "b", 0, None, "c")
            return ({"c": 1},), 3

    assert evaluate(parse("a.b[0][i].c"), Scope(), {"i": 0}) == 1


def test_a_splat_is_reused_only_for_the_same_collection_and_keys():
    fixed, varying, rows = parse("x[*][0]"), parse("x[*][i]"), ((1, 2),)
    first = evaluate(fixed, StaticScope(), {"x": rows})
    assert evaluate(fixed, StaticScope(), {"x": rows}) is first
    assert evaluate(fixed, StaticScope(), {"x": ((3,),)}) == (3,)
    assert [evaluate(varying, StaticScope(), {"x": rows, "i": i}) for i in (0, 1)] == [(1,), (2,)]


def test_references_leave_out_local_names():
    node = parse('[for k, v in v.a : "${k}${each.key}${b.c[v][d.e].*.f}" if provider::p::f(g["h"])]')
    found = [reference.steps for reference in references(node, frozenset({"each"}))]
    assert found == [("v", "a"), ("b", "c", None, None, None, "f"), ("d", "e"), ("g", "h")]
    assert [reference.steps for reference in references(parse("convert(a.b, list(string))"))] == [("a", "b")]
    assert provider_calls(node) == {"provider::p::f"}


def test_a_long_chain_is_not_deep():
    assert run(" + ".join(["1"] * 5000)) == 5000


@pytest.mark.parametrize(
    "form", ["[@]", "{a = @}", '"a${@}"', "try(@)", "[for v in [1] : @]", "false ? 1 : @"]
)
def test_nesting_up_to_the_limit_fits_the_stack(form):
    text, deepest = "0", None
    for _ in range(MAX_DEPTH + 1):
        try:
            deepest = parse(text)
        except Error as error:
            assert error.diagnostics[0].title == "Nested too deeply"
            break
        text = form.replace("@", text)
    else:
        pytest.fail("there is no limit")
    assert references(deepest) == []
    assert evaluate(deepest, StaticScope()) is not None


def test_random_expressions_give_a_value_or_an_error_and_keep_secrets():
    source = random.Random(1)
    values = 0
    for _ in range(4000):
        text = expression(source, source.randint(1, 4))
        try:
            value = run(text)
        except Error as error:
            assert SECRET not in str(error), text
        else:
            values += 1
            assert SECRET not in repr(value), text
            assert all(unknown.origins <= ORIGIN for unknown in find(plain(value), Unknown)), text
    assert values > 500
