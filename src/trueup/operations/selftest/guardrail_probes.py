"""Probes of the guardrails that cost nothing. The other three need the advanced tier."""

from __future__ import annotations

from trueup.aws.route53 import guardrails
from trueup.aws.route53.api.zone_cache import LiveZone, LiveZones
from trueup.dns.recordset import RecordSet
from trueup.operations.selftest.scratch_zone import ScratchZone


def ns_format(zone: ScratchZone) -> str:
    return _goes_by_status(zone, _live(zone), guardrails.NS_FORMAT, _delegation(zone, "ns-1025.awsdns-02.og"))


def ns_authority(zone: ScratchZone) -> str:
    live = _live(zone)  # a zone's own servers never host its child
    return _goes_by_status(zone, live, guardrails.NS_AUTHORITY, _delegation(zone, *live.assigned))


def ns_occlusion(zone: ScratchZone) -> str:
    _set_occlusion(zone, "ENABLED")
    disagreement = _split_and_merge(zone)
    _set_occlusion(zone, "DISABLED")
    return disagreement


def _split_and_merge(zone: ScratchZone) -> str:
    cut = _delegation(zone, "ns.example.net")
    host = RecordSet(f"www.{cut.name}", "A", ttl=60, values=("192.0.2.1",))
    if reason := zone.refusal([("CREATE", host)]):
        return reason
    for old, new in ((host, cut), (cut, host)):
        if not zone.refusal([("CREATE", new)]):
            return f"It accepted {new} beside {old}."
        if reason := zone.refusal([("DELETE", old), ("CREATE", new)]):
            return f"It refused to swap {old} for {new}: {reason}"
    return ""


def _goes_by_status(zone: ScratchZone, live: LiveZone, name: str, fault: RecordSet) -> str:
    reason = zone.refusal([("CREATE", fault)])
    if name not in live.guardrails:
        return reason and f"It shows {name} as off, and refused: {reason}"
    if not reason:
        return f"It shows {name} as on, and accepted {', '.join(fault.values)}."
    return "" if guardrails.ADVICE[name] in reason else f"Its refusal does not name {name}: {reason}"


def _delegation(zone: ScratchZone, *servers: str) -> RecordSet:
    return RecordSet(f"sub.{zone.name}", "NS", ttl=60, values=servers)


def _live(zone: ScratchZone) -> LiveZone:
    return LiveZones(zone.client).need(zone.id)


def _set_occlusion(zone: ScratchZone, status: str) -> None:
    setting = {"Name": guardrails.NS_OCCLUSION, "Status": status}
    purpose = "set a guardrail of the test zone"
    zone.client.call("update_hosted_zone_features", purpose, HostedZoneId=zone.id, ChangeGuardrails=[setting])
