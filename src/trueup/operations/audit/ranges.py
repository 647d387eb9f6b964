"""Where the files have what an audit speaks of."""

from __future__ import annotations

from collections.abc import Iterable

from trueup.aws.route53.types import ZONE
from trueup.diagnostics import Diagnostic, Range
from trueup.dns.rules.rule import Finding
from trueup.engine.engine import Engine
from trueup.state.model import State


def block_ranges(engine: Engine, state: State, findings: Iterable[Finding]) -> dict[str, Range]:
    """By the address of each resource that has a finding, and by the id of each zone."""
    addresses = {str(finding.address): finding.address for finding in findings if finding.address}
    for address in sorted(state.objects, key=lambda address: address.mode):  # so that a managed one wins
        if address.type == ZONE and (id := (state.objects[address].attributes or {}).get("zone_id")):
            addresses[id] = address
    placed = {key: engine.placed(Diagnostic(""), address) for key, address in addresses.items()}
    return {key: diagnostic.range for key, diagnostic in placed.items() if diagnostic.range}
