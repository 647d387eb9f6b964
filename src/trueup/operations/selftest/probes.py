"""What a selftest asks. Each probe starts on an empty zone, and says how Route 53 disagrees, or nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from trueup.aws.route53.api.client import PAGE
from trueup.aws.route53.batching import MAX_CHARACTERS, MAX_ELEMENTS, BatchItem
from trueup.aws.route53.review import examples
from trueup.dns import names
from trueup.dns.recordset import RecordSet
from trueup.dns.rules.rule import Rule
from trueup.operations.selftest import guardrail_probes
from trueup.operations.selftest.scratch_zone import ScratchZone
from trueup.project.all_rules import RULES


class Probe(NamedTuple):
    id: str
    assumption: str
    run: Callable[[ScratchZone], str]


def probes() -> list[Probe]:
    return [
        *(
            Probe(rule.id, f"Route 53 refuses this. {rule.reason}", partial(_refuses, rule))
            for rule in RULES.values()
            if is_testable(rule)
        ),
        Probe("listing-order", "Names are listed by their reversed labels, as one text.", _listing_order),
        Probe("paging", f"A page holds {PAGE} sets, and may start at any name.", _paging),
        Probe("escapes", "Names come back in lower case, with octal escapes.", _escapes),
        Probe("batch-elements", f"A batch takes {MAX_ELEMENTS:,} values and no more.", _batch_elements),
        Probe(
            "batch-characters", f"A batch takes {MAX_CHARACTERS:,} characters and no more.", _batch_characters
        ),
        Probe("exact-delete", "A DELETE must repeat the live TTL and values.", _exact_delete),
        Probe(
            "atomic-batch", "A batch applies whole or not at all, and its deletes make room.", _atomic_batch
        ),
        Probe(
            "guardrail-format",
            "A zone refuses a misspelled server if it shows that guardrail on.",
            guardrail_probes.ns_format,
        ),
        Probe(
            "guardrail-authority",
            "A zone refuses servers that lack the child if it shows that guardrail on.",
            guardrail_probes.ns_authority,
        ),
        Probe(
            "guardrail-occlusion",
            "The occlusion guardrail judges a batch's net result.",
            guardrail_probes.ns_occlusion,
        ),
    ]


def is_testable(rule: Rule) -> bool:
    """Whether it says that Route 53 refuses one request, which a small zone can show."""
    return (
        rule.grade == "error"
        and rule.is_refusal
        and rule.has_example
        and examples.is_batch(rule.example)
        and rule.id != "zone-quota"
    )


def _refuses(rule: Rule, zone: ScratchZone) -> str:
    place = zone.id, zone.name[:-1]
    if (scene := examples.to_scene(rule.example, *place)) and (reason := zone.refusal(scene)):
        return f"It refused the records that the example starts from: {reason}"
    batch = examples.to_batch(rule.example, *place)
    listed = "; ".join(f"{action} {rrset}" for action, rrset in batch[:3])
    return "" if zone.refusal(batch) else f"It accepted: {listed}"


def _address(zone: ScratchZone, label: str, *values: str, ttl: int = 60) -> RecordSet:
    return RecordSet(f"{label}.{zone.name}", "A", ttl=ttl, values=values or ("192.0.2.1",))


def _create(sets: Sequence[RecordSet]) -> list[BatchItem]:
    return [("CREATE", rrset) for rrset in sets]


def _labels(zone: ScratchZone, sets: Sequence[RecordSet]) -> list[str]:
    return [rrset.name.removesuffix(f".{zone.name}") for rrset in sets]


def _listing_order(zone: ScratchZone) -> str:
    sets = [_address(zone, label) for label in ("b", "a", "a-b", "z.a", "_x", "a0", "0")]
    expected = _labels(zone, sorted(sets, key=lambda rrset: names.order(rrset.name)))
    if reason := zone.refusal(_create(sets)):
        return reason
    listed = _labels(zone, zone.sets())
    return "" if listed == expected else f"It listed {listed}, and not {expected}."


def _paging(zone: ScratchZone) -> str:
    sets = [_address(zone, f"h{number:03}") for number in range(0, 2 * PAGE, 2)]
    if reason := zone.refusal(_create(sets)):
        return reason
    first, following = zone.client.page(zone.id, None)
    if len(first) != PAGE or not following or following[0] != sets[-2].name:
        return f"The first page had {len(first)} sets, and the next starts at {following}."
    later, _ = zone.client.page(zone.id, (f"h591.{zone.name}", "", ""))
    listed = _labels(zone, later)
    return "" if listed == _labels(zone, sets[-4:]) else f"From h591, which is not there, it listed {listed}."


def _escapes(zone: ScratchZone) -> str:
    sent = {"*.Wild": "\\052.wild", "a\\040b": "a\\040b", "c@d": "c\\100d"}
    if reason := zone.refusal(_create([_address(zone, label) for label in sent])):
        return reason
    listed = set(_labels(zone, zone.sets()))
    return "" if listed == set(sent.values()) else f"For {list(sent)} it listed {sorted(listed)}."


def _limit(zone: ScratchZone, full: Sequence[RecordSet], one_more: RecordSet) -> str:
    if not zone.refusal(_create([*full, one_more])):
        return "It accepted a larger one."
    reason = zone.refusal(_create(full))
    return reason and f"It refused one of that size: {reason}"


def _batch_elements(zone: ScratchZone) -> str:
    values = [f"192.0.2.{number}" for number in range(100)]
    return _limit(
        zone, [_address(zone, f"h{n}", *values) for n in range(MAX_ELEMENTS // 100)], _address(zone, "x")
    )


def _batch_characters(zone: ScratchZone) -> str:
    def text(label: str, length: int) -> RecordSet:
        return RecordSet(f"{label}.{zone.name}", "TXT", ttl=60, values=(f'"{"x" * (length - 2)}"',))

    return _limit(zone, [text(f"h{n}", 250) for n in range(MAX_CHARACTERS // 250)], text("x", 3))


def _exact_delete(zone: ScratchZone) -> str:
    live = _address(zone, "a", "192.0.2.1", "192.0.2.2")
    if reason := zone.refusal(_create([live])):
        return reason
    wrong = {"another TTL": live._replace(ttl=61), "one of two values": live._replace(values=live.values[:1])}
    for what, rrset in wrong.items():
        if not zone.refusal([("DELETE", rrset)]):
            return f"It accepted a DELETE with {what}."
    reason = zone.refusal([("DELETE", live._replace(values=live.values[::-1]))])
    return reason and f"It refused a DELETE with the values in another order: {reason}"


def _atomic_batch(zone: ScratchZone) -> str:
    old = _address(zone, "a")
    new = old._replace(type="CNAME", values=("example.net",))
    zone.refusal([("CREATE", old), ("DELETE", _address(zone, "missing"))])
    if zone.sets():
        return "It applied a part of a batch that cannot be applied whole."
    reason = zone.refusal(_create([old])) or zone.refusal([("DELETE", old), ("CREATE", new)])
    return reason and f"It refused to swap an A record for a CNAME: {reason}"
