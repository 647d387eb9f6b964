"""`aws_route53_record`: reading, importing and planning one. Review and writing see them all together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from trueup.aws.route53.api.zone_cache import LiveZones
from trueup.aws.route53.dns import names, txt
from trueup.aws.route53.dns.recordset import RecordSet, make_id, same, spelled_as_present, target_as_present
from trueup.aws.route53.resources import absent_values
from trueup.aws.route53.resources.record_note import RecordNote
from trueup.aws.route53.resources.record_values import (
    fill_unset,
    from_set,
    identity,
    is_placed,
    parse_id,
    to_set,
)
from trueup.aws.route53.rules import single_record
from trueup.aws.route53.rules.settings import Settings
from trueup.aws.route53.rules.table.records import EMPTY_TEXT
from trueup.concurrency import map_or_raise
from trueup.diagnostics import Error, has_errors
from trueup.providers.protocol import ImportObject, Planned, Propose, ProviderObject
from trueup.values.model import List, Object, Path, Set, Unknown, Value
from trueup.values.ops import is_known, make_set
from trueup.values.types import STRING


def preload(zones: LiveZones, records: Iterable[Mapping[str, Any]]) -> None:
    """Reads the names of many records at once. They may be as stored, and so damaged."""
    wanted: dict[str, list[str]] = defaultdict(list)
    for record in records:
        zone_id, name = record.get("zone_id"), record.get("name")
        if isinstance(zone_id, str) and isinstance(name, str):
            wanted[zone_id].append(name)

    def load(zone_id: str) -> None:
        if zone := zones.find(zone_id):
            zone.load(names.expand(name, zone.name) for name in wanted[zone_id])

    map_or_raise(load, wanted)


def refresh(zones: LiveZones, stored: ProviderObject) -> ProviderObject | None:
    value = stored.value
    zone = zones.find(value["zone_id"])
    if zone is None:
        return None
    had = to_set(value, zone.name)
    found = zone.get(had.key)
    if found is None:
        return None
    return stored if same(had, found) else stored._replace(value=from_set(found, value))


def wanted_by(request: ImportObject) -> Object:
    """The attributes that say which record to import."""
    if request.id is None:
        given = request.identity
        parts = (given.get(name) or "" for name in ("zone_id", "name", "type", "set_identifier"))
        zone_id, name, type, set_id = parts
    elif parsed := parse_id(request.id):
        zone_id, name, type, set_id = parsed
    else:
        raise Error(
            "Invalid import id",
            f'"{request.id}" is not ZONEID_NAME_TYPE or ZONEID_NAME_TYPE_SETIDENTIFIER, such as '
            "Z4KAPRWWNC7JR_www.example.com_A.",
        )
    id = request.id or make_id(zone_id, name, type, set_id)
    return from_set(RecordSet(".", type, set_id), {"id": id, "zone_id": zone_id, "name": names.stored(name)})


def import_(zones: LiveZones, wanted: Object, account_id: str) -> ProviderObject:
    zone = zones.need(wanted["zone_id"])
    sought = to_set(wanted, zone.name)
    found = zone.get(sought.key)
    if found is None:
        there = ", ".join(map(str, zone.at(sought.name)))
        raise Error(
            "Cannot import a record that does not exist",
            f"Zone {zone.id} has no {sought}." + (f" At that name it has: {there}." if there else ""),
        )
    value = from_set(found, wanted)
    return ProviderObject(value, identity=identity(value, account_id))


def plan(
    request: Propose,
    zone_name: Callable[[Value], str | None],
    on_empty: absent_values.OnEmpty,
    rules: Settings,
) -> Planned:
    """`zone_name` gives the canonical name for a `zone_id`, where that can be told."""
    assert request.config is not None
    prior = request.prior and request.prior.value
    old_identity = request.prior and request.prior.identity
    zone = zone_name(request.config["zone_id"])
    if why := RecordNote.of(request.note).held:
        return Planned(prior or _stored(request.config, None, zone), identity=old_identity, held=why)
    # Most records are as they were. What is live needs no checking, and may break a rule of ours.
    if prior and _stored(request.config, prior, zone) == prior:
        return Planned(prior, identity=old_identity)

    config, why, diagnostics = absent_values.without_absent(request.config, on_empty)
    value = _stored(config, prior, zone)
    replace_paths = _replace_paths(prior, value, zone) if prior else []
    if prior and zone and not replace_paths and not why and _respells(prior, value, zone):
        if value == prior:
            return Planned(prior, diagnostics=diagnostics, identity=old_identity)
        fresh = identity(value, old_identity.get("account_id")) if old_identity else None
        return Planned(value, diagnostics=diagnostics, identity=fresh, equivalent=True)

    faults = single_record.check(request.written or config)
    if prior and "" in (prior["records"] or ()):
        faults = [fault for fault in faults if fault.rule != EMPTY_TEXT.id]
    diagnostics += rules.graded(faults, request.address)
    if zone and type(config["name"]) is str and not has_errors(diagnostics):
        name = names.expand(config["name"], zone)
        faults = list(single_record.placement(config, name, zone))
        faults += () if prior else single_record.surprises(config["name"], name)
        diagnostics += rules.graded(faults, request.address)
    if has_errors(diagnostics):
        raise Error.of(diagnostics)
    withdraw = bool(why and prior) and on_empty == "remove" and not absent_values.lacks_only_its_check(config)
    # During apply it is for the writer to hold a record, as it sees what must be held with it.
    if why and (withdraw or not request.applying):
        diagnostics.append(absent_values.notice(why, prior is not None, withdraw))
        kept = prior if prior and not withdraw else value
        return Planned(kept, diagnostics=diagnostics, identity=old_identity, held=why, withdraw=withdraw)
    return Planned(value, replace_paths=replace_paths, diagnostics=diagnostics, identity=old_identity)


def _respells(prior: Object, value: Object, zone: str) -> bool:
    return (
        all(prior[name] == value[name] for name in ("allow_overwrite", "timeouts"))
        and is_known(value)
        and same(to_set(prior, zone), to_set(value, zone))
    )


def _replace_paths(prior: Object, value: Object, zone: str | None) -> list[Path]:
    paths: list[Path] = []
    name, zone_id = value["name"], value["zone_id"]
    if name != prior["name"] and not (
        zone and isinstance(name, str) and names.expand(name, zone) == names.expand(prior["name"], zone)
    ):
        paths.append(("name",))
    if value["type"] != prior["type"]:
        paths.append(("type",))
    if not isinstance(zone_id, str) or names.bare_id(zone_id) != names.bare_id(prior["zone_id"]):
        paths.append(("zone_id",))
    return paths


def _stored(config: Object, prior: Object | None, zone: str | None) -> Object:
    """What the provider would store for the configuration. In a create, it leaves unset arguments null."""
    value = Object(config, config.type)
    name = config["name"]
    if isinstance(name, str):
        value["name"] = names.stored(name)
    if prior:
        fill_unset(value, prior)
        if config["allow_overwrite"] is None:
            value["allow_overwrite"] = prior["allow_overwrite"]
    if (blocks := config["alias"]) and isinstance(blocks, List):
        value["alias"] = List([_stored_alias(block, prior) for block in blocks], blocks.element)
    if config["type"] in ("TXT", "SPF") and (not prior or config["records"] != prior["records"]):
        value["records"] = _stored_text(value["records"], prior)

    parts = value["zone_id"], value["name"], value["type"], value["set_identifier"]
    if prior and parts == (prior["zone_id"], prior["name"], prior["type"], prior["set_identifier"]):
        value["id"], value["fqdn"] = prior["id"], prior["fqdn"]
        return value
    if is_placed(value) and is_known(parts):
        value["id"] = make_id(value["zone_id"], name, value["type"], value["set_identifier"])
    else:
        value["id"] = Unknown(STRING, not_null=True)
    if zone and isinstance(name, str):
        value["fqdn"] = names.shown(names.expand(name, zone))
    else:
        value["fqdn"] = Unknown(STRING, not_null=True)
    return value


def _stored_alias(block: Value, prior: Object | None) -> Value:
    if not (isinstance(block, Object) and isinstance(block["name"], str) and block["name"]):
        return block
    present = to_set(prior, ".") if prior else RecordSet(".", "")
    return block.replace({"name": target_as_present(names.canonical(block["name"]), present)[:-1]})


def _stored_text(records: Value, prior: Object | None) -> Value:
    """A long value is stored as it is sent: split."""
    if not isinstance(records, Set):
        return records
    long = [item for item in records if type(item) is str and txt.oversized(txt.quote(item))]
    if not long:
        return records
    split = spelled_as_present(
        RecordSet(".", "TXT", values=tuple(map(txt.quote, long))), to_set(prior, ".") if prior else None
    )
    return make_set(
        [*(item for item in records if item not in long), *map(txt.unquote, split.values)], STRING
    )
