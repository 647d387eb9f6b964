"""What `fmt` prints about a file."""

from __future__ import annotations

import subprocess
import tempfile
from pathlib import Path

from trueup.operations.fmt import FormattedFile


def file_text(file: FormattedFile, *, name: bool, diff: bool, content: bool) -> str:
    """The parts that are asked for. The name and the diff appear only if the file differs."""
    text = ""
    if name and file.differs:
        text += f"{file.name}\n"
    if diff and file.differs:
        text += _difference(*file)
    if content:
        text += file.new.decode().removesuffix("\n") + "\n"
    return text


def _difference(name: str, old: bytes, new: bytes) -> str:
    """Terraform runs the system's diff too. difflib would choose other hunks."""
    with tempfile.NamedTemporaryFile() as before:
        Path(before.name).write_bytes(old)
        arguments = ["diff", f"--label=old/{name}", f"--label=new/{name}", "-u", before.name, "-"]
        return subprocess.run(arguments, input=new, stdout=subprocess.PIPE).stdout.decode()
