import random

import pytest
from botocore.exceptions import ClientError

from tests.support.route53 import SOA, VALUES
from trueup.dns import rdata, txt

VALID = [
    (type, txt.quote(value) if type in txt.TYPES else value)
    for type, values in {**VALUES, "SOA": [SOA]}.items()
    for value in values
]


@pytest.mark.parametrize(
    ("type", "value", "fault"),
    [
        ("A", "192.0.2.01", "not an IPv4"),
        ("A", "192.0.2.1\n", "not an IPv4"),
        ("AAAA", "192.0.2.1", "not an IPv6"),
        ("AAAA", "fe80::1%eth0", "not an IPv6"),
        ("CAA", "0 issue ca.example.net", "lacks the quotes"),
        ("CAA", '256 issue "x"', "0 to 255"),
        ("CNAME", "two names", "the form of"),
        ("CNAME", "a..b", "empty label"),
        ("MX", "mail.example.com", "the form of"),
        ("MX", "65536 mail", "0 to 65535"),
        ("NAPTR", '1 1 u "" "" .', "lacks the quotes"),
        ("SOA", "a b 1 2 3 4", "the form of"),
        ("SRV", "1 2 http host", "0 to 65535"),
        ("SSHFP", "1 1 xyz", "hexadecimal"),
        ("TXT", '""quoted twice""', "stray quote"),
        ("TXT", '"ends in \\"', "stray quote"),
        ("TXT", '"\\999"', "three octal digits"),
        ("TXT", f'"a" "{"b" * 256}"', "split by hand"),
        ("TXT", " ".join([f'"{"b" * 250}"'] * 16), "4000 characters"),
    ],
)
def test_faults(type, value, fault):
    assert fault in rdata.why_refused(type, value)


@pytest.mark.parametrize(
    ("type", "one", "other", "equal"),
    [
        ("AAAA", "::ffff:192.0.2.1", "0:0:0:0:0:FFFF:C000:0201", True),
        ("MX", "10 Mail.example.com.", "010  mail.example.com", True),
        ("MX", "10 mail", "20 mail", False),
        ("SSHFP", "1 9 abcd", "1 9 AB CD", True),
        ("HTTPS", "1 . port=1 alpn=h2", '1 . alpn="h2" port="1"', True),
        ("CAA", '0 issue "a"', '0 issue "A"', False),
        ("TXT", '"a""b"', '"a" "b"', True),
        ("TXT", '"a" "b"', '"ab"', False),
        ("TXT", '"é;"', '"\\303\\251\\;"', True),
    ],
)
def test_meaning(type, one, other, equal):
    assert (rdata.meaning(type, one) == rdata.meaning(type, other)) == equal


def test_any_bytes_survive_a_split():
    chance = random.Random(2)
    for _ in range(200):
        content = chance.randbytes(chance.randrange(1, 900))
        pieces = txt.strings(txt.split(content))
        assert b"".join(pieces) == content
        assert {len(piece) for piece in pieces[:-1]} <= {255}


def test_the_sandbox_takes_every_mutated_value_that_passes(aws):
    chance, zone, passed = random.Random(3), aws.create_zone("example.com"), set()
    assert [pair for pair in VALID if rdata.why_refused(*pair)] == []
    for _ in range(1500):
        type, value = chance.choice(VALID)
        at = chance.randrange(len(value))
        value = (
            value[:at] + chance.choice(["", *' "\\.09az*é\t;=,', "\\052"]) + value[at + chance.randrange(3) :]
        )
        if value and not rdata.why_refused(type, value):
            passed.add((type, value))
    assert len(passed) > 300
    refused = []
    for type, value in sorted(passed):
        sent = rdata.sendable(type, value)
        assert rdata.meaning(type, sent) == rdata.meaning(type, value)
        try:
            aws.put(zone, "example.com" if type == "SOA" else f"{type}.example.com", type, sent)
        except ClientError as error:
            refused.append((value, str(error)[-70:]))
    assert refused == []
