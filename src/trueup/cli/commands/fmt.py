"""The fmt command."""

from __future__ import annotations

import click

from trueup.cli.flags import command, switch
from trueup.cli.terminal import read_input, report, say_exactly
from trueup.operations.fmt import format_files, format_input
from trueup.render.fmt import file_text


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
    is_piped = targets[:1] == ("-",)
    if is_piped:
        files, errors = format_input(read_input())
    else:
        files, errors = format_files(targets or ["."], recursive=recursive, write=write and not check)
    shows_names = listing and not is_piped
    shows_content = not (check or diff) and (is_piped or not (listing or write))
    if not check or (shows_names and not errors):
        say_exactly(
            "".join(file_text(file, name=shows_names, diff=diff, content=shows_content) for file in files)
        )
    report(errors)
    if errors:
        return 2
    return 3 if check and any(file.differs for file in files) else 0
