"""DEFLATE (RFC 1951) that makes the choices Terraform's compressor makes.

zlib gives other bytes for the same text. A changed `user_data_base64` restarts or replaces an instance,
so `base64gzip` has to agree to the bit.
"""

from __future__ import annotations

import sys
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate, chain, groupby
from operator import add
from typing import Any, TypeAlias

_WINDOW = 32768
_LOOKAHEAD = 261
_BLOCK_TOKENS = 16384
_LANES = 2048
_HASH_BITS = int.from_bytes((0x1FFFF).to_bytes(8, "little") * _LANES, "little")
_END = 256
_DISTANCES = 288  # their symbols are numbered from here, so that one table serves both alphabets
_LENGTH_BITS = [max(n // 4 - 1, 0) for n in range(28)] + [0]
_DISTANCE_BITS = [max(n // 2 - 1, 0) for n in range(30)]
_LENGTH_BASES = [*accumulate((1 << bits for bits in _LENGTH_BITS[:27]), initial=3), 258]
_DISTANCE_BASES = list(accumulate((1 << bits for bits in _DISTANCE_BITS), initial=1))
_HEADER_ORDER = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15)
_FIXED_SYMBOLS = dict(enumerate([8] * 144 + [9] * 112 + [7] * 24 + [8] * 8))
_FIXED_DISTANCES = dict.fromkeys(range(_DISTANCES, _DISTANCES + 30), 5)

# A symbol, or bits that stand as they are. Bits are held as text, in the order that they are written.
_Part: TypeAlias = int | str


def deflate(data: bytes) -> bytes:
    stream, start = "", 0
    for parts, end in _blocks(data):
        stream += _block(parts, data[start:end], len(stream))
        start = end
    stream += _stored(b"", len(stream))
    stream += _stored(b"", len(stream), last=True)
    return int(stream[::-1], 2).to_bytes(len(stream) // 8, "little")


def _bits(number: int, count: int) -> str:
    return bin(number | 1 << count)[:2:-1]


def _hashes(data: bytes) -> Iterator[Sequence[int]]:
    """Of the four bytes at each position. Each has 64 bits of one long number, so one product does many."""
    for start in range(0, len(data) - 3, _LANES):
        count = min(_LANES, len(data) - 3 - start)
        lanes = bytearray(8 * count)
        for offset in range(4):
            lanes[3 - offset :: 8] = data[start + offset : start + offset + count]
        product = int.from_bytes(lanes, "little") * 0x1E35A7BD
        hashes = array("Q", (product >> 15 & _HASH_BITS).to_bytes(len(lanes), "little"))
        if sys.byteorder == "big":
            hashes.byteswap()
        yield hashes


def _blocks(data: bytes) -> Iterator[tuple[list[_Part], int]]:
    """Each block's literals and copies, and its end. A short copy gives way to a longer one a byte later."""
    buckets: defaultdict[int, list[int]] = defaultdict(list)
    # For each position, all those with its hash.
    alike = list(map(buckets.__getitem__, chain.from_iterable(_hashes(data))))
    deque(map(list.append, alike, range(len(alike))), maxlen=0)
    size, hashed = len(data), len(alike)

    def longest(position: int, length: int) -> tuple[int, int] | None:
        """The best copy of more than `length` bytes, from the last 128 places with the same hash."""
        if position >= hashed or (bucket := alike[position])[0] == position:
            return None
        first = bucket[max(bisect_left(bucket, position) - 128, 0)] if len(bucket) > 128 else 0
        if position > _WINDOW:
            # Terraform drops the older half of its buffer a little early, unless the data ends first.
            kept = (min(position + _LOOKAHEAD, size - 1) // _WINDOW - 1) * _WINDOW
            first = max(first, position - _WINDOW, kept)
        ahead = data[position : position + 258]
        head, most, source = ahead[0], len(ahead), position
        while length < 128 and length < most:
            # The four bytes that would end a longer copy are mostly rarer than those that begin it.
            shift = length - 3
            if len(places := alike[position + shift]) > 128:
                places, shift = bucket, 0
            index, wanted = bisect_left(places, source + shift), ahead[: length + 1]
            while index and (start := places[index := index - 1] - shift) >= first:
                if data[start] == head and data[start : start + length + 1] == wanted:
                    break
            else:
                break
            source = start
            length += 1
            while length < most and data[source + length] == ahead[length]:
                length += 1
        if source == position or (length == 4 and position - source > 4096):
            return None
        return length, position - source

    parts: list[_Part] = []
    position = tokens = 0
    later = None
    while position < size:
        copy = later or longest(position, 3)
        later = longest(position + 1, copy[0]) if copy and copy[0] < 16 else None
        if copy and not later:
            parts += _length_parts(copy[0])
            parts += _distance_parts(copy[1])
            position += copy[0]
        else:
            parts.append(data[position])
            position += 1
        tokens += 1
        if tokens == _BLOCK_TOKENS or position == size:
            yield parts, position
            parts, tokens = [], 0


@cache
def _length_parts(length: int) -> tuple[_Part, _Part]:
    code = bisect_right(_LENGTH_BASES, length) - 1
    return _END + 1 + code, _bits(length - _LENGTH_BASES[code], _LENGTH_BITS[code])


@cache
def _distance_parts(distance: int) -> tuple[_Part, _Part]:
    code = bisect_right(_DISTANCE_BASES, distance) - 1
    return _DISTANCES + code, _bits(distance - _DISTANCE_BASES[code], _DISTANCE_BITS[code])


def _block(parts: list[_Part], data: bytes, offset: int) -> str:
    """The shortest of the three forms."""
    parts = [*parts, _END]
    counts = _counts(parts)
    copies = {symbol: count for symbol, count in counts.items() if symbol >= _DISTANCES}
    symbols = _code_lengths({symbol: count for symbol, count in counts.items() if symbol < _DISTANCES}, 15)
    distances = _code_lengths(copies or {_DISTANCES: 1}, 15)
    header = "001" + _header(symbols, distances)
    dynamic = header + _encoded(parts, _codes(symbols) | _codes(distances))
    lengths, fixed_lengths = symbols | distances, _FIXED_SYMBOLS | _FIXED_DISTANCES
    growth = sum(count * (fixed_lengths[symbol] - lengths[symbol]) for symbol, count in counts.items())
    # Where there is no copy, the sizes still count one distance.
    fixed_size = 3 + len(dynamic) - len(header) + growth + 5 * (not copies)
    dynamic_size = len(dynamic) + (not copies)
    if len(data) < 65536 and (len(data) + 5) * 8 < min(fixed_size, dynamic_size):
        return _stored(data, offset)
    if dynamic_size < fixed_size:
        return dynamic
    return "010" + _encoded(parts, _codes(_FIXED_SYMBOLS) | _codes(_FIXED_DISTANCES))


def _counts(parts: list[_Part]) -> Counter[int]:
    return Counter([part for part in parts if type(part) is int])


def _stored(data: bytes, offset: int, last: bool = False) -> str:
    head = _bits(last, 3) + "0" * (-(offset + 3) % 8) + _bits(len(data), 16) + _bits(len(data) ^ 0xFFFF, 16)
    return head + _bits(int.from_bytes(data, "little"), 8 * len(data))


def _encoded(parts: list[Any], codes: Mapping[int, str]) -> str:
    return "".join(map(codes.get, parts, parts))


def _header(symbols: Mapping[int, int], distances: Mapping[int, int]) -> str:
    lengths = [symbols.get(n, 0) for n in range(max(symbols) + 1)]
    lengths += [distances.get(n, 0) for n in range(_DISTANCES, max(distances) + 1)]
    runs = [part for length, run in groupby(lengths) for part in _run(length, len(list(run)))]
    table = _code_lengths(_counts(runs), 7)
    count = max(4, *(_HEADER_ORDER.index(symbol) + 1 for symbol in table))
    sizes = _bits(max(symbols) - _END, 5) + _bits(max(distances) - _DISTANCES, 5) + _bits(count - 4, 4)
    order = "".join(_bits(table.get(n, 0), 3) for n in _HEADER_ORDER[:count])
    return sizes + order + _encoded(runs, _codes(table))


def _run(length: int, count: int) -> Iterator[_Part]:
    if length:
        yield length
        count -= 1
    for symbol, least, most, bits in [(16, 3, 6, 2)] if length else [(18, 11, 138, 7), (17, 3, 10, 3)]:
        while count >= least:
            yield from (symbol, _bits(min(count, most) - least, bits))
            count -= min(count, most)
    yield from [length] * count


def _code_lengths(counts: Mapping[int, int], limit: int) -> dict[int, int]:
    """By package-merge. Of equal weights, a package goes before a symbol."""
    if len(counts) <= 2:
        return dict.fromkeys(counts, 1)
    weights, symbols = zip(*sorted(zip(counts.values(), counts, strict=True)), strict=True)
    rows = [list(weights)]
    for _ in range(min(limit, len(counts) - 1) - 1):
        rows.append(sorted([*map(add, rows[-1][::2], rows[-1][1::2]), *weights]))
    taken, levels = 2 * len(counts) - 2, []  # for each row, how many symbols are among what is taken of it
    for row in reversed(rows):
        if not taken:
            break
        heaviest = row[taken - 1]
        lighter, as_light = bisect_left(weights, heaviest), bisect_right(weights, heaviest)
        levels.append(max(lighter, as_light - (bisect_right(row, heaviest) - taken)))
        taken = 2 * (taken - levels[-1])
    levels.reverse()
    return {symbol: len(levels) - bisect_right(levels, rank) for rank, symbol in enumerate(symbols)}


def _codes(lengths: Mapping[int, int]) -> dict[int, str]:
    codes, code, previous = {}, 0, 0
    for length, symbol in sorted((length, symbol) for symbol, length in lengths.items()):
        code <<= length - previous
        codes[symbol] = f"{code:0{length}b}"
        code, previous = code + 1, length
    return codes
