"""`aws_route53_record`: reading, importing and planning one. Review and writing see them all together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from trueup.activity import counting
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
from trueup.aws.route53.rules import absences
from trueup.aws.route53.spelling import (
    bare_id,
    expand_name,
    make_id,
    spelled_as_present,
    stored_name,
    target_as_present,
)
from trueup.concurrency import map_or_raise
from trueup.diagnostics import Error, has_errors
from trueup.dns import names, txt
from trueup.dns.recordset import RecordSet, same
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.settings import Settings
from trueup.providers.protocol import ImportObject, Planned, Propose, ProviderObject
from trueup.values.model import AbsentText, List, Object, Path, Set, Unknown, Value
from trueup.values.ops import is_known, make_set
from trueup.values.types import STRING

if TYPE_CHECKING:
    from trueup.aws.route53.api.zone_cache import LiveZones


def preload(zones: LiveZones, records: Iterable[Mapping[str, Any]]) -> None:
    """Reads the names of many records at once. They may be as stored, and so damaged."""
    from trueup.aws.route53.api.client import PAGE

    wanted: dict[str, list[str]] = defaultdict(list)
    for record in records:
        zone_id, name = record.get("zone_id"), record.get("name")
        if isinstance(zone_id, str) and isinstance(name, str):
            wanted[zone_id].append(name)

    def load(zone_id: str) -> None:
        if zone := zones.find(zone_id):
            zone.load(expand_name(name, zone.name) for name in wanted[zone_id])
        advance(len(wanted[zone_id]))

    sizes = [len(in_zone) for in_zone in wanted.values()]
    pages = sum(-(-size // PAGE) for size in sizes)
    with counting("Reading records", sum(sizes), zones.seconds_for(pages)) as advance:
        map_or_raise(load, wanted)


def refresh(zones: LiveZones, stored: ProviderObject) -> ProviderObject | None:
    value = stored.value
    zone = zones.find(value["zone_id"])
    if zone is None:
        return None
    had = to_set(value, zone.name)
    if had in zone.at(had.name):  # as most are
        return stored
    rrset = zone.get(had.key)
    if rrset is None:
        return None
    return stored if same(had, rrset) else stored._replace(value=from_set(rrset, value))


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
    return from_set(RecordSet(".", type, set_id), {"id": id, "zone_id": zone_id, "name": stored_name(name)})


def import_(zones: LiveZones, wanted: Object, account_id: str) -> ProviderObject:
    zone = zones.need(wanted["zone_id"])
    sought = to_set(wanted, zone.name)
    rrset = zone.get(sought.key)
    if rrset is None:
        there = ", ".join(map(str, zone.at(sought.name)))
        raise Error(
            "Cannot import a record that does not exist",
            f"Zone {zone.id} has no {sought}." + (f" At that name it has: {there}." if there else ""),
        )
    value = from_set(rrset, wanted)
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
    if request.note is not None and (why := RecordNote.of(request.note).held):
        return Planned(prior or _stored(request.config, None, zone), identity=old_identity, held=why)
    awaits_check = type(request.config["health_check_id"]) is AbsentText  # which compares equal to no check
    # Most records are as they were. What is live needs no checking, and may break a rule of ours.
    if prior and not awaits_check and _stored(request.config, prior, zone) == prior:
        return Planned(prior, identity=old_identity)

    config, why, diagnostics = absent_values.without_absent(request.config, on_empty)
    value = _stored(config, prior, zone)
    replace_paths = _replace_paths(prior, value, zone) if prior else []
    if prior and zone and not replace_paths and not why and _respells(prior, value, zone):
        if value == prior:
            return Planned(prior, diagnostics=diagnostics, identity=old_identity)
        fresh = identity(value, old_identity.get("account_id")) if old_identity else None
        return Planned(value, diagnostics=diagnostics, identity=fresh, equivalent=True)

    from trueup.aws.route53.resources.record_checks import check

    diagnostics += check(request, config, zone, rules)
    if has_errors(diagnostics):
        raise Error.of(diagnostics)
    planned = Planned(value, replace_paths=replace_paths, diagnostics=diagnostics, identity=old_identity)
    if not why:
        return planned
    planned, finding = _plan_absent(request, planned, why, on_empty, zone)
    if finding:
        applying = request.applying or request.is_repair
        diagnostics += absent_values.notices([finding], rules, request.address, applying=applying)
    if has_errors(diagnostics):
        raise Error.of(diagnostics)
    return planned._replace(diagnostics=diagnostics)


def _plan_absent(
    request: Propose, planned: Planned, why: str, on_empty: absent_values.OnEmpty, zone: str | None
) -> tuple[Planned, Finding | None]:
    """Withdraws the record or the absent value, or else holds as little as it can."""
    assert request.config is not None
    config, prior = request.config, request.prior and request.prior.value
    is_in_place = not (planned.replace_paths or request.is_forced)
    is_due = on_empty == "remove" or (on_empty == "auto" and request.is_deprived)
    lacks_only_its_check = absent_values.lacks_only_its_check(config)
    finding = absences.held(why, exists=prior is not None, lacks_only_its_check=lacks_only_its_check)
    if prior and is_due and not lacks_only_its_check:
        if on_empty == "auto" and is_in_place and absent_values.has_other_values(config):
            rest = _stored(absent_values.without_absent_values(config), prior, zone)
            return planned._replace(value=rest, is_partial=True), absences.value_withdrawn(why)
        if not request.is_protected:
            return planned._replace(replace_paths=(), held=why, withdraw=True), absences.withdrawn(why)
        planned, finding = planned._replace(is_unmade=True), absences.protected(why)
    if prior and is_in_place and (filled := absent_values.with_live_values(config, prior)):
        value = _stored(filled, prior, zone)
        if request.applying or not (value == prior or (zone and _respells(prior, value, zone))):
            return planned._replace(value=value, is_partial=True), finding
    if request.applying:
        # It is for the writer to hold a record, as it sees what must be held with it.
        return planned, finding if planned.is_unmade else None
    return planned._replace(value=prior or planned.value, replace_paths=(), held=why), finding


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
        zone and isinstance(name, str) and expand_name(name, zone) == expand_name(prior["name"], zone)
    ):
        paths.append(("name",))
    if value["type"] != prior["type"]:
        paths.append(("type",))
    if not isinstance(zone_id, str) or bare_id(zone_id) != bare_id(prior["zone_id"]):
        paths.append(("zone_id",))
    return paths


def _stored(config: Object, prior: Object | None, zone: str | None) -> Object:
    """What the provider would store for the configuration. In a create, it leaves unset arguments null."""
    value = Object(config, config.type)
    name = config["name"]
    if isinstance(name, str):
        value["name"] = stored_name(name)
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
        value["fqdn"] = names.to_text(expand_name(name, zone))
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
