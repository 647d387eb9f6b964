"""A zone file as record sets for a new zone. Whether its host can hold them is for the rules to say."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from trueup.diagnostics import Diagnostic, Range, Source, warning
from trueup.dns import names, rdata
from trueup.dns.recordset import RecordKey, RecordSet
from trueup.dns.zonefile import omissions, texts
from trueup.dns.zonefile.entries import Entry, entries
from trueup.dns.zonefile.parser import EntryParser

_TARGETS = frozenset({"CNAME", "MX", "NS", "PTR", "SRV"})
_AUTOMATIC_TTL = 300  # what Cloudflare serves where its export says 1
_WINDOWS_HEADER = re.compile(r"\s*Database file .* zone\.").match
_TRANSFER_BY_DIG = re.compile(r" <<>> DiG (?!.*\+onesoa).*\baxfr\b", re.IGNORECASE).match


class ZoneFile:
    def __init__(
        self,
        source: Source,
        zone_name: str,
        is_excluded: Callable[[str], bool],
        read_entry: Callable[[EntryParser, Entry], list[RecordSet]],
    ) -> None:
        """Names are canonical. `read_entry` adds the new host's kinds of record to `EntryParser.parse`."""
        self.zone_name, self._is_excluded, self._read_entry = zone_name, is_excluded, read_entry
        self._parser = EntryParser(zone_name)
        self._sets: dict[RecordKey, RecordSet] = {}
        self._values: dict[RecordKey, dict[object, str]] = {}  # by what each means
        self.places: dict[RecordKey, Range] = {}  # the first line of each set
        self._relative_targets: list[tuple[str, Range]] = []
        self.diagnostics: list[Diagnostic] = []
        self.excluded: set[RecordKey] = set()
        self.omissions = omissions.Omissions()

        all_entries = list(entries(source))
        self._is_cloudflares = any(map(_is_cloudflares, all_entries))
        self._is_from_windows = any(_WINDOWS_HEADER(text) for entry in all_entries for text in entry.comments)
        for entry in all_entries:
            try:
                self._read(entry)
            except ValueError as fault:
                self.diagnostics.append(Diagnostic("Invalid zone file", str(fault), entry.place))
        self.diagnostics += [*_cut_transfer(all_entries), *self._lost_targets(), *self.omissions.warnings()]

    @cached_property
    def sets(self) -> list[RecordSet]:
        whole = (
            rrset._replace(values=tuple(self._values[key].values())) for key, rrset in self._sets.items()
        )
        return sorted(whole, key=lambda rrset: (names.order(rrset.name), rrset.key))

    def _read(self, entry: Entry) -> None:
        texts.check(entry)
        if reason := omissions.BY_TYPE.get(entry.type):
            self._parser.pass_over(entry)
            if entry.type == "SOA" and len(entry.data) > 7:
                raise ValueError("This SOA has more than seven fields, so it may have taken in a record.")
            self.omissions.add(reason, entry.type, entry.place)
            return
        if entry.has_aging_stamp:
            self.omissions.add(omissions.AGING, "aging stamps", entry.place)
        for rrset in self._read_entry(self._parser, entry):
            if rrset.type == "SOA" or rrset.key == (self.zone_name, "NS", ""):
                self.omissions.add(omissions.OLD_SERVERS, rrset.type, entry.place)
            elif self._is_excluded(rrset.name):
                self.excluded.add(rrset.key)
            elif rrset.ttl == 1 and self._is_cloudflares:
                self._add(rrset._replace(ttl=_AUTOMATIC_TTL), entry)
            else:
                self._add(rrset, entry)

    def _add(self, rrset: RecordSet, entry: Entry) -> None:
        if self._is_from_windows:
            texts.check_no_numeric_escape(entry)
        if entry.type in _TARGETS and re.search(r"\..*[^.]$", entry.data[-1].value):
            self._relative_targets.append((names.canonical(rrset.values[0].split()[-1]), entry.place))
        if any("cf-proxied:true" in comment for comment in entry.comments):
            detail = "Route 53 is no proxy. It will publish this value, which Cloudflare has kept hidden."
            self.diagnostics.append(warning("A record was proxied", detail, entry.place))
        self._merge(rrset, entry.place)

    def _merge(self, rrset: RecordSet, place: Range) -> None:
        self.places.setdefault(rrset.key, place)
        earlier = self._sets.get(rrset.key, rrset)
        if earlier._replace(ttl=rrset.ttl, values=rrset.values) != rrset:
            raise ValueError(f"{rrset} is given twice, with different settings. Remove one of the lines.")
        values = self._values.setdefault(rrset.key, {})
        added = {rdata.comparable(rrset.type, value): value for value in rrset.values}
        if rrset.key in self._sets and added.keys() <= values.keys():
            self.omissions.add(omissions.REPEATED, str(rrset), place)
        values.update(added)
        self._sets[rrset.key] = min(earlier, rrset, key=lambda each: each.ttl or 0)
        if earlier.ttl != rrset.ttl:
            detail = f"A set has one TTL, so all values of {rrset} get the lowest."
            self.diagnostics.append(warning("TTLs differ within a set", detail, place))

    def _lost_targets(self) -> Iterator[Diagnostic]:
        """Some registrars leave the final dot off a full name."""
        present = {name for name, _, _ in (*self._sets, *self.excluded)}
        for target, place in self._relative_targets:
            if target not in present:
                shown = names.to_text(target)
                detail = f"It is read as {shown}, which the file lacks. End a full name with a dot."
                yield warning("A target has no final dot", detail, place)


def _is_cloudflares(entry: Entry) -> bool:
    if entry.type == "SOA":
        return any(names.within(names.canonical(word.value), "cloudflare.com.") for word in entry.data[:2])
    return any("cf_tags=" in comment for comment in entry.comments)


def _cut_transfer(all_entries: Sequence[Entry]) -> Iterator[Diagnostic]:
    """dig reports a broken transfer only in a comment. A whole one ends with its SOA once more."""
    if sum(entry.type == "SOA" for entry in all_entries) > 1:
        return
    for entry in all_entries:
        if any(map(_TRANSFER_BY_DIG, entry.comments)):
            detail = (
                "It does not end with a second SOA, so records may be missing. "
                "Transfer the zone again. If you removed that SOA yourself, remove this line too."
            )
            yield Diagnostic("The transfer is not complete", detail, entry.place)
