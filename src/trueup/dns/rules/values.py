"""Whether a value has the form of its type, and whether clients can use it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from trueup.dns import rdata, txt
from trueup.dns.recordset import RecordSet
from trueup.dns.rules.example import Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.values.text import go_quote

EMPTY_VALUE = Rule(
    "empty-value",
    "error",
    "A record value is empty",
    "Only a text record can hold an empty value.",
    Example([record("www", "CNAME", "")]),
    "Route 53 answers `DomainNameEmpty` (harmony-one/harmony-ops#491), or as for `invalid-value`.",
    fixed=True,
    needs="record",
)
EMPTY_TEXT = Rule(
    "empty-text",
    "warning",
    "A text value is empty",
    "An empty text is valid, but more often comes from a variable that was not set. One that the record "
    "already has is not reported.",
    Example([record("proof", "TXT", "")]),
    needs="record",
)
INVALID_VALUE = Rule(
    "invalid-value",
    "error",
    "Invalid value",
    "Each value must have the fields of its type.",
    Example([record("", "MX", "mail.example.net")]),
    'Route 53 answers "Invalid Resource Record", with a word for the fault such as `MXRRDATANotTwoFields` '
    "or `CharacterStringTooLong` (virtualmin/virtualmin-gpl#355).",
    needs="record",
)
MALFORMED_VALUE = Rule(
    "malformed-value",
    "warning",
    "Clients cannot use the value",
    "The value has its fields, but a digest has the wrong length, a name is in quotes, or service "
    "parameters cannot be read. Route 53 may store it all the same.",
    Example([record("www", "HTTPS", '1 . ech="PLACEHOLDER"')]),
    needs="record",
)
TARGET_NOT_A_HOST = Rule(
    "target-not-a-host",
    "warning",
    "The target is not a host name",
    "A URL, an address or a name with a port is looked up as a name, and nothing answers it.",
    Example([record("db", "CNAME", "db.example.net:5432")]),
    needs="record",
)

_QUOTABLE = range(4, 200)  # a shorter secret would not be hidden
_POINTERS = ("CNAME", "MX", "NS", "SRV")  # their last field is a host


def check_set(rrset: RecordSet) -> Iterator[Finding]:
    """For a set that its host has accepted, so that no value is called invalid."""
    if rrset.type not in rdata.TYPES:
        return
    for position, value in enumerate(sorted(rrset.values), 1):
        if not rdata.why_refused(rrset.type, value):
            yield from check(rrset.type, value, subject(value, position, len(rrset.values)))


def check(type: str, value: str, subject: str) -> Iterator[Finding]:
    """`value` is as on the wire. `subject` names it at the start of a sentence."""
    if why := rdata.why_refused(type, value):
        detail = f"{subject} {why}.{_advice(type, value)}"
        yield INVALID_VALUE.finding(detail, "records", title=f"Invalid {type} value")
    elif why := rdata.why_unusable(type, value):
        yield MALFORMED_VALUE.finding(f"{subject} {why}.", "records")
    elif type in _POINTERS and (why := _why_no_host(value)):
        yield TARGET_NOT_A_HOST.finding(f"{subject} {why}", "records")


def empty(type: str, value: str | None, subject: str) -> Finding:
    rule = EMPTY_TEXT if type in txt.TYPES and value == "" else EMPTY_VALUE
    return rule.finding(f"{subject} is empty. Give one, or leave it out.", "records")


def subject(value: str, position: int, count: int) -> str:
    """Names a value in a message, as the source line does not show one that came from a file."""
    if len(value) in _QUOTABLE:
        return f"The value {go_quote(value)}"
    return f"Value {position} of {count}, in sorted order," if count > 1 else "The value"


def _advice(type: str, value: str) -> str:
    """A sentence to append for the usual slips, with its leading space, or nothing."""
    if type == "CAA":
        return ' In a .tf file, write it as "0 issue \\"ca.example.net\\"".'
    if type not in ("A", "AAAA"):
        return ""
    if not rdata.why_refused(type, value.strip()):
        return " Remove the white space around it, as trimspace() does."
    if re.search(r"[,\s]", value):
        return " Give each address as an element of its own."
    if not rdata.why_refused(other := "A" if type == "AAAA" else "AAAA", value):
        return f" It belongs in a record of type {other}."
    return " To point at a name, use a CNAME or an alias." if re.search(r"\.[A-Za-z]", value) else ""


def _why_no_host(value: str) -> str:
    """Nothing resolves these, though they have the form of a name."""
    target = value.split()[-1] if value.split() else ""
    if "://" in target:
        return "holds a URL. DNS cannot redirect: give the host's name alone."
    if not rdata.why_refused("A", target.removesuffix(".")):
        return "holds an address, which resolvers will look up as a name. Put the address in an A record."
    if re.search(r":[0-9]+\.?\Z", target):
        return (
            "ends in a port, which is no part of a name. Give the host alone, such as an `address` attribute."
        )
    return ""
