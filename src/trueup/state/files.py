"""Files that hold secrets and must survive a crash whole."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

Content: TypeAlias = bytes | Iterator[bytes]


def overwrite(descriptor: int, data: Content, offset: int = 0) -> None:
    """Makes `data` the end of the file from `offset` on, durably."""
    for piece in [data] if isinstance(data, bytes) else data:
        view = memoryview(piece)
        while view:
            written = os.pwrite(descriptor, view, offset)
            view, offset = view[written:], offset + written
    os.ftruncate(descriptor, offset)
    os.fsync(descriptor)


def sync_directory(path: Path) -> None:
    with suppress(OSError):  # some file systems cannot
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def scratch_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")


def write_scratch(path: Path, data: Content) -> tuple[int, Path]:
    """A new private file beside `path`, still open."""
    scratch = scratch_path(path)
    descriptor = os.open(scratch, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        overwrite(descriptor, data)
    except BaseException:
        os.close(descriptor)
        scratch.unlink()
        raise
    return descriptor, scratch


def write_private(path: Path, data: Content) -> None:
    """Replaces a file in one step, with mode 0600."""
    path = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():  # such as /dev/null, which must not be replaced
        path.write_bytes(data if isinstance(data, bytes) else b"".join(data))
        return
    descriptor, scratch = write_scratch(path, data)
    try:
        scratch.replace(path)
    finally:
        os.close(descriptor)
        scratch.unlink(missing_ok=True)
    sync_directory(path.parent)
