"""Sensitive values are found in each spelling that AWS or a message gives them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trueup.aws.route53.dns import txt
from trueup.engine.runtime.secrets import HIDDEN, Secrets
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
