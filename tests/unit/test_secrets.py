"""Sensitive values are found in each spelling that AWS or a message gives them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trueup.dns import txt
from trueup.secrets import HIDDEN, SecretName, Secrets
from trueup.values.text import go_quote


@pytest.mark.parametrize(
    ("secret", "message", "shown"),
    [
        ("Vault.Example.com.", "name vault.example.com is taken", "name # is taken"),
        ("top secret", r"[name='top\040secret.example.com.']", "[name='#.example.com.']"),
        ("*.hidden", r"at \\052.hidden.", "at #."),
        ("Bücher.shop", "xn--bcher-kva.shop.example.com", "#.example.com"),
        ("pässword", r"""with '"p\303\244ssword"'""", """with '"#"'"""),
        ('say \\"hi\\" twice', r'"say \\\"hi\\\" twice"', '"#"'),
        ('first""second', '"first" "second"', '"#"'),
        ("two\nlines", r"a two\nlines b two\012lines", "a # b #"),
        ("abc", "abc is too short to look for", "abc is too short to look for"),
        ("Abc", r"""with '"abc"', \"ABC\" and 'abcd'""", r"""with '"#"', \"#\" and 'abcd'"""),
        ("1", 'value "1" of "192.0.2.1", line 1', 'value "#" of "192.0.2.1", line 1'),
        ("secret", 'nothing \\ of "it"', 'nothing \\ of "it"'),
    ],
)
def test_spellings(secret, message, shown):
    assert Secrets([secret]).hide(message) == shown.replace("#", HIDDEN)


def test_secrets_that_overlap_leave_no_part_of_either():
    assert Secrets(["abcdef", "defghi", "bcde"]).hide("<abcdefghi>") == f"<{HIDDEN}>"


@given(st.text("aN7 é\n\x1b\u202e.", min_size=2, max_size=400))
def test_a_secret_is_hidden_when_quoted_or_split_as_a_text_record(middle):
    secret = f"<{middle}>"
    for spelled in (go_quote(secret), txt.split(secret.encode())):
        assert Secrets([secret]).hide(f"got {spelled}.") == f'got "{HIDDEN}".'


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("vault.example.", "10 mx.Vault.example., vault.example", "10 mx.#., #"),
        ("vault.example", "Z1_www.vault.example_A", "Z1_www.#_A"),
        ("vault.example", "logs-vault-example", "logs-#"),
        ("1.example.com", "h1.example.com 1.example.community", "h1.example.com 1.example.community"),
        ("io", "radio.io io", "radio.# #"),
        (r"\052.example.com.", "at *.example.com", "at #"),
        (r"\052.example.com.", "example.com and www.example.com", "example.com and www.example.com"),
        (".", "a..b", "a..b"),
    ],
)
def test_a_name_is_hidden_only_as_whole_labels(name, text, shown):
    assert Secrets([SecretName(name)]).hide(text) == shown.replace("#", HIDDEN)
