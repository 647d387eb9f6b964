import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trueup.config.addresses import BUILT_IN, Address, ProviderAddress, ProviderSource, Target
from trueup.config.module_source import parse_module_source
from trueup.config.parse_address import parse_address, parse_provider_address, parse_target
from trueup.config.versions import allows, ceiling, for_modules, newest, normal_form
from trueup.diagnostics import Error

keys = st.none() | st.integers(0, 10**9) | st.text() | st.text('$%{}\\"U0.[]')
names = st.sampled_from(["a", "data", "module", "web-1", "_x", "é"])


@settings(max_examples=200)
@given(st.lists(st.tuples(names, keys), max_size=2), st.sampled_from(["managed", "data"]), names, keys)
def test_an_address_survives_its_text(module, mode, name, key):
    address = Address(tuple(module), mode, "aws_x", name, key)
    assert parse_address(str(address)) == address


def test_a_target_may_be_a_module():
    assert parse_target('module.a["x"].module.b') == Target((("a", "x"), ("b", None)))


@pytest.mark.parametrize(
    "text", ["", "a", "a.", "a.b.c", "a[0].b", "a.b[x]", "a.b[-1]", 'a.b["\\q"]', "data.a"]
)
def test_bad_addresses(text):
    with pytest.raises(Error, match="Invalid address"):
        parse_target(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('provider["example.com/a/b"].c', ((), ProviderSource("example.com", "a", "b"), "c")),
        ("module.m.provider.aws.west", (("m",), ProviderSource("", "hashicorp", "aws"), "west")),
        ('provider["registry.terraform.io/-/aws"]', ((), ProviderSource("", "hashicorp", "aws"), "")),
        ("provider.terraform", ((), BUILT_IN, "")),
    ],
)
def test_provider_addresses(text, expected):
    assert parse_provider_address(text) == ProviderAddress(*expected)


@pytest.mark.parametrize(
    ("constraints", "yes", "no"),
    [
        ("~> 1.2", "1.10.0", "2.0.0"),
        ("~> 1.2.3", "1.2.9", "1.3.0"),
        ("~> 1", "1.9.0", "2.0.0"),
        (">= 1.0, != 1.5", "1.6.0", "1.5.0"),
        ("1.2", "1.2.0", "1.2.1"),
        ("", "0.0.1", "1.0.0-rc1"),
        ("= 2.0.0-rc1", "2.0.0-rc1", "2.0.0"),
        (">= 1.0.0-rc1", "1.0.0", "1.0.0-rc2"),
    ],
)
def test_constraints(constraints, yes, no):
    assert allows(constraints, yes)
    assert not allows(constraints, no)


@pytest.mark.parametrize(
    ("constraints", "within", "beyond"),
    [
        ("5.58.0", (5, 58, 0), (5, 58, 1)),
        ("~> 5.0", (5, 100, 0), (6, 0, 0)),
        ("~> 5.58.0", (5, 58, 9), (5, 59, 0)),
        (">= 4, < 5.91", (5, 90, 9), (5, 91, 0)),
        ("< 7, <= 6.5, != 6.1", (6, 5, 0), (6, 5, 1)),
    ],
)
def test_ceiling(constraints, within, beyond):
    assert within <= ceiling(constraints) < beyond


def test_a_lone_major_version_sets_no_upper_bound_for_modules():
    assert for_modules("~> 5, ~> 5.1, ~>10") == ">= 5, ~> 5.1, >=10"


def test_newest_compares_numbers_and_passes_over_junk():
    assert newest(["1.9.0", "1.10.0", "../x", "2.0.0-beta"], "") == "1.10.0"


def test_constraints_are_spelled_as_in_terraforms_lock_file():
    written = "!= 3.0.0, <= 9, < 9, ~> 3, ~> 3.0, >= 3, > 2, >= 3.0.0"
    assert normal_form(written) == "> 2.0.0, >= 3.0.0, ~> 3.0, != 3.0.0, <= 9.0.0, < 9.0.0"


@pytest.mark.parametrize(
    ("written", "recorded"),
    [
        ("./a/../b/", "./b"),
        ("org/vpc/aws//modules/x", "registry.terraform.io/org/vpc/aws//modules/x"),
        ("Example.com/org/vpc/aws", "example.com/org/vpc/aws"),
        ("github.com/org/repo//x?ref=v1", "git::https://github.com/org/repo.git//x?ref=v1"),
        ("github.com/org/repo/x", "git::https://github.com/org/repo.git//x"),
        ("git@example.com:org/repo.git//x?ref=v1", "git::ssh://git@example.com/org/repo.git//x?ref=v1"),
        ("https://example.com/a.zip//x", "https://example.com/a.zip//x"),
    ],
)
def test_module_sources(written, recorded):
    source = parse_module_source(written)
    assert str(source) == recorded
    assert parse_module_source(recorded).identity == source.identity
