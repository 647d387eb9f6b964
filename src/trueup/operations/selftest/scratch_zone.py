"""The throwaway zone of a selftest."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from trueup.aws.route53 import batching
from trueup.aws.route53.api.client import Client, Refused
from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.batching import BatchItem
from trueup.aws.route53.spelling import bare_id
from trueup.dns.recordset import RecordSet, is_apex_ns_or_soa

_NAME = re.compile(r"(trueup-selftest-[0-9a-f]{12})\.test\.")
_REFUSALS = ("InvalidChangeBatch", "InvalidInput")


class ScratchZone:
    def __init__(self, client: Client, id: str, name: str) -> None:
        self.client, self.id, self.name = client, id, name

    def refusal(self, changes: Sequence[BatchItem]) -> str:
        """Sends one batch, and gives Route 53's reason if it refuses that."""
        try:
            self.client.change(self.id, changes)
        except Refused as refusal:
            if refusal.code not in _REFUSALS:
                raise
            return refusal.reason
        return ""

    def sets(self) -> list[RecordSet]:
        """In Route 53's order, without the zone's own NS and SOA."""
        listed, start = self.client.page(self.id, None)
        while start:
            more, start = self.client.page(self.id, start)
            listed = [*listed, *more]
        return [each for each in listed if not is_apex_ns_or_soa(each, self.name)]

    def empty(self) -> None:
        units = batching.ordered([[batching.Edit(rrset.key, (rrset,), None)] for rrset in self.sets()])
        for batch in batching.pack(units, lambda unit: unit):
            self.client.change(self.id, batching.steps(edit for unit in batch for edit in unit))


@contextmanager
def scratch_zone(client: Client) -> Iterator[ScratchZone]:
    """It is deleted by its name, since an interrupt may come between the request and its answer."""
    label = f"trueup-selftest-{os.urandom(6).hex()}"
    try:
        reply = client.call(
            "create_hosted_zone", "create a test zone", 2, Name=f"{label}.test.", CallerReference=label
        )
        yield ScratchZone(client, bare_id(reply["HostedZone"]["Id"]), f"{label}.test.")
    finally:
        for zone in leftovers(client):
            if zone.name == f"{label}.test.":
                delete(zone)


def leftovers(client: Client) -> list[ScratchZone]:
    """Those that selftests have made. Nobody else would give a zone that name and that reference."""

    def is_ours(listed: Any) -> bool:
        match = _NAME.fullmatch(listed["Name"])
        return bool(match and match[1] == listed["CallerReference"])

    listing = filter(is_ours, LiveZones(client).listing())
    return [ScratchZone(client, bare_id(listed["Id"]), listed["Name"]) for listed in listing]


def delete(zone: ScratchZone) -> None:
    zone.empty()
    zone.client.call("delete_hosted_zone", f"delete the test zone {zone.id}", 2, Id=zone.id)
