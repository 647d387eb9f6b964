"""A zone's protections and change history. A policy or an endpoint may lack these calls."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from trueup.aws.route53.api.client import Client, Refused, Unanswered
from trueup.aws.route53.api.xml import PastChange
from trueup.dns import names


def read_protections(client: Client, zone_id: str) -> dict[tuple[str, str], str]:
    """Their comments, by name and type. None are given if Route 53 will not say."""
    action, member = "list_resource_record_set_protections", "ResourceRecordSetProtections"
    try:
        return {
            (names.canonical(each["RecordName"]), each["RecordType"]): each.get("Comment", "")
            for each in _listing(client, action, "protections", member, HostedZoneId=zone_id)
        }
    except (Refused, Unanswered):
        return {}


def past_changes(client: Client, zone_id: str, only: tuple[str, str] | None = None) -> Iterator[PastChange]:
    """Newest first, of the zone or of `only` one name and type. Pages are read as the caller goes on."""
    parameters = {"RecordName": only[0], "RecordType": only[1]} if only else {}
    action = "list_resource_record_set_changes"
    return _listing(client, action, "change history", "PastChanges", HostedZoneId=zone_id, **parameters)


def _listing(client: Client, action: str, what: str, member: str, **parameters: str) -> Iterator[Any]:
    purpose = f"read the {what} of zone {parameters['HostedZoneId']}"
    while True:
        try:
            reply = client.send(action, purpose, **parameters)
        except Unanswered:  # once more only, since some endpoints answer an unknown call with a server error
            reply = client.send(action, purpose, **parameters)
        yield from reply.get(member, ())
        if not reply.get("NextToken"):
            return
        parameters["NextToken"] = reply["NextToken"]
