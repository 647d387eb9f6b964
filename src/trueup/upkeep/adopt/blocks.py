"""The blocks for a live zone and its records, spelled so that neither trueup nor Terraform plans a change."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import BLOCKS, MULTIVALUE, RecordSet, make_id
from trueup.aws.route53.resources import zones
from trueup.aws.route53.resources.record_values import arguments
from trueup.aws.route53.types import DELEGATION_SET, RECORD, ZONE
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.hcl.writer import Raw, block_text
from trueup.upkeep.adopt.labels import Labels
from trueup.upkeep.adopt.managed import ManagedObjects
from trueup.upkeep.native import Route53Access
from trueup.values.model import Value

_NOT_NORMAL = "is not in Unicode's composed form (NFC), as all text in a configuration is"


class GeneratedBlocks:
    def __init__(self, reach: Route53Access, zone: LiveZone, holdings: ManagedObjects, alias: str) -> None:
        """`alias` is that of the provider configuration, if it has one."""
        self._reach, self._zone, self._holdings = reach, zone, holdings
        self._provider = {"provider": Raw(f"aws.{alias}")} if alias else {}
        self._blocks: list[str] = []
        self.warnings: list[Diagnostic] = []
        self.holder = holdings.holder(ZONE, zone.id)
        self.written = self.held = 0  # record sets

        if service := zone.description["HostedZone"].get("LinkedService"):
            detail = f"{service.get('ServicePrincipal')} created {zone.name[:-1]}, and only it may change it."
            raise Error("The zone belongs to another service", detail)
        reference = holdings.reference(self.holder, "zone_id") if self.holder else self._add_zone()
        self._zone_id: Value = Raw(reference) if reference else zone.id
        held, labels = holdings.records(zone), Labels(holdings.labels(RECORD))
        for found in zone.everything():
            if found.key in held:
                self.held += 1
            elif why := self._objection(found):
                self.warnings.append(warning("A record is left out", f"{found} {why}"))
            else:
                self.written += 1
                self._add_record(found, labels.new(found.name, found.type, found.set_id))

    @property
    def text(self) -> str:
        """Nothing if there is nothing to adopt."""
        header = (
            f"# The hosted zone {self._zone.name[:-1]} ({self._zone.id}).\n"
            "# The import blocks can be deleted once they are applied.\n"
        )
        return "\n".join([header, *self._blocks]) if self._blocks else ""

    def _add(self, type: str, label: str, id: str, values: Mapping[str, Value], blocks: list[str]) -> None:
        if unspellable := [Raw(name) for name, value in values.items() if not _can_spell(value)]:
            blocks.append(block_text("lifecycle", [], {"ignore_changes": unspellable}))
            detail = f"{type}.{label} ignores changes to {unspellable[0].text}, which {_NOT_NORMAL}."
            self.warnings.append(warning("A text cannot be written exactly", detail))
        self._blocks.append(block_text("import", [], {"to": Raw(f"{type}.{label}"), "id": id}))
        self._blocks.append(block_text("resource", [type, label], {**self._provider, **values}, blocks))

    def _add_zone(self) -> str:
        zone, tagging = self._zone, self._reach.tagging
        live = zones.describe(zone, None, tagging, self._reach.client.account.partition)
        # An empty comment is written too, or the provider would put its own.
        values = {"name": live["name"], "comment": live["comment"]}
        if set_id := live["delegation_set_id"]:
            reference = self._holdings.reference(self._holdings.holder(DELEGATION_SET, set_id), "id")
            values["delegation_set_id"] = Raw(reference) if reference else set_id
        values |= _given(live, "enable_accelerated_recovery")
        if live["tags"]:
            values["tags"] = dict(sorted(live["tags"].items()))
        merged = tagging.merged(live["tags"])
        if isinstance(merged, dict) and (lacking := sorted(merged.keys() - live["tags_all"].keys())):
            detail = f"The provider's default_tags has {', '.join(lacking)}, which the zone lacks."
            self.warnings.append(warning("An apply will tag the zone", detail))
        label = Labels(self._holdings.labels(ZONE)).new(zone.name)
        self._add(ZONE, label, zone.id, values, [block_text("vpc", [], vpc) for vpc in live["vpc"]])
        return f"{ZONE}.{label}.zone_id"

    def _objection(self, found: RecordSet) -> str:
        if found.traffic_policy:
            return f"belongs to traffic policy instance {found.traffic_policy}."
        if not _can_spell(found.set_id):
            return f"has a set identifier that {_NOT_NORMAL}."
        if (
            found.key == (self._zone.name, "NS", "")
            and set(map(names.canonical, found.values))
            != set(map(names.canonical, zones.servers(self._zone)))
            and self._holdings.is_read(ZONE, self._zone.id, "name_servers")
        ):
            return (
                "does not hold the assigned servers. Managing it would change the zone's name_servers, "
                "and so the resources that read them."
            )
        return ""

    def _add_record(self, found: RecordSet, label: str) -> None:
        zone, name, data = self._zone, names.shown(found.name), arguments(found)
        values = {"zone_id": self._zone_id, "name": name, "type": found.type} | _given(data, "set_identifier")
        if not found.alias:
            values |= {"ttl": data["ttl"], "records": self._assigned(found) or data["records"]}
        values |= _given(data, "health_check_id", MULTIVALUE)
        self._add(
            RECORD, label, make_id(zone.id, name, found.type, found.set_id), values, [*self._nested(data)]
        )

    def _assigned(self, found: RecordSet) -> Raw | None:
        """As a list, the servers would be wrong for a zone that is made anew from these files."""
        is_apex = found.key == (self._zone.name, "NS", "") and isinstance(self._zone_id, Raw)
        if is_apex and set(found.values) == {f"{server}." for server in self._zone.assigned}:
            return Raw(f'formatlist("%s.", {self._zone_id.text.removesuffix("zone_id")}name_servers)')
        return None

    def _nested(self, data: Mapping[str, Any]) -> Iterator[str]:
        for alias in data["alias"]:
            is_here = names.bare_id(alias["zone_id"]) == self._zone.id
            yield block_text("alias", [], alias | ({"zone_id": self._zone_id} if is_here else {}))
        for name in BLOCKS.values():
            for policy in data[name]:
                places = [block_text("coordinates", [], place) for place in policy.pop("coordinates", ())]
                yield block_text(name, [], policy if "weight" in policy else _given(policy, *policy), places)


def _can_spell(value: Value) -> bool:
    if isinstance(value, dict | list):
        return all(map(_can_spell, [*value, *value.values()] if isinstance(value, dict) else value))
    return not isinstance(value, str) or unicodedata.is_normalized("NFC", value)


def _given(data: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: data[key] for key in keys if data[key]}
