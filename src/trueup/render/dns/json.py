"""A change to a record set, as the JSON of `check` and `history` has it."""

from __future__ import annotations

from typing import Any

from trueup.dns import names
from trueup.dns.changes import RecordChange
from trueup.dns.recordset import PENDING, POLICIES, RecordSet
from trueup.dns.zone import RecordPart, Zone
from trueup.render.dns.parts import Parts
from trueup.secrets import HIDDEN, Secrets


def change_json(zone: Zone, change: RecordChange, secrets: Secrets) -> dict[str, Any]:
    """Text that is known only after apply is null. `secrets` are the change set's `secret_names`."""
    parts, rrset = Parts(zone, change.key, secrets), change.rrset

    def shown(part: RecordPart, value: Any) -> Any:
        if isinstance(value, str):
            return None if PENDING in value else parts.shown(part, value)
        return HIDDEN if part in parts.sensitive and value is not None else value

    def content(rrset: RecordSet) -> dict[str, Any]:
        alias = rrset.alias and {
            "name": PENDING if rrset.alias.name == PENDING else names.to_text(rrset.alias.name),
            "zone_id": PENDING if "." in rrset.alias.zone_id else rrset.alias.zone_id,
            "evaluate_target_health": rrset.alias.evaluate_target_health,
        }
        routing = {
            "policy": rrset.policy,
            **dict(zip(POLICIES.get(rrset.policy, ()), rrset.routing, strict=True)),
        }
        return {
            "ttl": shown("ttl", rrset.ttl),
            "values": [shown("values", value) for value in rrset.values],
            "alias": alias and {name: shown("alias", item) for name, item in alias.items()},
            "routing": {name: shown("routing", item) for name, item in routing.items()}
            if rrset.policy
            else None,
            "health_check_id": shown("health_check", rrset.health_check) or None,
        }

    return {
        "name": None if PENDING in rrset.name else parts.name(rrset.name),
        "type": shown("type", rrset.type),
        "set_identifier": shown("set_id", rrset.set_id) or None,
        "before": change.before and content(change.before),
        "after": change.after and content(change.after),
    }
