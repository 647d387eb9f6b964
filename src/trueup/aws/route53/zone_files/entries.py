"""The entries of a zone file, each with its place. One that cannot be read does not hide the others."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import dns.exception
import dns.name
import dns.rdata
import dns.rdataclass
import dns.zonefile
from dns.tokenizer import Tokenizer

from trueup.aws.route53.dns import txt
from trueup.aws.route53.zone_files import spelling
from trueup.diagnostics import Error, Range, Source

_MOST_GENERATED = 65_536
_SOA = re.compile(r"[^;\s]*\s+(?:\w+\s+){0,2}SOA\s", re.IGNORECASE).match
_TEXT = re.compile(r"[^;\s]*\s+(?:\w+\s+){0,2}(?:TXT|SPF)\s+(.*)", re.IGNORECASE | re.DOTALL).match
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_CHARACTER = re.compile(r"\\[0-9]{3}|\\?.")


class Record(NamedTuple):
    name: dns.name.Name
    ttl: int
    rdata: dns.rdata.Rdata


def entries(source: Source) -> Iterator[Range]:
    """An entry is a line, or the lines that parentheses hold together."""
    starts = [0, *accumulate(len(line) + 1 for line in source.text.split("\n"))]
    tokenizer, first = Tokenizer(source.text + "\n"), 0
    try:
        while not (token := tokenizer.get()).is_eof():
            if token.is_eol():
                following = tokenizer.where()[1] - 1
                yield Range(source, starts[first], starts[following] - 1)
                first = following
    except dns.exception.DNSException:
        place = Range(source, starts[first], starts[first + 1] - 1)
        raise Error("Invalid zone file", "A quote or a parenthesis here has no partner.", place) from None


class EntryParser:
    """Keeps what one entry leaves to the next: the origin, the default TTL and the last name."""

    def __init__(self, zone_name: str) -> None:
        self._collector = _Collector()
        self._reader = dns.zonefile.Reader(
            Tokenizer(""), dns.rdataclass.IN, self._collector, allow_directives=("ORIGIN", "TTL", "GENERATE")
        )
        self._reader.current_origin = self._reader.last_name = spelling.to_name(zone_name)

    def parse(self, entry: str) -> list[Record]:
        """Raises `ValueError` with the fault."""
        if entry.upper().startswith("$INCLUDE"):
            raise ValueError("$INCLUDE is not followed. Put that file's lines here.")
        self._collector.records = []
        self._reader.tok = Tokenizer(_as_bind_has_it(entry) + "\n", "", idna_codec=spelling.PUNYCODE)
        try:
            self._reader.read()
        except dns.exception.DNSException as error:
            if not _SOA(entry):  # exports cut it short, and it is left out in any case
                cause = re.sub(r"^:[0-9]+: ", "", str(error)).rstrip(".") or "it is not a record"
                raise ValueError(f"This cannot be read: {cause}.") from None
        return self._collector.records


def _as_bind_has_it(entry: str) -> str:
    """Registrars write `name.@` for a relative name, and a long text as one string."""
    entry = re.sub(r"^([^;\s]+)\.@(?=\s)", r"\1", entry)
    if not (text := _TEXT(entry)):
        return entry
    if '"' not in text[1] and re.match(r"[^;\s]+(;|\s+[^;\s])", text[1]):
        raise ValueError("Without quotes, this text would lose its spaces, or end at a semicolon. Quote it.")
    return _QUOTED.sub(lambda string: " ".join(f'"{piece}"' for piece in _pieces(string[1])), entry)


def _pieces(string: str) -> Iterator[str]:
    piece, size = "", 0
    for character in _CHARACTER.findall(string):
        length = 1 if character.isascii() else len(character.removeprefix("\\").encode())
        if size + length > txt.LONGEST:
            yield piece
            piece, size = "", 0
        piece, size = piece + character, size + length
    yield piece


class _Collector(dns.zonefile.RRsetsReaderTransaction):
    def __init__(self) -> None:
        # With the root as its zone, dnspython passes over no name in silence.
        manager = dns.zonefile.RRSetsReaderManager()
        super().__init__(manager, replacement=True, read_only=False)  # type: ignore[no-untyped-call]
        self.records: list[Record] = []

    def add(self, *args: Any) -> None:
        if len(self.records) == _MOST_GENERATED:
            raise ValueError(f"This makes more than {_MOST_GENERATED:,} records.")
        self.records.append(Record(*args))
