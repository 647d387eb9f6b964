"""Finds the zone that the user means."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

from trueup.aws.route53.api.zone_cache import LiveZone, LiveZones
from trueup.aws.route53.spelling import bare_id
from trueup.diagnostics import Error
from trueup.dns import names
from trueup.values.text import go_quote

_ID = re.compile(r"(/hostedzone/)?Z[A-Z0-9]+").fullmatch
_LISTED = 10


def choose(zones: LiveZones, text: str) -> LiveZone:
    """`text` is a name or an id."""
    if _ID(text) and (zone := zones.find(text)):
        return zone
    name, listing = names.canonical(text), zones.listing()
    matches = [listed for listed in listing if names.canonical(listed["Name"]) == name]
    if len(matches) == 1:
        return zones.need(matches[0]["Id"])
    if matches:
        detail = (
            f"This account has {len(matches)} zones named {name[:-1]}. Give the id of one:\n{_table(matches)}"
        )
        raise Error("Several hosted zones match", detail)

    def likeness(listed: Any) -> tuple[bool, float]:
        return names.within(name, listed["Name"]), SequenceMatcher(None, name, listed["Name"]).ratio()

    closest = sorted(listing, key=likeness, reverse=True)[:_LISTED]
    hint = "It has no zones at all: check the credentials, the profile and -provider."
    if closest:
        hint = f"{'It has' if len(listing) <= _LISTED else 'The closest are'}:\n{_table(closest)}"
    sought = f'with the id "{text}"' if _ID(text) else f'named "{text}"'
    raise Error("No such hosted zone", f"This account has no hosted zone {sought}. {hint}")


def _table(listing: Sequence[Any]) -> str:
    def row(listed: Any) -> str:
        config = listed.get("Config", {})
        facts = [
            "private" if config.get("PrivateZone") else "public",
            f"{listed.get('ResourceRecordSetCount', '?')} record sets",
            *([go_quote(config["Comment"])] if config.get("Comment") else []),
        ]
        return f"  {bare_id(listed['Id'])}  {listed['Name'].removesuffix('.')}  ({', '.join(facts)})"

    return "\n".join(map(row, listing))
