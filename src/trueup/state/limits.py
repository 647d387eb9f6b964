"""How large and how deeply nested a state may be, and how long a backend may take."""

from __future__ import annotations

import re

from trueup.diagnostics import Error
from trueup.environment import Environment

MAX_BYTES = 1 << 30
MAX_DEPTH = 500

_ONE_KIND = bytes.maketrans(b"{}", b"[]")
_OTHER_BYTES = bytes(set(range(256)) - set(b'[]{}"'))
# It never ends inside an escape. After a copy of a whole large state, malloc would keep that much for good.
_PIECE = re.compile(rb".{1,65536}\\*+.?", re.DOTALL)


def check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise Error(
            "The state is too large", f"{name} is over the limit of 1 GiB. Split it into several states."
        )


def call_seconds(environment: Environment) -> int:
    """For one whole call to a backend, with its retries."""
    if not re.fullmatch(r"([1-9][0-9]{0,5})?", environment.backend_timeout):
        raise Error(
            "Invalid environment variable", "TRUEUP_BACKEND_TIMEOUT must be a whole number of seconds."
        )
    return int(environment.backend_timeout or 300)


def too_deep(json: bytes) -> bool:
    """Works on the text, which is many times quicker than a walk over what it holds."""
    pieces = (piece[0] for piece in _PIECE.finditer(json))
    unescaped = (re.sub(rb"\\.", b"", piece) if b"\\" in piece else piece for piece in pieces)
    marks = b"".join(piece.translate(_ONE_KIND, _OTHER_BYTES) for piece in unescaped)
    brackets = re.sub(rb'"[^"]*"', b"", marks.replace(b'""', b""))
    if b"[" * (MAX_DEPTH + 1) in brackets:
        return True
    for _ in range(MAX_DEPTH):
        if b"[]" not in brackets:
            return False
        brackets = brackets.replace(b"[]", b"")  # the innermost level
    return b"[]" in brackets
