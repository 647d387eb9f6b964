"""DEFLATE (RFC 1951) that makes the choices Terraform's compressor makes.

zlib gives other bytes for the same text. A changed `user_data_base64` restarts or replaces an instance,
so `base64gzip` has to agree to the bit.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate, groupby
from typing import NamedTuple

_WINDOW = 32768
_BLOCK_TOKENS = 16384
_END = 256
_LENGTH_BITS = [max(n // 4 - 1, 0) for n in range(28)] + [0]
_DISTANCE_BITS = [max(n // 2 - 1, 0) for n in range(30)]
_LENGTH_BASES = [*accumulate((1 << bits for bits in _LENGTH_BITS[:27]), initial=3), 258]
_DISTANCE_BASES = list(accumulate((1 << bits for bits in _DISTANCE_BITS), initial=1))
_HEADER_ORDER = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15)
_FIXED_SYMBOLS = dict(enumerate([8] * 144 + [9] * 112 + [7] * 24 + [8] * 8))
_FIXED_DISTANCES = dict.fromkeys(range(30), 5)


class _Token(NamedTuple):
    """A literal, or a copy. Bits are held as text, in the order that they are written."""

    size: int
    symbol: int
    extra: str = ""
    distance: int | None = None
    distance_extra: str = ""


def deflate(data: bytes) -> bytes:
    tokens = list(_tokens(data))
    stream, start = "", 0
    for first in range(0, len(tokens), _BLOCK_TOKENS):
        block = tokens[first : first + _BLOCK_TOKENS]
        end = start + sum(token.size for token in block)
        stream += _block(block, data[start:end], len(stream))
        start = end
    stream += _stored(b"", len(stream))
    stream += _stored(b"", len(stream), last=True)
    return int(stream[::-1], 2).to_bytes(len(stream) // 8, "little")


def _bits(number: int, count: int) -> str:
    return f"{number:0{count}b}"[::-1] if count else ""


def _tokens(data: bytes) -> Iterator[_Token]:
    """A short copy gives way to a longer one that starts a byte later."""
    buckets: defaultdict[int, list[int]] = defaultdict(list)
    places = []  # for each position: those with the same hash of four bytes, and how many come before it
    for position in range(len(data) - 3):
        bucket = buckets[(int.from_bytes(data[position : position + 4]) * 0x1E35A7BD >> 15) & 0x1FFFF]
        places.append((bucket, len(bucket)))
        bucket.append(position)

    def longest(position: int) -> tuple[int, int]:
        best = 0, 0
        bucket, count = places[position] if position < len(places) else ([], 0)
        ahead = data[position : position + 258]
        for earlier in reversed(bucket[max(count - 128, 0) : count]):
            if position - earlier > _WINDOW or best[0] >= min(128, len(ahead)):
                break
            length = max(best[0] + 1, 4 if position - earlier <= 4096 else 5)
            if length <= len(ahead) and data.startswith(ahead[:length], earlier):
                while length < len(ahead) and data[earlier + length] == ahead[length]:
                    length += 1
                best = length, position - earlier
        return best

    position = 0
    while position < len(data):
        length, distance = longest(position)
        if not length or (length < 16 and longest(position + 1)[0] > length):
            yield _Token(1, data[position])
            position += 1
            continue
        a, b = bisect_right(_LENGTH_BASES, length) - 1, bisect_right(_DISTANCE_BASES, distance) - 1
        extra = _bits(length - _LENGTH_BASES[a], _LENGTH_BITS[a])
        yield _Token(length, _END + 1 + a, extra, b, _bits(distance - _DISTANCE_BASES[b], _DISTANCE_BITS[b]))
        position += length


def _block(tokens: list[_Token], data: bytes, offset: int) -> str:
    """The shortest of the three forms."""
    tokens = [*tokens, _Token(0, _END)]
    used = Counter(token.distance for token in tokens if token.distance is not None)
    symbols = _code_lengths(Counter(token.symbol for token in tokens), 15)
    distances = _code_lengths(used or {0: 1}, 15)
    fixed = "010" + _encoded(tokens, _FIXED_SYMBOLS, _FIXED_DISTANCES)
    dynamic = "001" + _header(symbols, distances) + _encoded(tokens, symbols, distances)
    # Where there is no copy, the sizes still count one distance.
    fixed_size, dynamic_size = len(fixed) + 5 * (not used), len(dynamic) + (not used)
    if len(data) < 65536 and (len(data) + 5) * 8 < min(fixed_size, dynamic_size):
        return _stored(data, offset)
    return dynamic if dynamic_size < fixed_size else fixed


def _stored(data: bytes, offset: int, last: bool = False) -> str:
    head = _bits(last, 3) + "0" * (-(offset + 3) % 8) + _bits(len(data), 16) + _bits(len(data) ^ 0xFFFF, 16)
    return head + "".join(_bits(byte, 8) for byte in data)


def _encoded(tokens: list[_Token], symbols: Mapping[int, int], distances: Mapping[int, int]) -> str:
    first, second = _codes(symbols), _codes(distances)
    return "".join(
        first[t.symbol] + t.extra + ("" if t.distance is None else second[t.distance] + t.distance_extra)
        for t in tokens
    )


def _header(symbols: Mapping[int, int], distances: Mapping[int, int]) -> str:
    lengths = [table.get(n, 0) for table in (symbols, distances) for n in range(max(table) + 1)]
    runs = [token for length, run in groupby(lengths) for token in _run(length, len(list(run)))]
    table = _code_lengths(Counter(token.symbol for token in runs), 7)
    count = max(4, *(_HEADER_ORDER.index(symbol) + 1 for symbol in table))
    sizes = _bits(max(symbols) - _END, 5) + _bits(max(distances), 5) + _bits(count - 4, 4)
    return (
        sizes + "".join(_bits(table.get(n, 0), 3) for n in _HEADER_ORDER[:count]) + _encoded(runs, table, {})
    )


def _run(length: int, count: int) -> Iterator[_Token]:
    if length:
        yield _Token(0, length)
        count -= 1
    for symbol, least, most, bits in [(16, 3, 6, 2)] if length else [(18, 11, 138, 7), (17, 3, 10, 3)]:
        while count >= least:
            yield _Token(0, symbol, _bits(min(count, most) - least, bits))
            count -= min(count, most)
    yield from [_Token(0, length)] * count


def _code_lengths(counts: Mapping[int, int], limit: int) -> Mapping[int, int]:
    """By package-merge. Of equal weights, a package goes before a symbol."""
    if len(counts) <= 2:
        return dict.fromkeys(counts, 1)
    leaves = sorted((count, [symbol]) for symbol, count in counts.items())
    row = leaves
    for _ in range(min(limit, len(counts) - 1) - 1):
        packages = [(a[0] + b[0], a[1] + b[1]) for a, b in zip(row[::2], row[1::2], strict=False)]
        row = sorted(packages + leaves, key=lambda item: item[0])
    return Counter(symbol for _, symbols in row[: 2 * len(counts) - 2] for symbol in symbols)


def _codes(lengths: Mapping[int, int]) -> dict[int, str]:
    codes, code, previous = {}, 0, 0
    for length, symbol in sorted((length, symbol) for symbol, length in lengths.items()):
        code <<= length - previous
        codes[symbol] = f"{code:0{length}b}"
        code, previous = code + 1, length
    return codes
