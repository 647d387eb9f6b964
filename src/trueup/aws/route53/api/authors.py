"""Who made an edit and when, by a zone's change history."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice

from trueup.aws.route53.api.client import Client, Refused, Unanswered
from trueup.aws.route53.api.optional_listings import past_changes
from trueup.aws.route53.api.xml import PastChange
from trueup.dns.recordset import RecordKey, RecordSet, same
from trueup.values.text import one_line

_PAGE = 100
_MOST_PAGES = 10  # for one zone


class Authors:
    """It reads the newest page, and asks by name only for what is older."""

    def __init__(self, client: Client, zone_id: str) -> None:
        self._client, self._zone_id = client, zone_id
        self._last: dict[RecordKey, PastChange] = {}
        self._pages_left = _MOST_PAGES

    def sentence(self, key: RecordKey, present: RecordSet | None) -> str:
        """Nothing unless the last change gave what is there now, as the history may lag."""
        if self._pages_left == _MOST_PAGES:
            self._read(None)
        if key not in self._last and self._pages_left:
            self._read(key[:2])
        change = self._last.get(key)
        if not (change and same(None if change.action == "DELETE" else change.rrset, present)):
            return ""
        who = f" by {one_line(change.who)}" if change.who else ""
        return f"It was {'changed' if present else 'deleted'}{who} at {change.time:%Y-%m-%d %H:%M:%S} UTC."

    def _read(self, only: tuple[str, str] | None) -> None:
        pages_left, self._pages_left = self._pages_left - 1, 0
        with suppress(Refused, Unanswered):
            changes = list(islice(past_changes(self._client, self._zone_id, only), _PAGE))
            # The order within a batch is not documented. A set that it deletes and creates is there after it.
            for change in changes:
                newest = self._last.setdefault(change.rrset.key, change)
                if newest.id == change.id and newest.action == "DELETE":
                    self._last[change.rrset.key] = change
            self._pages_left = pages_left if only or len(changes) == _PAGE else 0
