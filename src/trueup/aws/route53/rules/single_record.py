"""Runs the rules that need only one record resource. Unknown values pass."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.aws.route53.rules import aliases, arguments, limits, name_servers, routing
from trueup.dns import names, rdata, txt
from trueup.dns.rules import placement, values
from trueup.dns.rules.rule import Finding
from trueup.values.model import AbsentText, Object, Unknown


def check(config: Object) -> list[Finding]:
    """A message quotes a value whole or not at all, so that the engine can hide a secret one."""
    if finding := arguments.invalid_type(config["type"]):
        return [finding]
    return [
        *_check_name(config),
        *arguments.check_complete(config),
        *_check_values(config),
        *routing.check(config),
        *arguments.check_alias(config),
        *aliases.check_service_zone(config),
    ]


def _check_name(config: Object) -> Iterator[Finding]:
    if type(config["name"]) is str:
        yield from placement.check_name(names.canonical(config["name"]), config["type"])


def _check_values(config: Object) -> Iterator[Finding]:
    type, records = config["type"], config["records"]
    if not isinstance(records, tuple) or not isinstance(type, str):
        return
    sent = []
    for position, item in enumerate(records, 1):
        if isinstance(item, AbsentText | Unknown):
            continue
        subject = values.subject(item or "", position, len(records))
        if not item:
            yield values.empty(type, item, subject)
            continue
        value = txt.quote(item) if type in txt.TYPES else item
        if type in txt.TYPES and (content := txt.oversized(value)):
            value = txt.split(content)
            yield arguments.long_text()
        yield from values.check(type, value, subject)
        if type == "NS":
            yield from name_servers.check(value, subject)
        sent.append(value)
    if len(sent) > 1:
        distinct = {rdata.comparable(type, value): value for value in sent}
        yield from limits.check_values(type, list(distinct.values()))
