"""From bytes to text, so that a file reads the same however an editor saved it."""

from __future__ import annotations

import os

from trueup.diagnostics import Error, Range, Source

MAX_BYTES = 64 * 1024 * 1024


def read_source(path: str | os.PathLike[str], base: str = "") -> Source:
    """A relative path starts at `base`, which is no part of the source's name."""
    name = os.fspath(path)
    return decode(name, read_bytes(name, base))


def read_bytes(name: str, base: str = "") -> bytes:
    try:
        with open(os.path.join(base, name), "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Error("Failed to read file", f"{name} cannot be read: {error.strerror}.") from None
    _check_size(name, data)
    return data


def _check_size(name: str, data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise Error("File too large", f"{name} is over the limit of {MAX_BYTES >> 20} MiB. Split it up.")


def decode(name: str, data: bytes) -> Source:
    _check_size(name, data)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        offset = len(error.object[: error.start].decode())
        raise Error(
            "Invalid character encoding",
            f"{name} is not valid UTF-8. Save it as UTF-8.",
            Range(Source(name, error.object.decode(errors="replace")), offset, offset + 1),
        ) from None
    if text.count("\r") > text.count("\n"):  # a comment on the first line would hide the whole file
        raise Error("Invalid line endings", f"The lines of {name} end in a bare CR. Save it with LF or CRLF.")
    # Only a heredoc can tell the two endings apart, and the parser is quickest on LF.
    return Source(name, text if "<<" in text else text.replace("\r\n", "\n"))
