"""The blocks that import a live zone and its records."""

from __future__ import annotations

from collections.abc import Sequence

from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.resources import zones
from trueup.aws.route53.spelling import make_id
from trueup.aws.route53.types import DELEGATION_SET, RECORD, ZONE
from trueup.diagnostics import Error, warning
from trueup.dns import names
from trueup.dns.recordset import RecordSet
from trueup.hcl.writer import Raw, block_text
from trueup.operations.adopt import selection
from trueup.operations.adopt.blocks import NOT_NORMAL, Draft, can_spell, given
from trueup.operations.adopt.labels import Labels
from trueup.operations.adopt.managed import ManagedObjects
from trueup.operations.native import Route53Access
from trueup.values.model import Value


class LiveZoneDraft(Draft):
    def __init__(
        self,
        reach: Route53Access,
        zone: LiveZone,
        managed: ManagedObjects,
        alias: str,
        exclude: Sequence[str],
    ) -> None:
        header = (
            f"# The hosted zone {names.to_text(zone.name)} ({zone.id}).\n"
            "# The import blocks can be deleted once they are applied.\n"
        )
        super().__init__(header, alias)
        self._reach, self._zone, self._managed = reach, zone, managed
        self.holder = managed.holder(ZONE, zone.id)
        if service := zone.description["HostedZone"].get("LinkedService"):
            maker = service.get("ServicePrincipal")
            detail = f"{maker} created {names.to_text(zone.name)}, and only it may change it."
            raise Error("The zone belongs to another service", detail)
        reference = managed.reference(self.holder, "zone_id") if self.holder else self._add_zone()
        self._zone_id: Value = Raw(reference) if reference else zone.id
        self._add_records(exclude)

    def _add_records(self, exclude: Sequence[str]) -> None:
        zone, sets = self._zone, self._zone.everything()
        held, labels = self._managed.records(zone), Labels(self._managed.labels(RECORD))
        foreign = selection.owned_by_external_dns(sets, zone.name) - held
        self.warnings += selection.external_dns_notice(sets, foreign)
        for rrset in sets:
            if rrset.key in held:
                self.held += 1
            elif selection.is_excluded(rrset.name, zone.name, exclude):
                self.excluded += 1
            elif why := self._why_left_out(rrset):
                self.warnings.append(warning("A record is left out", f"{rrset} {why}"))
            elif rrset.key not in foreign:
                label = labels.new(*rrset.key)
                self.add_import(RECORD, label, make_id(zone.id, names.to_text(rrset.name), *rrset.key[1:]))
                self.add_record(rrset, label, self._zone_id, zone.id, self._assigned(rrset))

    def _add_zone(self) -> str:
        zone, tagging = self._zone, self._reach.tagging
        live = zones.describe(zone, None, tagging, self._reach.client.account.partition)
        # An empty comment is written too, or the provider would put its own.
        values = {"name": live["name"], "comment": live["comment"]}
        if set_id := live["delegation_set_id"]:
            reference = self._managed.reference(self._managed.holder(DELEGATION_SET, set_id), "id")
            values["delegation_set_id"] = Raw(reference) if reference else set_id
        values |= given(live, "enable_accelerated_recovery")
        if live["tags"]:
            values["tags"] = dict(sorted(live["tags"].items()))
        merged = tagging.merged(live["tags"])
        if isinstance(merged, dict) and (lacking := sorted(merged.keys() - live["tags_all"].keys())):
            detail = f"The provider's default_tags has {', '.join(lacking)}, which the zone lacks."
            self.warnings.append(warning("An apply will tag the zone", detail))
        label = Labels(self._managed.labels(ZONE)).new(zone.name)
        self.add_import(ZONE, label, zone.id)
        self.add_resource(ZONE, label, values, [block_text("vpc", [], vpc) for vpc in live["vpc"]])
        return f"{ZONE}.{label}.zone_id"

    def _why_left_out(self, rrset: RecordSet) -> str:
        if rrset.traffic_policy:
            return f"belongs to traffic policy instance {rrset.traffic_policy}."
        if not can_spell(rrset.set_id):
            return f"has a set identifier that {NOT_NORMAL}."
        if (
            rrset.key == (self._zone.name, "NS", "")
            and set(map(names.canonical, rrset.values))
            != set(map(names.canonical, zones.servers(self._zone)))
            and self._managed.is_read(ZONE, self._zone.id, "name_servers")
        ):
            return (
                "does not hold the assigned servers. Managing it would change the zone's name_servers, "
                "and so the resources that read them."
            )
        return ""

    def _assigned(self, rrset: RecordSet) -> Raw | None:
        """As a list, the servers would be wrong for a zone that is made anew from these files."""
        is_apex = rrset.key == (self._zone.name, "NS", "") and isinstance(self._zone_id, Raw)
        if is_apex and set(rrset.values) == {f"{server}." for server in self._zone.assigned}:
            return Raw(f'formatlist("%s.", {self._zone_id.text.removesuffix("zone_id")}name_servers)')
        return None
