"""The names of Route 53's own name servers."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.dns import names
from trueup.dns.rules.example import Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.patterns import lazy_pattern

MALFORMED_NAME_SERVER = Rule(
    "malformed-name-server",
    "warning",
    "The name server is misspelled",
    "The name looks like that of a Route 53 server, but Route 53 has none of that form. Whoever holds the "
    "misspelled domain can answer for the zone.",
    Example([record("sub", "NS", "ns-1025.awsdns-02.og")]),
    needs="record",
)

_RESEMBLES = lazy_pattern(r"ns-?[0-9]+[.-]?awsdns|(?:.*\.)?awsdns-[0-9]")
# Other partitions have a word before the number, as in awsdns-cn-01, and top-level domains of their own.
_WELL_FORMED = lazy_pattern(
    r"ns-[0-9]+\.awsdns-(?:[0-9]+\.(?:com|net|org|co\.uk)|(?:[a-z]+-)+[0-9]+\.[a-z.]+)\."
)


def is_malformed(value: str) -> bool:
    name = names.canonical(value.strip())
    return bool(_RESEMBLES.match(name)) and not _WELL_FORMED.fullmatch(name)


def check(value: str, subject: str) -> Iterator[Finding]:
    """For a value of an NS record. `subject` names it at the start of a sentence."""
    if is_malformed(value):
        yield MALFORMED_NAME_SERVER.finding(
            f"{subject} does not have the form ns-NUMBER.awsdns-NUMBER with .com, .net, .org or .co.uk.\n"
            "Copy it from the name_servers of the zone that it delegates to.",
            "records",
        )
