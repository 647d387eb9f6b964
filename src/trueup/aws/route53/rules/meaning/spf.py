"""SPF policies, by RFC 7208. The libraries that parse them also ask DNS, which a rule must not do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from ipaddress import IPv4Network, IPv6Network

from trueup.aws.route53.dns.recordset import RecordSet
from trueup.aws.route53.rules.table import meaning as rules
from trueup.aws.route53.rules.zone_states import Dns, Zone, is_pending, of_type, texts
from trueup.diagnostics import Diagnostic, did_you_mean
from trueup.values.text import go_quote

_MOST_LOOKUPS = 10
_IS_POLICY = re.compile(r"v=spf1(?: |\Z)", re.IGNORECASE).match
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


def included(found: RecordSet) -> Iterator[str]:
    """The names whose policies its own takes in."""
    for text in filter(_IS_POLICY, texts(found)):
        yield from re.findall(
            r" (?:[-+~?]?include:|redirect=)([\w.-]+\.[\w.-]+)(?![^ ])", text, re.IGNORECASE
        )


def check(dns: Dns, zone: Zone, found: RecordSet) -> Iterator[Diagnostic]:
    policies = [text for text in texts(found) if _IS_POLICY(text)]
    for text in texts(found):
        if text in policies:
            yield from _policy(found, text)
        elif _MEANT_AS_POLICY(text):
            detail = f'{found} has {go_quote(text)}. It must begin with exactly "v=spf1" and a space.'
            yield rules.INVALID_SPF.broken(detail, "records")
    if len(policies) > 1:
        listed = " and ".join(map(go_quote, policies))
        yield rules.DUPLICATE_SPF.broken(f"{found} has {listed}.\nMerge them into one value.", "records")
    if policies and found.type == "SPF" and not zone.is_partial:
        beside = of_type(dns.at(zone, found.name), "TXT")
        if not any(is_pending(each) or each.alias or any(map(_IS_POLICY, texts(each))) for each in beside):
            detail = f"Receivers do not read {found}. Publish its value as TXT."
            yield rules.SPF_TYPE.broken(detail, "type")


def _policy(found: RecordSet, text: str) -> Iterator[Diagnostic]:
    seen: list[str] = []
    for term in filter(None, text.split(" ")[1:]):
        parts = _TERM(term.lower())
        if fault := _fault(parts, seen):
            detail = f"In the policy of {found}, {go_quote(term)} {fault}"
            yield rules.INVALID_SPF.broken(detail, "records")
        elif parts and parts["name"] == "all" and parts["qualifier"] in ("", "+"):
            detail = f'{found} ends in {go_quote(term)}. Write "-all" or "~all" to name the only senders.'
            yield rules.SPF_ALLOWS_ALL.broken(detail, "records")
        if parts and not ("all" in seen and parts["name"] in _LOOKUPS):
            seen.append(parts["name"])
    if (lookups := sum(name in _LOOKUPS for name in seen)) > _MOST_LOOKUPS:
        detail = (
            f"{found} needs {lookups} lookups by its own terms, and receivers allow {_MOST_LOOKUPS}.\n"
            "Drop senders that are no longer used, or give addresses with ip4 and ip6."
        )
        yield rules.SPF_LOOKUPS.broken(detail, "records")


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
