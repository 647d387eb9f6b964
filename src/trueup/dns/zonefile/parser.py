"""From an entry to its records. One that cannot be read does not hide the others."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import dns.exception
import dns.rdataclass
import dns.rdatatype
import dns.ttl
import dns.zonefile
from dns.tokenizer import Token, Tokenizer

from trueup.dns.recordset import RecordSet
from trueup.dns.zonefile import spelling, texts
from trueup.dns.zonefile.entries import Entry

_MOST_GENERATED = 65_536


class EntryParser:
    """Keeps what one entry leaves to the next: the origin, the default TTL and the last name.

    Its methods raise `ValueError` with the fault.
    """

    def __init__(self, zone_name: str) -> None:
        self.zone_name = zone_name
        self._collector = _Collector()
        self._reader = dns.zonefile.Reader(
            Tokenizer(""), dns.rdataclass.IN, self._collector, allow_directives=("ORIGIN", "TTL", "GENERATE")
        )
        self._reader.current_origin = self._reader.last_name = spelling.to_name(zone_name)

    def parse(self, entry: Entry) -> list[RecordSet]:
        """A set of one value for each record."""
        if entry.directive == "$INCLUDE":
            raise ValueError("$INCLUDE is not followed. Put that file's lines here.")
        return self._read(_owner(entry), *entry.ttl_and_class, entry.type, _text(texts.split(entry)))

    def pass_over(self, entry: Entry) -> str:
        """Gives the name of an entry whose data is not for dnspython. The next may take its name and TTL."""
        if entry.directive:
            raise ValueError(f"{entry.directive} cannot make {entry.type} records. Write them out.")
        if entry.type == "SOA" and not (entry.ttl or self._reader.last_ttl_known):
            self._take_default_ttl(entry)
        before = self._reader.last_ttl, self._reader.last_ttl_known
        [stand_in] = self._read(_owner(entry), entry.ttl or "0", 'TXT ""')
        if not entry.ttl:
            self._reader.last_ttl, self._reader.last_ttl_known = before
        return stand_in.name

    def _take_default_ttl(self, soa: Entry) -> None:
        """BIND and Windows use the SOA's last number, and dnspython the TTL of the line before."""
        if not self._reader.default_ttl_known and len(soa.data) == 7:  # exports cut it short
            with suppress(dns.ttl.BadTTL):
                self._read("$TTL", str(dns.ttl.from_text(soa.data[-1].value)))

    def _read(self, *words: str) -> list[RecordSet]:
        self._collector.records = []
        self._reader.tok = Tokenizer(" ".join(words) + "\n", "", idna_codec=spelling.PUNYCODE)
        try:
            self._reader.read()
        except dns.exception.DNSException as error:
            cause = re.sub(r"^:[0-9]+: ", "", str(error)).rstrip(".") or "it is not a record"
            raise ValueError(f"This cannot be read: {cause}.") from None
        return self._collector.records


def _owner(entry: Entry) -> str:
    return _text(entry.owner).removesuffix(".@")  # as registrars write a relative name


def _text(tokens: Iterable[Token]) -> str:
    text = ""
    for token in tokens:
        is_parameter = token.is_quoted_string() and text.endswith("=")  # as in alpn="h2"
        text += " " if text and not is_parameter else ""
        text += f'"{token.value}"' if token.is_quoted_string() else token.value
    return text


class _Collector(dns.zonefile.RRsetsReaderTransaction):
    def __init__(self) -> None:
        # With the root as its zone, dnspython passes over no name in silence.
        manager = dns.zonefile.RRSetsReaderManager()
        super().__init__(manager, replacement=True, read_only=False)  # type: ignore[no-untyped-call]
        self.records: list[RecordSet] = []

    def add(self, *args: Any) -> None:
        if len(self.records) == _MOST_GENERATED:
            raise ValueError(f"This makes more than {_MOST_GENERATED:,} records.")
        name, ttl, rdata = args
        type, value = dns.rdatatype.to_text(rdata.rdtype), spelling.from_rdata(rdata)
        self.records.append(RecordSet(spelling.from_name(name), type, ttl=ttl, values=(value,)))
