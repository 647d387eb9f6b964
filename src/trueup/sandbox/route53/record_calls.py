"""The operations on record sets."""

from itertools import islice

from trueup.sandbox.route53 import names, values
from trueup.sandbox.route53.account import Call
from trueup.sandbox.route53.batch import Batch, Draft, changes_from_document
from trueup.sandbox.wire import AwsError, Document, Xml


def change_resource_record_sets(call: Call) -> Document:
    account, zone = call.account, call.zone
    if service := zone.copied.get("LinkedService"):
        owner = f"{service['ServicePrincipal']} ({service.get('Description', '')})"
        raise AwsError(
            "AccessDenied", f"The resource hostedzone/{zone.id} can only be managed through {owner}"
        )
    batch = call.batch = Batch(zone.id)
    batch.changes = changes_from_document(call.body["ChangeBatch"])
    call.spend(sum(change.cost for change in batch.changes))
    draft = Draft(zone)
    batch.changes = draft.apply(batch.changes, account.quotas["MAX_RRSETS_BY_ZONE"], account.hosts())
    reply, comment = account.new_change(), call.body["ChangeBatch"].get("Comment", "")
    zone.remember(reply["ChangeInfo"], "ChangeResourceRecordSets", call.caller, comment, list(batch.changes))
    return reply


def list_resource_record_sets(call: Call) -> Document:
    name, type_, set_id = (call.params.get(key, "") for key in ("name", "type", "identifier"))
    if (type_ and not name) or (set_id and not type_) or (type_ and type_ not in values.TYPES):
        raise AwsError("InvalidInput", "The input is not valid.")
    try:
        name = name and names.from_text(name)
    except ValueError as error:
        raise AwsError("InvalidInput", f"FATAL problem: {error} encountered with '{name}'") from None
    size = call.max_items(300)
    found = list(islice(call.zone.records(name, type_, set_id), size + 1))
    page: Document = {
        "ResourceRecordSets": Xml("".join(record.xml for record in found[:size])),
        "IsTruncated": len(found) > size,
        "MaxItems": size,
    }
    if len(found) > size:
        page["NextRecordName"] = found[size].name
        page["NextRecordType"] = found[size].type
        page["NextRecordIdentifier"] = found[size].set_id or None
    return page


def get_change(call: Call) -> Document:
    return {"ChangeInfo": call.account.change(call.ids[0])}
