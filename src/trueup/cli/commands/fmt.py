"""The fmt command."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from trueup.cli import process
from trueup.cli.flags import command, switch
from trueup.cli.terminal import report, say_exactly
from trueup.config.formatting import formatted
from trueup.diagnostics import Diagnostic, Error

SUFFIXES = (".tf", ".tfvars", ".tftest.hcl", ".tfmock.hcl", ".tfquery.hcl")
STDIN = "<stdin>"


@command()
@switch("-list", "listing", default=True, help="Do not list the files that differ.")
@switch("-write", default=True, help="Do not change the files.")
@switch("-diff", help="Show what differs.")
@switch("-check", help="Change nothing, and exit 3 if a file differs.")
@switch("-recursive", help="Take in the subdirectories too.")
@click.argument("targets", nargs=-1, metavar="[FILE|DIR...|-]")
def fmt(
    targets: tuple[str, ...], listing: bool, write: bool, diff: bool, check: bool, recursive: bool
) -> int:
    """Rewrite configuration files in the canonical style. "-" reads standard input."""
    piped = targets[:1] == ("-",)
    shown, errors, differs = "", list[Diagnostic](), False
    try:
        names = [STDIN] if piped else [name for t in targets or ["."] for name in _files(t, recursive)]
    except Error as error:
        names, errors = [], list(error.diagnostics)
    for name in names:
        try:
            old = sys.stdin.buffer.read() if piped else Path(name).read_bytes()
            new = formatted(name, old)
            if new != old:
                differs = True
                shown += f"{name}\n" if listing and not piped else ""
                shown += _difference(name, old, new) if diff else ""
                if write and not (check or piped):
                    Path(name).write_bytes(new)
            if not (check or diff) and (piped or not (listing or write)):
                shown += new.decode().removesuffix("\n") + "\n"
        except Error as error:
            errors += error.diagnostics
        except OSError as error:
            errors += Error("Failed to format a file", f"{error.filename}: {error.strerror}.").diagnostics
    if not (check and (errors or piped or not listing)):
        say_exactly(shown)
    report(errors)
    return 2 if errors else 3 if check and differs else 0


def _files(target: str, recursive: bool) -> Iterator[str]:
    path = os.path.relpath(target or ".", process.environment().directory)
    if os.path.isdir(path):
        for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _files(entry.path, recursive) if recursive else ()
            elif entry.name.endswith(SUFFIXES):
                yield os.path.normpath(entry.path)
    elif not os.path.exists(path):
        raise Error("Failed to format a file", f"There is no file or directory at {path}.")
    elif path.endswith(SUFFIXES):
        yield path
    else:
        raise Error("Failed to format a file", f"{path} does not end in any of {', '.join(SUFFIXES)}.")


def _difference(name: str, old: bytes, new: bytes) -> str:
    """Terraform runs the system's diff too. difflib would choose other hunks."""
    with tempfile.NamedTemporaryFile() as before:
        Path(before.name).write_bytes(old)
        arguments = ["diff", f"--label=old/{name}", f"--label=new/{name}", "-u", before.name, "-"]
        return subprocess.run(arguments, input=new, stdout=subprocess.PIPE).stdout.decode()
