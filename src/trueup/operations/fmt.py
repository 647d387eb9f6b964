"""Puts configuration files into the canonical style."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from trueup.config.formatting import formatted
from trueup.diagnostics import Diagnostic, Error
from trueup.operations.user_files import rewrite

SUFFIXES = (".tf", ".tfvars", ".tftest.hcl", ".tfmock.hcl", ".tfquery.hcl")
_FAILED = "Failed to format a file"


class FormattedFile(NamedTuple):
    name: str
    old: bytes
    new: bytes

    @property
    def differs(self) -> bool:
        return self.old != self.new


class Formatting(NamedTuple):
    files: list[FormattedFile]
    errors: list[Diagnostic]


def format_input(content: bytes) -> Formatting:
    try:
        return Formatting([FormattedFile("<stdin>", content, formatted("<stdin>", content))], [])
    except Error as error:
        return Formatting([], error.diagnostics)


def format_files(targets: Sequence[str], *, recursive: bool, write: bool) -> Formatting:
    """A file that fails does not stop the others. A target that is no such file stops them all."""
    try:
        names = [name for target in targets for name in _files(target, recursive)]
    except Error as error:
        return Formatting([], error.diagnostics)
    result = Formatting([], [])
    for name in names:
        try:
            old = Path(name).read_bytes()
            file = FormattedFile(name, old, formatted(name, old))
            result.files.append(file)
            if write and file.differs:
                rewrite(Path(name), file.new)
        except Error as error:
            result.errors.extend(error.diagnostics)
        except OSError as error:
            result.errors.append(Diagnostic(_FAILED, f"{name}: {error.strerror}."))
    return result


def _files(target: str, recursive: bool) -> Iterator[str]:
    path = os.path.relpath(target or ".")
    if os.path.isdir(path):
        for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                if recursive:
                    yield from _files(entry.path, recursive)
            elif entry.name.endswith(SUFFIXES):
                yield os.path.normpath(entry.path)
    elif not os.path.exists(path):
        raise Error(_FAILED, f"There is no file or directory at {path}.")
    elif path.endswith(SUFFIXES):
        yield path
    else:
        raise Error(_FAILED, f"{path} does not end in any of {', '.join(SUFFIXES)}.")
