"""Unpacks zip and tar archives, which can write nothing outside their folder."""

from __future__ import annotations

import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

from trueup.diagnostics import Error

FORMATS = ("zip", "tar", "tar.gz", "tgz", "tar.bz2", "tbz2", "tar.xz", "txz")
MAX_BYTES = 8 << 30
MAX_ENTRIES = 200_000

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)
# An encrypted zip, an unknown compression, a link to nothing, a name that clashes or cannot be used.
_UNUSABLE = (RuntimeError, KeyError, ValueError, OSError)


class _Entry(NamedTuple):
    name: str
    content: IO[bytes] | None = None  # None for a folder or a link
    size: int = 0
    executable: bool = False
    link: str | None = None


def is_inside(path: str, folder: str) -> bool:
    root = os.path.realpath(folder)
    return os.path.commonpath([os.path.realpath(path), root]) == root


def unpack(archive: str, format: str, folder: str, label: str) -> None:
    """Creates the folder. After an error it may hold part of the archive, so use a scratch one."""
    os.makedirs(folder)
    links = []
    total = 0
    try:
        for count, entry in enumerate(_zip(archive) if format == "zip" else _tar(archive)):
            total += entry.size
            if total > MAX_BYTES or count >= MAX_ENTRIES:
                limits = f"{MAX_BYTES >> 30} GiB or {MAX_ENTRIES:,} files"
                raise Error("Archive too large", f"{label} unpacks to more than {limits}.")
            path = os.path.join(folder, entry.name)
            if ".." in entry.name.replace("\\", "/").split("/") or not is_inside(path, folder):
                raise _escapes(label, entry.name)
            if entry.link is None and entry.content is None:
                os.makedirs(path, exist_ok=True)
                continue
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if entry.link is not None:
                links.append((path, entry.link))
            elif entry.content:
                _write(path, entry.content, entry.executable)
        # Links come last, so that nothing is written through one; and one can change where another leads.
        for path, target in links:
            os.symlink(target, path)
        for path, target in links:
            if os.path.isabs(target) or not is_inside(path, folder):
                raise _escapes(label, os.path.relpath(path, folder))
    except (*_DAMAGE, *_UNUSABLE) as error:
        raise Error("Cannot unpack archive", f"{label} cannot be unpacked as {format}: {error}") from None


def _escapes(label: str, name: str) -> Error:
    return Error(
        "Unsafe archive", f"{label} holds {name!r}, which leads outside its folder. It was not installed."
    )


def _write(path: str, content: IO[bytes], executable: bool) -> None:
    with open(
        os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o777 if executable else 0o666), "wb"
    ) as file:
        while piece := content.read(1 << 20):
            file.write(piece)


def _zip(archive: str) -> Iterator[_Entry]:
    with zipfile.ZipFile(archive) as file:
        for info in file.infolist():
            mode = info.external_attr >> 16
            if info.is_dir():
                yield _Entry(info.filename)
                continue
            with file.open(info) as content:
                if stat.S_ISLNK(mode):
                    yield _Entry(info.filename, link=os.fsdecode(content.read(4096)))
                else:
                    yield _Entry(info.filename, content, info.file_size, bool(mode & 0o111))


def _tar(archive: str) -> Iterator[_Entry]:
    with tarfile.open(archive) as file:
        for info in file:
            if info.isdir() or info.issym():
                yield _Entry(info.name, link=info.linkname if info.issym() else None)
            elif info.isfile() or info.islnk():  # a hard link becomes a copy of another member
                size = file.getmember(info.linkname).size if info.islnk() else info.size
                yield _Entry(info.name, file.extractfile(info), size, bool(info.mode & 0o111))
            else:
                raise ValueError(f"{info.name!r} is a device or a pipe")
