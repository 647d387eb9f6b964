import random

import pytest

from trueup.aws.route53.resources.record_values import parse_id
from trueup.aws.route53.spelling import expand_name, make_id
from trueup.dns import names


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("WWW.Example.com", "www.example.com."),
        ("*.example.com.", "\\052.example.com."),
        ("\\052.example.com", "\\052.example.com."),
        ("\\101b@c", "ab\\100c."),
        ("a\\.b.c", "a\\056b.c."),
        ("a\\.", "a\\056."),
        ("a b", "a\\040b."),
        ("BÜCHER.example", "xn--bcher-kva.example."),
        ("bu\u0308cher", "xn--bcher-kva."),
        ("straße", "xn--strae-oqa."),
        ("", "."),
    ],
)
def test_canonical(text, canonical):
    assert names.canonical(text) == canonical


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("", "example.com."),
        ("www", "www.example.com."),
        ("www.EXAMPLE.com", "www.example.com."),
        ("www.example.org.", "www.example.org.example.com."),
        ("@", "\\100.example.com."),
        ("myexample.com", "myexample.com."),
    ],
)
def test_a_name_is_expanded_as_the_provider_does(text, expanded):
    assert expand_name(text, "example.com.") == expanded


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("a" * 63, ""),
        ("@" * 63, ""),
        ("a" * 64, "has a label longer than 63 bytes"),
        ("a." * 127, ""),
        ("a." * 126 + "aa", "is longer than 255 bytes"),
        ("a..b", "has an empty label"),
        (".*", "has an empty label"),
    ],
)
def test_faults(text, fault):
    assert names.fault(names.canonical(text)) == fault


def test_any_text_has_a_canonical_form_that_stays():
    chance = random.Random(1)
    for _ in range(5000):
        name = names.canonical("".join(chance.choices("aZ.\\0125*é\n", k=chance.randrange(8))))
        assert name.isascii()
        assert names.canonical(name) == name


def test_the_dot_takes_part_in_the_order():
    listed = ["example.com.", "a-b.example.com.", "a.example.com.", "z.a.example.com.", "b.example.com."]
    assert sorted(set(listed), key=names.order) == listed


@pytest.mark.parametrize(
    "parts",
    [
        ("Z1", "www", "A", ""),
        ("Z1", "", "MX", ""),
        ("Z1", "_a._b_txt", "TXT", ""),
        ("Z1", "w", "A", "x_NS_y"),
    ],
)
def test_an_id_gives_its_parts_back(parts):
    assert parse_id(make_id(*parts)) == parts


@pytest.mark.parametrize("id", ["", "Z1", "Z1_A", "Z1_www_a"])
def test_other_text_is_no_id(id):
    assert parse_id(id) is None
