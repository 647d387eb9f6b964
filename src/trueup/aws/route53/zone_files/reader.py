"""A zone file as record sets for a new hosted zone."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from trueup.aws.route53.dns import names, rdata
from trueup.aws.route53.dns.recordset import RecordKey, RecordSet
from trueup.aws.route53.zone_files import spelling
from trueup.aws.route53.zone_files.comments import from_comment
from trueup.aws.route53.zone_files.entries import EntryParser, Record, entries
from trueup.diagnostics import Diagnostic, Range, Source, warning

_SIGNING = frozenset({"RRSIG", "NSEC", "NSEC3", "NSEC3PARAM", "DNSKEY", "CDS", "CDNSKEY"})
_TARGETS = frozenset({"CNAME", "MX", "NS", "PTR", "SRV"})
_LONGEST_TTL, _MOST_VALUES = 2**31 - 1, 400
_AUTOMATIC_TTL = 300  # what Cloudflare serves where its export says 1
_FROM_CLOUDFLARE = re.compile(r"\sSOA\s.*\bcloudflare\.com\b|;.*\bcf_tags=").search


class ZoneFile:
    def __init__(self, source: Source, zone_name: str, is_excluded: Callable[[str], bool]) -> None:
        """Names are canonical. What is excluded is not checked."""
        self._zone, self._is_excluded = zone_name, is_excluded
        self._is_cloudflares = bool(_FROM_CLOUDFLARE(source.text))
        self._sets: dict[RecordKey, RecordSet] = {}
        self._places: dict[RecordKey, Range] = {}
        self._relative_targets: list[tuple[str, Range]] = []
        self.diagnostics: list[Diagnostic] = []
        self.excluded: set[RecordKey] = set()

        parser = EntryParser(zone_name)
        for place in entries(source):
            try:
                if commented := from_comment(place.text):
                    self._add(commented, place)
                for record in parser.parse(place.text):
                    self._add(self._as_set(record, place), place)
            except ValueError as fault:
                self.diagnostics.append(Diagnostic("Invalid zone file", str(fault), place))
        self.diagnostics += [*self._clashes(), *self._lost_targets()]

    @property
    def sets(self) -> list[RecordSet]:
        return sorted(self._sets.values(), key=lambda found: (names.order(found.name), found.key))

    def _as_set(self, record: Record, place: Range) -> RecordSet:
        type, value = record.rdata.rdtype.name, spelling.from_rdata(record.rdata)
        ttl = _AUTOMATIC_TTL if record.ttl == 1 and self._is_cloudflares else record.ttl
        written = place.text.partition(";")[0].split()[-1]
        if type in _TARGETS and "." in written and not written.endswith("."):
            self._relative_targets.append((names.canonical(value.split()[-1]), place))
        return RecordSet(spelling.from_name(record.name), type, ttl=ttl, values=(value,))

    def _add(self, found: RecordSet, place: Range) -> None:
        if found.type == "SOA" or found.key == (self._zone, "NS", ""):
            return  # they are the old host's
        if self._is_excluded(found.name):
            self.excluded.add(found.key)
        elif found.type in _SIGNING:
            detail = "It is part of the old host's DNSSEC signing. Remove the parent's DS before you switch."
            self.diagnostics.append(warning("A record is left out", detail, place))
        elif why := self._objection(found):
            self._refuse(f"{found} {why}", place)
        else:
            self._merge(found, place)

    def _objection(self, found: RecordSet) -> str:
        if not names.within(found.name, self._zone):
            return f"is not in the zone {names.shown(self._zone)}"
        if found.type not in rdata.TYPES:
            return f"is of none of Route 53's types: {', '.join(rdata.TYPES)}"
        if found.name == self._zone and found.type in ("CNAME", "DS"):
            return "is at the apex of the zone" + ", so use A and AAAA records" * (found.type == "CNAME")
        if found.type == "NS" and found.name.startswith(names.WILDCARD):
            return "is a wildcard delegation"
        if (found.ttl or 0) > _LONGEST_TTL:
            return f"has a TTL over {_LONGEST_TTL}"
        faults = (rdata.fault(found.type, value) for value in found.values)
        return next((f"has a value that {fault}" for fault in faults if fault), "")

    def _merge(self, found: RecordSet, place: Range) -> None:
        self._places.setdefault(found.key, place)
        if "cf-proxied:true" in place.text:
            detail = "Route 53 is no proxy. It will publish this value, which Cloudflare has kept hidden."
            self.diagnostics.append(warning("A record was proxied", detail, place))
        earlier = self._sets.get(found.key, found)
        values = {rdata.comparable(found.type, value): value for value in (*earlier.values, *found.values)}
        if earlier._replace(ttl=found.ttl, values=found.values) != found:
            self._refuse(f"{found} is given twice, with different settings", place)
        elif len(values) > (1 if found.type == "CNAME" else _MOST_VALUES):
            self._refuse(f"{found} has too many values", place)
        else:
            lowest = min(earlier, found, key=lambda each: each.ttl or 0)
            self._sets[found.key] = lowest._replace(values=tuple(values.values()))
            if earlier.ttl != found.ttl:
                detail = f"A set has one TTL, so all values of {found} get the lowest."
                self.diagnostics.append(warning("TTLs differ within a set", detail, place))

    def _refuse(self, fault: str, place: Range) -> None:
        self.diagnostics.append(_refusal(fault, place))

    def _clashes(self) -> Iterator[Diagnostic]:
        types = defaultdict[str, set[str]](set)
        for name, type, _ in self._sets:
            types[name].add(type)
        for key, found in self._sets.items():
            if found.type == "CNAME" and (others := sorted(types[found.name] - {"CNAME"})):
                yield _refusal(f"{found} shares its name with {', '.join(others)}", self._places[key])

    def _lost_targets(self) -> Iterator[Diagnostic]:
        """Some registrars leave the final dot off a full name."""
        present = {name for name, _, _ in (*self._sets, *self.excluded)}
        for target, place in self._relative_targets:
            if target not in present:
                detail = f"It is read as {target[:-1]}, which the file lacks. End a full name with a dot."
                yield warning("A target has no final dot", detail, place)


def _refusal(fault: str, place: Range) -> Diagnostic:
    detail = f"{fault}. Change or remove the line, or leave its name out with -exclude."
    return Diagnostic("Route 53 cannot hold a record", detail, place)
