"""The operations on a zone's tier, guardrails, protections and change history."""

from datetime import datetime
from typing import Any

from trueup.sandbox.route53 import names
from trueup.sandbox.route53.account import Call
from trueup.sandbox.route53.records import RecordSet
from trueup.sandbox.route53.zone import ADVANCED_GUARDRAILS, ALWAYS_ON, GUARDRAILS, PastBatch, Zone
from trueup.sandbox.wire import AwsError, Document, Xml, integer, sized, timestamp

_BAD_PROTECTIONS = "InvalidResourceRecordSetProtectionBatch"


def configure(zone: Zone, tier: str, settings: list[Document], *, is_dry_run: bool = False) -> None:
    if tier not in ("STANDARD", "ADVANCED"):
        raise AwsError("InvalidInput", f"Unknown tier {tier}")
    enabled = set(zone.guardrails)
    for setting in settings:
        name, status = setting["Name"], setting["Status"]
        if name not in GUARDRAILS or status not in ("ENABLED", "DISABLED"):
            raise AwsError("InvalidInput", f"Unknown guardrail or status: {name} {status}")
        if name in ALWAYS_ON and status == "DISABLED":
            raise AwsError("InvalidInput", f"The guardrail {name} cannot be turned off")
        enabled = enabled | {name} if status == "ENABLED" else enabled - {name}
    if tier == "STANDARD" and (advanced := sorted(enabled & ADVANCED_GUARDRAILS)):
        raise AwsError("InvalidInput", f"The guardrail {advanced[0]} needs the ADVANCED tier")
    if is_dry_run:
        return
    if tier != zone.tier:
        zone.history, zone.history_start = [], timestamp()
    zone.tier, zone.guardrails = tier, enabled


def update_features(call: Call) -> Document:
    zone, body = call.zone, call.body
    configure(zone, zone.tier, body.get("ChangeGuardrails", []), is_dry_run=body.get("DryRun") == "true")
    if body.get("DryRun") != "true":
        zone.switch_features(body)
    return {}


def update_tier(call: Call) -> Document:
    configure(call.zone, call.body["HostedZoneTier"], [], is_dry_run=call.body.get("DryRun") == "true")
    return {}


def create_protections(call: Call) -> Document:
    zone, wanted = call.zone, _protections(call)
    if existing := sorted(wanted.keys() & zone.protections.keys()):
        code = "ProtectionAlreadyExists" if len(existing) == len(wanted) else _BAD_PROTECTIONS
        raise AwsError(code, *(f"{name} {type_} is already protected" for name, type_ in existing))
    zone.protections |= wanted
    return {}


def delete_protections(call: Call) -> Document:
    zone, unwanted = call.zone, _protections(call)
    if missing := sorted(unwanted.keys() - zone.protections.keys()):
        raise AwsError(_BAD_PROTECTIONS, *(f"{name} {type_} is not protected" for name, type_ in missing))
    for key in unwanted:
        del zone.protections[key]
    return {}


def list_protections(call: Call) -> Document:
    first = call.params.get("name")
    start = (names.sort_key(_name(first)), call.params.get("type", "")) if first else ("", "")
    ordered = sorted(
        ((names.sort_key(name), type_), name, comment)
        for (name, type_), comment in call.zone.protections.items()
    )
    items = [
        {"RecordName": name, "RecordType": position[1], "Comment": comment or None}
        for position, name, comment in ordered
        if position >= start
    ]
    return _page(call, "ResourceRecordSetProtections", items, 300, 300)


def list_change_batches(call: Call) -> Document:
    items: list[Document] = [
        batch.origin | {"Comment": batch.comment or None, "ChangeCount": len(batch.changes)}
        for batch in _history(call)
    ]
    if after := call.params.get("startafterchangeid"):
        ids = [item["ChangeId"].rpartition("/")[2] for item in items]
        if after.rpartition("/")[2] not in ids or call.params.get("sortorder") != "ASCENDING":
            raise AwsError("InvalidInput", "StartAfterChangeId needs a known change and the ASCENDING order")
        items = items[ids.index(after.rpartition("/")[2]) + 1 :]
    return _page(call, "ChangeBatchSummaries", _in_order(call, items), 100, 1000)


def list_changes(call: Call) -> Document:
    name, type_ = call.params.get("recordname"), call.params.get("recordtype")
    if bool(name) != bool(type_):
        raise AwsError("InvalidInput", "RecordName and RecordType need each other")
    name = name and _name(name)
    items = [
        batch.origin | {"Action": action, "ResourceRecordSet": _contents(record)}
        for batch in _history(call)
        for action, record in batch.changes
        if not name or (record.name, record.type) == (name, type_)
    ]
    return _page(call, "ResourceRecordSetChanges", _in_order(call, items), 100, 100)


def _contents(record: RecordSet) -> Xml:
    return Xml(record.xml.removeprefix("<ResourceRecordSet>").removesuffix("</ResourceRecordSet>"))


def _history(call: Call) -> list[PastBatch]:
    if call.zone.tier != "ADVANCED":
        raise AwsError("FeatureNotEnabled", "Change History is not turned on for this hosted zone")
    try:
        start = datetime.fromisoformat(call.params.get("submittedafter", "1970-01-01T00:00:00Z"))
        end = datetime.fromisoformat(call.params.get("submittedbefore", "9999-01-01T00:00:00Z"))
        return [
            b for b in call.zone.history if start <= datetime.fromisoformat(b.origin["SubmittedAt"]) < end
        ]
    except (TypeError, ValueError):
        raise AwsError("InvalidInput", "A time must be in ISO 8601, with its offset") from None


def _in_order(call: Call, oldest_first: list[Document]) -> list[Document]:
    return oldest_first if call.params.get("sortorder") == "ASCENDING" else oldest_first[::-1]


def _page(call: Call, tag: str, items: list[Any], usual: int, most: int) -> Document:
    size = min(most, integer(call.params.get("maxresults", str(usual)), "MaxResults", 1, 2**31 - 1))
    token = call.params.get("nexttoken", "0")
    if not token.isdecimal():
        raise AwsError("InvalidPaginationToken", "The token is not one that a listing gave")
    end = int(token) + size
    return {tag: items[int(token) : end], "NextToken": end if len(items) > end else None}


def _protections(call: Call) -> dict[tuple[str, str], str]:
    entries = call.body["Protections"]
    by_key = {
        (_name(entry["RecordName"]), entry["RecordType"]): sized(entry.get("Comment", ""), "Comment", 0, 256)
        for entry in entries
    }
    if not 1 <= len(entries) <= 100:
        raise AwsError("InvalidInput", "A request takes from 1 to 100 protections")
    if len(by_key) < len(entries) or not all(names.is_within(name, call.zone.name) for name, _ in by_key):
        raise AwsError(_BAD_PROTECTIONS, "Each name must be in the zone, and given once with its type")
    return by_key


def _name(text: str) -> str:
    try:
        return names.from_text(text)
    except ValueError as error:
        raise AwsError("InvalidInput", f"{error} encountered with '{text}'") from None
