"""What Route 53 asks of a record set among the others in its zone."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from trueup.aws.route53.dns import batching, names
from trueup.aws.route53.dns.recordset import PENDING, RecordKey, RecordSet, make_id
from trueup.aws.route53.rules.table import zones as rules
from trueup.diagnostics import Diagnostic
from trueup.values.text import one_line

_ONE_EACH = {
    "cidr": "location",
    "failover": "failover type",
    "geolocation": "location",
    "latency": "region",
}


class ZoneDraft:
    """A zone as it would be after some changes."""

    def __init__(self, id: str, name: str, base: Callable[[str], Sequence[RecordSet]]) -> None:
        self.id, self.name, self.base = id, name, base
        self._changed: dict[str, Sequence[RecordSet]] = {}

    def at(self, name: str) -> Sequence[RecordSet]:
        found = self._changed.get(name)
        return self.base(name) if found is None else found

    def get(self, key: RecordKey) -> RecordSet | None:
        return next((found for found in self.at(key[0]) if found.key == key), None)

    def change(self, deletes: Iterable[RecordKey], creates: Iterable[RecordSet]) -> None:
        for key in deletes:
            self._changed[key[0]] = [found for found in self.at(key[0]) if found.key != key]
        for new in creates:
            self._changed[new.name] = [*(found for found in self.at(new.name) if found.key != new.key), new]

    def target(self, found: RecordSet) -> str | None:
        """The name that it aliases in this zone."""
        alias = found.alias
        return alias.name if alias and alias.zone_id == self.id and alias.name != PENDING else None

    def needs(self, found: RecordSet) -> Iterator[str]:
        """The names that judging it looks at."""
        yield found.name
        if target := self.target(found):
            yield target
        yield from self.inner_servers(found)

    def inner_servers(self, found: RecordSet) -> list[str]:
        """The servers of a delegation that lie inside the zone that it delegates."""
        if found.type != "NS" or found.name == self.name:
            return []
        return [server for server in map(names.canonical, found.values) if names.within(server, found.name)]


class Problem(NamedTuple):
    diagnostic: Diagnostic
    other: RecordSet | None = None  # the set that it cannot stand beside
    lacks: str = ""  # or the name at which it needs one


def problems(found: RecordSet, zone: ZoneDraft, describe: Callable[[RecordSet], str]) -> Iterator[Problem]:
    """For a set that is written. `describe` says who manages another, as in: which X manages."""
    group = []
    for other in zone.at(found.name):
        if other.type == found.type and other.set_id != found.set_id:
            group.append(other)
        elif other.type != found.type and "CNAME" in (other.type, found.type):
            detail = (
                f"{names.shown(found.name)} also has a record of type {other.type}{describe(other)}.\n"
                "Put one of them on another name, or remove the other in the same apply."
            )
            yield Problem(rules.CNAME_CONFLICT.broken(detail, "name"), other)
            return
    if group:
        yield from _group(found, group, describe)
    if found.alias:
        yield from _alias(found, zone)
    elif found.type == "NS":
        yield from _glue(found, zone)


def _group(
    found: RecordSet, group: list[RecordSet], describe: Callable[[RecordSet], str]
) -> Iterator[Problem]:
    path, title = "set_identifier" if found.set_id else "name", ""
    for other in group:
        named = f"{other._replace(set_id='') if PENDING in other.set_id else other}{describe(other)}"
        if PENDING in (other.policy, found.policy):
            continue
        if other.policy != found.policy:
            rule = rules.MIXED_ROUTING
            detail = (
                f"This one is {found.policy or 'simple'}, and another {other.policy or 'simple'}: {named}.\n"
                "Change them in the same apply."
            )
        elif found.policy == "weighted" and None not in (found.ttl, other.ttl) and found.ttl != other.ttl:
            rule, path = rules.WEIGHTED_TTL, "ttl"
            detail = (
                f"Another has a TTL of {other.ttl}: {named}.\nGive them all the same one, in the same apply."
            )
        elif found.policy in _ONE_EACH and found.routing == other.routing and PENDING not in found.routing:
            rule = (
                rules.DUPLICATE_ROUTE if found.policy in ("failover", "latency") else rules.DUPLICATE_LOCATION
            )
            title = f"Two records have one {_ONE_EACH[found.policy]}"
            detail = f"The other is {named}.\nEach record of a group needs its own."
        elif found.policy == "cidr" and len({found.routing[0], other.routing[0], PENDING}) > 2:
            rule, title = rules.DUPLICATE_LOCATION, "One name and type takes one CIDR collection"
            detail = f"Another collection is used by {named}."
        else:
            continue
        yield Problem(rule.broken(detail, path, title=title), other)
        return
    if len(group) >= (most := 30 if found.policy == "geoproximity" else 100):
        detail = f"This name and type would have {len(group) + 1}, and the limit is {most}."
        rule = rules.TOO_MANY_WEIGHTED if found.policy == "weighted" else rules.TOO_MANY_ROUTED
        yield Problem(rule.broken(detail, path))


def _alias(found: RecordSet, zone: ZoneDraft) -> Iterator[Problem]:
    target, path = zone.target(found), ("alias", 0, "name")
    if not target:
        return
    if not names.within(target, zone.name):
        detail = (
            f"{names.shown(target)} is not in {zone.name[:-1]}. The alias's zone_id must be its target's."
        )
        yield Problem(rules.ALIAS_WITHOUT_TARGET.broken(detail, *path, title="Invalid alias"))
    elif not any(other.type == found.type for other in zone.at(target)):
        detail = (
            f"An alias needs a target of its own type, and {names.shown(target)} has no {found.type}.\n"
            "Create the target, or correct the name or the type."
        )
        yield Problem(rules.ALIAS_WITHOUT_TARGET.broken(detail, *path), lacks=target)
    else:
        waiting, seen = [target], {target}
        while waiting and found.name not in seen:
            ahead = {zone.target(other) for other in zone.at(waiting.pop()) if other.type == found.type}
            waiting += [name for name in ahead - seen if name]
            seen.update(waiting)
        if found.name in seen:
            detail = f"Following its target leads back to {names.shown(found.name)}."
            yield Problem(rules.ALIAS_LOOP.broken(detail, *path))


def _glue(found: RecordSet, zone: ZoneDraft) -> Iterator[Problem]:
    bare = [s for s in zone.inner_servers(found) if not any(o.type in ("A", "AAAA") for o in zone.at(s))]
    live = next((other for other in zone.base(found.name) if other.type == "NS"), None)
    if live:
        bare = [server for server in bare if server not in zone.inner_servers(live)]
    if bare:
        detail = (
            f"Resolvers cannot find servers inside {names.shown(found.name)} unless {zone.name[:-1]} has "
            f"their addresses{', so this would take a live delegation down' if live else ''}.\n"
            f"Add A or AAAA records to {zone.name[:-1]} for {', '.join(map(names.shown, bare))}."
        )
        rule = rules.MOVED_WITHOUT_GLUE if live else rules.MISSING_GLUE
        yield Problem(rule.broken(detail, "records"), lacks=bare[0])


def not_ours(found: RecordSet, zone_id: str) -> Diagnostic:
    id = make_id(zone_id, names.shown(found.name), found.type, found.set_id)
    return rules.RECORD_EXISTS.broken(
        f"{found} is in the zone, but this configuration does not manage it.\n"
        f'To adopt it, import it with the id "{one_line(id)}". To replace it, set allow_overwrite = true.',
        "name",
    )


def claimed_twice(found: RecordSet, first: object, second: object) -> Diagnostic:
    return rules.CLAIMED_TWICE.broken(
        f"{first} and {second} both manage {found}.\nMerge their values into one resource. "
        "They can share the record only if they are identical and set allow_overwrite = true.",
        "name",
    )


def too_large(unit: batching.Unit) -> Diagnostic | None:
    elements, characters = batching.size(unit)
    if batching.fits(elements, characters):
        return None
    return rules.CHANGE_TOO_LARGE.broken(
        f"With the values that it deletes, it has {elements} values and {characters} characters. Route 53 "
        f"takes {batching.MAX_ELEMENTS} and {batching.MAX_CHARACTERS} at once.\nRemove some values first.",
        "records",
    )
