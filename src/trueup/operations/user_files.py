"""Editing the user's own files."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from trueup.state.files import overwrite


def rewrite(path: Path, content: bytes) -> None:
    """In place, which keeps the owner and the links. If the new content does not fit, the old is put back."""
    with path.open("r+b") as file:
        old = file.read()
        try:
            overwrite(file.fileno(), content)
        except BaseException:
            with suppress(OSError):
                overwrite(file.fileno(), old)
            raise
