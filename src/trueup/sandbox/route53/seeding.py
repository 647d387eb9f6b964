"""Puts copies of another account's objects into this one, under their own ids.

They come in boto3's shape, and are not checked: Route 53 has accepted them, whatever our rules say.
"""

from collections import defaultdict
from typing import Any

from trueup.sandbox.route53 import names, records
from trueup.sandbox.route53.account import Account
from trueup.sandbox.route53.zone import DelegationSet, Node, Zone
from trueup.sandbox.wire import Document


def add_delegation_set(account: Account, described: Document) -> DelegationSet:
    """Zones that share a reusable one get the same object."""
    id_ = described.get("Id", "").rpartition("/")[2] or None
    found = DelegationSet(list(described["NameServers"]), id_, described.get("CallerReference"))
    return account.delegation_sets.setdefault(id_, found) if id_ else found


def add_health_check(account: Account, described: Document) -> None:
    """`described` is GetHealthCheck's HealthCheck, with Tags."""
    check = {key: _as_sent(described[key]) for key in ("Id", "CallerReference", "HealthCheckConfig")}
    account.health_checks[check["Id"]] = check | {"HealthCheckVersion": described["HealthCheckVersion"]}
    account.references.add(("health check", check["CallerReference"]))
    account.tags[check["Id"]] = dict(described["Tags"])


def add_zone(account: Account, described: Document) -> None:
    """`described` is GetHostedZone's reply, with ResourceRecordSets, Tags, and perhaps more.

    That is DNSSEC, Limit, and Protections, which are comments by name and type.
    """
    hosted, servers = described["HostedZone"], described.get("DelegationSet")
    signing = _as_sent(described.get("DNSSEC", {}))
    zone = Zone(
        hosted["Id"].rpartition("/")[2],
        names.from_text(hosted["Name"]),
        hosted["CallerReference"],
        hosted.get("Config", {}).get("Comment"),
        add_delegation_set(account, servers) if servers else None,
        list(described.get("VPCs", ())),
        signing=signing.get("Status", {}).get("ServeSignature") == "SIGNING",
        signing_keys={key["Name"]: key for key in signing.get("KeySigningKeys", ())},
        copied={key: _as_sent(hosted[key]) for key in ("LinkedService", "Features") if key in hosted},
    )
    zone.tier = hosted.get("Config", {}).get("HostedZoneTier", "STANDARD")
    guardrails = zone.copied.get("Features", {}).pop("ChangeGuardrails", ())
    zone.guardrails = {each["Name"] for each in guardrails if each["Status"] == "ENABLED"}
    zone.protections = dict(described.get("Protections", {}))
    nodes: dict[str, Node] = defaultdict(dict)
    for listed in described["ResourceRecordSets"]:
        record = records.from_document(_as_sent(listed))
        alias = record.alias and record.alias._replace(name=names.from_text(record.alias.name))
        record = record._replace(name=names.from_text(record.name), alias=alias)
        nodes[record.name][record.key] = record
    for name, node in nodes.items():
        zone.store(name, node)
    account.zones[zone.id] = zone
    account.references.add(("zone", zone.caller_reference))
    account.tags[zone.id] = dict(described["Tags"])
    quota = "MAX_RRSETS_BY_ZONE"
    account.quotas[quota] = max(account.quotas[quota], described.get("Limit", 0), zone.count)


def _as_sent(value: Any) -> Any:
    """On the wire everything is text."""
    if isinstance(value, dict):
        return {key: _as_sent(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_sent(item) for item in value]
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
