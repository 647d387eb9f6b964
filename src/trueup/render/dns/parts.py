"""A change as it may be shown: each part that is sensitive is replaced."""

from __future__ import annotations

from collections.abc import Iterable, Set

from trueup.dns import names
from trueup.dns.changes import ZoneChange
from trueup.dns.recordset import PENDING, RecordKey
from trueup.dns.zone import RecordPart, Zone
from trueup.secrets import HIDDEN, Secrets
from trueup.values.text import one_line


class Parts:
    """Hides a part that is sensitive. In the others it hides the names that are, such as a target's zone."""

    def __init__(self, zone: Zone, key: RecordKey, secrets: Secrets) -> None:
        self._zone, self.secrets = zone, secrets
        self.sensitive: Set[RecordPart] = zone.sensitive_records.get(key, frozenset())

    def shown(self, part: RecordPart, text: str) -> str:
        if text and part in self.sensitive:
            return HIDDEN
        return text if part in ("type", "ttl") else self.secrets.hide(text)

    def values(self, values: Iterable[str]) -> str:
        return self.shown("values", ", ".join(values))

    def name(self, name: str) -> str:
        """A name that is sensitive may include its zone's, or not."""
        zone = self._zone
        if "name" not in self.sensitive:
            return self.secrets.hide(names.to_text(name))
        if name == zone.name or zone.name == names.ROOT:
            return HIDDEN
        return f"{HIDDEN}.{self.secrets.hide(zone_name(zone))}"


def safe(text: str) -> str:
    return one_line(text.replace(PENDING, "(known after apply)"))


def zone_name(zone: Zone) -> str:
    if "name" in zone.sensitive:
        return HIDDEN
    return PENDING if zone.name == names.ROOT else names.to_text(zone.name)


def zone_id(zone: Zone) -> str:
    return HIDDEN if "id" in zone.sensitive else zone.id


def heading(change: ZoneChange, secrets: Secrets) -> str:
    zone = change.before
    if zone.name == names.ROOT and not zone.address:
        return f"Zone {zone_id(zone)}" if zone.id.isalnum() else "A zone that is known after apply"
    if change.is_new:
        old = HIDDEN if "id" in zone.sensitive else change.vanished_id
        status = f"a new zone, as {old} has vanished" if change.vanished_id else "a new zone"
    elif zone.id == str(zone.address):
        status = "read during apply"
    else:
        status = f"{zone_id(zone)}, which is destroyed" if change.is_deleted else zone_id(zone)
    return f"{secrets.hide(zone_name(zone))} ({status})"
