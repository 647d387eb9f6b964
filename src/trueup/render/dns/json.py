"""A change to a record set, as the JSON of `check` and `history` has it."""

from __future__ import annotations

from typing import Any

from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import PENDING, POLICIES, RecordSet
from trueup.engine.runtime.secrets import Secrets


def change_json(old: RecordSet | None, new: RecordSet | None, secrets: Secrets) -> dict[str, Any]:
    """Text that is known only after apply is null."""

    def text(value: Any) -> Any:
        return value if not isinstance(value, str) else None if PENDING in value else secrets.hide(value)

    def content(found: RecordSet) -> dict[str, Any]:
        alias = found.alias and found.alias._replace(name=found.alias.name.removesuffix("."))._asdict()
        routing = {
            "policy": found.policy,
            **dict(zip(POLICIES.get(found.policy, ()), found.routing, strict=True)),
        }
        return {
            "ttl": found.ttl,
            "values": list(map(text, found.values)),
            "alias": alias and {name: text(item) for name, item in alias.items()},
            "routing": {name: text(item) for name, item in routing.items()} if found.policy else None,
            "health_check_id": text(found.health_check) or None,
        }

    either = new or old
    assert either is not None
    return {
        "name": text(names.shown(either.name)),
        "type": text(either.type),
        "set_identifier": text(either.set_id) or None,
        "before": old and content(old),
        "after": new and content(new),
    }
