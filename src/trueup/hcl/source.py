"""From bytes to text, so that a file reads the same however an editor saved it."""

from __future__ import annotations

import codecs
import os

from trueup.diagnostics import Error, Range, Source

MAX_BYTES = 64 * 1024 * 1024


def read_source(path: str | os.PathLike[str]) -> Source:
    name = os.fspath(path)
    try:
        with open(name, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Error("Failed to read file", f"{name} cannot be read: {error.strerror}.") from None
    return decode(name, data)


def decode(name: str, data: bytes) -> Source:
    if len(data) > MAX_BYTES:
        raise Error("File too large", f"{name} is over the limit of {MAX_BYTES >> 20} MiB. Split it up.")
    if encoding := _wide_encoding(data):
        raise Error(
            "Invalid character encoding",
            f"{name} is saved as {encoding}, which Windows PowerShell writes by default. Save it as UTF-8.",
        )
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    if data.count(b"\r") > data.count(b"\n"):  # a comment on the first line would hide the whole file
        raise Error("Invalid line endings", f"The lines of {name} end in a bare CR. Save it with LF or CRLF.")
    try:
        return Source(name, data.decode())
    except UnicodeDecodeError as error:
        offset = len(data[: error.start].decode())
        raise Error(
            "Invalid character encoding",
            f"{name} is not valid UTF-8. It may be saved as Windows-1252 or Latin-1. Save it as UTF-8.",
            Range(Source(name, data.decode(errors="replace")), offset, offset + 1),
        ) from None


def _wide_encoding(data: bytes) -> str | None:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "UTF-32"
    # With no byte-order mark, every other byte of ASCII text is zero.
    unmarked = {data[0:4:2], data[1:4:2]}
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or (
        b"\0\0" in unmarked and len(unmarked) == 2
    ):
        return "UTF-16"
    return None
