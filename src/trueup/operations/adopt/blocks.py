"""Resource blocks, spelled so that neither trueup nor Terraform plans a change."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from trueup.aws.route53.resources.record_values import arguments
from trueup.aws.route53.spelling import BLOCKS, MULTIVALUE, bare_id
from trueup.aws.route53.types import RECORD
from trueup.diagnostics import Diagnostic, warning
from trueup.dns import names
from trueup.dns.recordset import RecordSet
from trueup.hcl.writer import Raw, block_text
from trueup.values.model import Value

NOT_NORMAL = "is not in Unicode's composed form (NFC), as all text in a configuration is"


class Draft:
    """The file that adopt is to write."""

    def __init__(self, header: str, alias: str) -> None:
        """`alias` is that of the provider configuration, if it has one."""
        self._header = header
        self._provider = {"provider": Raw(f"aws.{alias}")} if alias else {}
        self._blocks: list[str] = []
        self.warnings: list[Diagnostic] = []
        self.notes: list[str] = []  # on what was left out and needs no action
        self.written = self.held = self.excluded = 0  # record sets

    @property
    def text(self) -> str:
        """Nothing if there is nothing to adopt."""
        return "\n".join([self._header, *self._blocks]) if self._blocks else ""

    def add_import(self, type: str, label: str, id: str) -> None:
        self._blocks.append(block_text("import", [], {"to": Raw(f"{type}.{label}"), "id": id}))

    def add_resource(self, type: str, label: str, values: Mapping[str, Value], blocks: list[str]) -> None:
        if unspellable := [Raw(name) for name, value in values.items() if not can_spell(value)]:
            blocks.append(block_text("lifecycle", [], {"ignore_changes": unspellable}))
            detail = f"{type}.{label} ignores changes to {unspellable[0].text}, which {NOT_NORMAL}."
            self.warnings.append(warning("A text cannot be written exactly", detail))
        self._blocks.append(block_text("resource", [type, label], {**self._provider, **values}, blocks))

    def add_record(
        self, rrset: RecordSet, label: str, zone: Value, own_id: str, records: Raw | None = None
    ) -> None:
        """`zone` is what to write for its zone, which an alias calls `own_id`."""
        data = arguments(rrset)
        values = {"zone_id": zone, "name": names.to_text(rrset.name), "type": rrset.type}
        values |= given(data, "set_identifier")
        if not rrset.alias:
            values |= {"ttl": data["ttl"], "records": records or data["records"]}
        values |= given(data, "health_check_id", MULTIVALUE)
        self.add_resource(RECORD, label, values, [*_nested(data, zone, own_id)])
        self.written += 1


def _nested(data: Mapping[str, Any], zone: Value, own_id: str) -> Iterator[str]:
    for alias in data["alias"]:
        is_here = bare_id(alias["zone_id"]) == own_id
        yield block_text("alias", [], alias | ({"zone_id": zone} if is_here else {}))
    for name in BLOCKS.values():
        for policy in data[name]:
            places = [block_text("coordinates", [], place) for place in policy.pop("coordinates", ())]
            yield block_text(name, [], policy if "weight" in policy else given(policy, *policy), places)


def can_spell(value: Value) -> bool:
    if isinstance(value, dict | list):
        return all(map(can_spell, [*value, *value.values()] if isinstance(value, dict) else value))
    return not isinstance(value, str) or unicodedata.is_normalized("NFC", value)


def given(data: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: data[key] for key in keys if data[key]}
