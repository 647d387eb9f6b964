"""SPF policies, by RFC 7208. The libraries that parse them also ask DNS, which a rule must not do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from ipaddress import IPv4Network, IPv6Network

from trueup.diagnostics import did_you_mean
from trueup.dns.pointers import is_spf_policy
from trueup.dns.recordset import RecordSet, of_type
from trueup.dns.resolver import Resolver
from trueup.dns.rules.example import Example, record
from trueup.dns.rules.rule import Finding, Rule
from trueup.dns.zone import Zone
from trueup.values.text import go_quote

INVALID_SPF = Rule(
    "invalid-spf",
    "warning",
    "The SPF policy is not valid",
    "One term that receivers cannot read makes the whole policy fail, and no term after `all` counts.",
    Example([record("", "TXT", "v=spf1 inlcude:example.net -all")]),
    needs="record",
)
DUPLICATE_SPF = Rule(
    "duplicate-spf",
    "warning",
    "The name has two SPF policies",
    "With more than one policy at a name, every SPF check fails.",
    Example([record("", "TXT", "v=spf1 a -all", "v=spf1 mx -all")]),
    needs="record",
)
SPLIT_SPF = Rule(
    "split-spf",
    "warning",
    "The SPF policy is split over several values",
    "Each value is a record of its own, and receivers read only the one that begins with `v=spf1`.",
    Example([record("", "TXT", "v=spf1", "include:example.net -all")]),
    needs="record",
)
SPF_LOOKUPS = Rule(
    "spf-lookups",
    "warning",
    "The SPF policy needs too many lookups",
    "A check fails after ten lookups. Only the policy's own terms count here, not those that it includes.",
    Example([record("", "TXT", f"v=spf1 {' '.join(f'a:{n}.example.net' for n in range(11))} -all")]),
    needs="record",
)
SPF_ALLOWS_ALL = Rule(
    "spf-allows-all",
    "warning",
    "The SPF policy lets anyone send",
    "`+all`, or `all` alone, approves every server on the internet.",
    Example([record("", "TXT", "v=spf1 +all")]),
    needs="record",
)
SPF_TYPE = Rule(
    "spf-type",
    "warning",
    "The SPF policy is not in a TXT record",
    "Receivers read a policy only from TXT (RFC 7208), and this name has it only under the type SPF.",
    Example([record("", "SPF", "v=spf1 -all")]),
    needs="record",
)

_MOST_LOOKUPS = 10
_MEANT_AS_POLICY = re.compile(r"\W*v\s*=\s*spf", re.IGNORECASE).match
_TERM = re.compile(r"(?P<qualifier>[-+~?]?)(?P<name>[a-z][a-z0-9_.-]*)(?P<rest>.*)", re.DOTALL).fullmatch
_MACRO = r"%(?:\{[a-z][0-9]*r?[-.+,/_=]*\}|[%_-])"
_DOMAIN = (
    rf"(?:{_MACRO}|[a-z0-9_.-])*(?:{_MACRO}|[a-z0-9_}}-]\.[a-z0-9-]*[a-z][a-z0-9-]*\.?|(?<=\}})\.[a-z-]+\.?)"
)
_LENGTHS = r"(?:/(?:[12]?[0-9]|3[0-2]))?(?://(?:[1-9]?[0-9]|1[01][0-9]|12[0-8]))?"
# What may follow each name.
_MECHANISMS = {
    "a": rf"(?::{_DOMAIN})?{_LENGTHS}",
    "all": "",
    "exists": f":{_DOMAIN}",
    "include": f":{_DOMAIN}",
    "ip4": r":[0-9.]+(?:/[0-9]+)?",
    "ip6": r":[0-9a-f:.]+(?:/[0-9]+)?",
    "mx": rf"(?::{_DOMAIN})?{_LENGTHS}",
    "ptr": rf"(?::{_DOMAIN})?",
}
_MODIFIERS = {"exp": f"={_DOMAIN}", "redirect": f"={_DOMAIN}"}
_NETWORKS = {"ip4": IPv4Network, "ip6": IPv6Network}
_LOOKUPS = ("a", "exists", "include", "mx", "ptr", "redirect")


def senders(rrset: RecordSet) -> Iterator[str]:
    """The single addresses and the hosts that its own terms let send."""
    for text in filter(is_spf_policy, rrset.texts()):
        yield from re.findall(r" \+?(?:ip4|ip6|a):([\w.:-]+)(?:/32|/128)?(?![^ ])", text, re.IGNORECASE)


def check(resolver: Resolver, zone: Zone, rrset: RecordSet) -> Iterator[Finding]:
    policies = [text for text in rrset.texts() if is_spf_policy(text)]
    for text in rrset.texts():
        if text in policies:
            yield from _policy(rrset, text)
        elif _MEANT_AS_POLICY(text):
            detail = f'{rrset} has {go_quote(text)}. It must begin with exactly "v=spf1" and a space.'
            yield INVALID_SPF.finding(detail, "records")
        elif policies and _is_only_terms(text):
            detail = (
                f"{rrset} has {go_quote(text)} as a value of its own, so it is no part of the policy.\n"
                'Write the policy as one value. If it is long, join its strings with \\"\\".'
            )
            yield SPLIT_SPF.finding(detail, "records")
    if len(policies) > 1:
        listed = " and ".join(map(go_quote, policies))
        yield DUPLICATE_SPF.finding(f"{rrset} has {listed}.\nMerge them into one value.", "records")
    if policies and rrset.type == "SPF" and not zone.records.is_partial:
        beside = of_type(zone.at(rrset.name), "TXT")
        if not any(each.is_pending or each.alias or any(map(is_spf_policy, each.texts())) for each in beside):
            detail = f"Receivers do not read {rrset}. Publish its value as TXT."
            yield SPF_TYPE.finding(detail, "type")


def _is_only_terms(text: str) -> bool:
    terms = [_TERM(term) for term in text.lower().split()]
    forms = _MECHANISMS | _MODIFIERS
    return bool(terms) and all(term and term["name"] in forms and not _fault(term, []) for term in terms)


def _policy(rrset: RecordSet, text: str) -> Iterator[Finding]:
    seen: list[str] = []
    for term in filter(None, text.split(" ")[1:]):
        parts = _TERM(term.lower())
        if fault := _fault(parts, seen):
            detail = f"In the policy of {rrset}, {go_quote(term)} {fault}"
            yield INVALID_SPF.finding(detail, "records")
        elif parts and parts["name"] == "all" and parts["qualifier"] in ("", "+"):
            detail = f'{rrset} ends in {go_quote(term)}. Write "-all" or "~all" to name the only senders.'
            yield SPF_ALLOWS_ALL.finding(detail, "records")
        if parts and not ("all" in seen and parts["name"] in _LOOKUPS):
            seen.append(parts["name"])
    if (lookups := sum(name in _LOOKUPS for name in seen)) > _MOST_LOOKUPS:
        detail = (
            f"{rrset} needs {lookups} lookups by its own terms, and receivers allow {_MOST_LOOKUPS}.\n"
            "Drop senders that are no longer used, or give addresses with ip4 and ip6."
        )
        yield SPF_LOOKUPS.finding(detail, "records")


def _fault(parts: re.Match[str] | None, seen: list[str]) -> str:
    """The rest of a sentence, or nothing."""
    if not parts:
        return "is not a term of SPF."
    name, rest = parts["name"], parts["rest"]
    if name in _MODIFIERS:
        form = _MODIFIERS[name]
        if name in seen:
            return f"is a second {name}."
    elif name in _MECHANISMS:
        form = _MECHANISMS[name]
        if "all" in seen:
            return 'comes after "all", so it is never reached.'
    elif rest.startswith("=") and not parts["qualifier"]:
        return ""  # receivers skip a modifier that they do not know
    else:
        return f"is not a term of SPF.{did_you_mean(name, _MECHANISMS)}"
    if not re.fullmatch(form, rest):
        return f"does not have the form of {name}."
    try:
        if name in _NETWORKS:
            _NETWORKS[name](rest[1:], strict=False)
    except ValueError:
        return "is not an address or a network."
    return ""
