"""Reads that a run can do without. They share limits of requests and time, and one that fails is no error."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from trueup.aws.route53.api.client import THROTTLED, Client, Refused, Unanswered
from trueup.concurrency import Overdue, within
from trueup.diagnostics import Error
from trueup.dns.recordset import RecordKey, RecordSet

_PATIENCE = 10  # seconds for one request, with its retries after throttling
_USUAL = 0.5  # seconds that each request adds to the time for all, beside the wait for the rate limit


class Unread(Exception):
    """Its text completes "It was not read, as ..."."""


class LimitedReads:
    def __init__(self, limit: int) -> None:
        self._limit, self._spent = limit, 0
        self._deadline = time.monotonic() + 2 * _PATIENCE
        self._given_up: dict[Client, str] = {}  # with the cause

    def zones(self, client: Client) -> Iterator[Any]:
        """Listings stop at half of the limit, so that requests are left for records."""
        marker: dict[str, str] = {}
        while True:
            reply = self._call(client, -(-self._limit // 2), "list_hosted_zones", **marker)
            yield from reply["HostedZones"]
            if not reply["IsTruncated"]:
                return
            marker = {"Marker": reply["NextMarker"]}

    def sets(self, client: Client, zone_id: str, name: str = "") -> Iterator[RecordSet]:
        """All those of a zone, or those at one name."""
        cursor: RecordKey | None = (name, "", "")
        while cursor and name in ("", cursor[0]):
            fields = zip(("StartRecordName", "StartRecordType", "StartRecordIdentifier"), cursor, strict=True)
            start = {field: part for field, part in fields if part}
            listed, cursor = self._call(
                client, self._limit, "list_resource_record_sets", HostedZoneId=zone_id, **start
            )["Page"]
            yield from listed

    def _call(self, client: Client, limit: int, action: str, **parameters: str) -> Any:
        """After any failure but the refusal of that one request, the account is asked no more."""
        if client in self._given_up:
            raise Unread(self._given_up[client])
        if self._spent >= limit:
            raise Unread(f"search_requests allows only {self._limit} requests")
        if time.monotonic() > self._deadline:
            raise Unread("the search took too long")
        self._spent += 1
        turn = 1 / client.requests_a_second
        self._deadline += turn + _USUAL
        send = partial(client.send, action, "look beyond the state", **parameters)
        try:
            return within(turn + _PATIENCE, send)
        except Refused as refusal:
            cause = f"Route 53 answered {action.title().replace('_', '')} with {refusal.code}"
            if refusal.code not in THROTTLED:
                raise Unread(cause) from None
        except (Overdue, Unanswered):
            cause = "Route 53 did not answer"
        except Error:
            if client.is_stopped:
                raise
            cause = "trueup could not sign in or send the request"
        self._given_up[client] = cause
        raise Unread(cause)
