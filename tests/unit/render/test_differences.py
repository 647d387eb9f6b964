import re
from base64 import b64encode
from random import Random

import pytest

from trueup.render.dns.differences import all_marked, marked

KEY = "MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEA" * 4
RANDOM = b64encode(Random(1).randbytes(3000)).decode()
SPF = '"v=spf1 ip4:{} include:_spf.google.com include:mailgun.org include:sendgrid.net {}all"'


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        (
            f'"v=DKIM1; p={KEY}x{KEY}"',
            f'"v=DKIM1; p={KEY}yz{KEY}"',
            '"v=DKIM1; p=MIIB...AQ8AMIIBCgKCAQEA[yz]MIIBIjANBgkqhkiG...Q8AMIIBCgKCAQEA"',
        ),
        (
            SPF.format("192.0.2.1", "~"),
            SPF.format("192.0.2.7", "-"),
            '"v=spf1 [ip4:192.0.2.7] include:_spf.go...de:sendgrid.net [-all]"',
        ),
        (f"{KEY}end", KEY, "MIIBIjANBgkqhkiG...AQ8AMIIBCgKCAQEA[]"),
    ],
)
def test_what_differs_is_in_brackets(old, new, shown):
    assert marked(old, new)[1] == shown
    assert marked(new, old)[0] == shown


@pytest.mark.parametrize("pair", [("192.0.2.1", "192.0.2.2"), (KEY, KEY.lower()), (KEY, KEY)])
def test_short_and_unrelated_values_stay_whole(pair):
    assert marked(*pair) == pair


@pytest.mark.parametrize(
    ("new", "marks"),
    [
        (f"{RANDOM[:20]}_{RANDOM[21:220]}-{RANDOM[221:240]}", ["_", "-"]),
        (f'{RANDOM[:100]}""{RANDOM[100:240]}', ['""']),
        (f"{RANDOM[:240]} ", [" "]),
    ],
)
def test_each_small_edit_of_a_key_is_marked_alone(new, marks):
    assert re.findall(r"\[(.*?)]", marked(f'"{RANDOM[:240]}"', f'"{new}"')[1]) == marks


def test_the_longest_value_may_differ_throughout():
    edited = re.sub("(.{31}).", r"\1_", RANDOM)
    assert marked(RANDOM, edited)[1].count("[_]") == len(RANDOM) // 32


def test_values_are_paired_by_likeness_and_not_by_place():
    soft, hard = (SPF.format("192.0.2.1", sign) for sign in "~-")
    olds, news = all_marked([soft, KEY], ["short", f"{KEY}x", hard])
    assert [re.findall(r"\[(.*?)]", text) for text in olds] == [["~all"], [""]]
    assert [re.findall(r"\[(.*?)]", text) for text in news] == [[], ["x"], ["-all"]]
