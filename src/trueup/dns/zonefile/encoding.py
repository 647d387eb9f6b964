"""From the bytes of a zone file to its text."""

from __future__ import annotations

import codecs
import io

from trueup.diagnostics import Error, Source


def decode(name: str, data: bytes) -> Source:
    """Bytes of a Windows code page become U+FFFD, which is harmless in a comment and an error elsewhere."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # as PowerShell writes
    text = io.TextIOWrapper(io.BytesIO(data), "utf-16" if is_utf16 else "utf-8-sig", "replace").read()
    if "\0" in text:
        detail = f"{name} has NUL bytes, as UTF-16 has without its byte order mark. Save it as UTF-8."
        raise Error("Invalid character encoding", detail)
    return Source(name, text)
