"""Finds and parses a module's files, and lays its override files over the others."""

from __future__ import annotations

import os
from collections.abc import Mapping

from trueup.config.arguments import TERRAFORM_ONLY, Problems, has_labels, unexpected
from trueup.config.modules.overrides import override
from trueup.diagnostics import Error, Range, Source
from trueup.hcl.body import content
from trueup.hcl.parser import parse_file
from trueup.hcl.source import read_source
from trueup.hcl.syntax import Block, Body

_LABELS = {
    "terraform": 0,
    "provider": 1,
    "variable": 1,
    "locals": 0,
    "output": 1,
    "module": 1,
    "resource": 2,
    "data": 2,
    "ephemeral": 2,
    "moved": 0,
    "removed": 0,
    "import": 0,
    "check": 1,
}


def parse(source: Source) -> Body:
    if not source.name.endswith(".json"):
        return parse_file(source)
    from trueup.hcl.json import parse_json_file

    return parse_json_file(source)


def warn_of_carriage_returns(report: Problems, source: Source) -> None:
    """For a file that was parsed without error."""
    if "\r\n" not in source.text or source.name.endswith(".json"):
        return
    from trueup.hcl.tokens import tokenize

    if any(token.kind == "text" and token.text.endswith("\r\n") for token in tokenize(source.text)):
        detail = (
            f"{source.name} was saved with CRLF line endings, so each line of a heredoc in it ends in a "
            "carriage return, as in Terraform. Saving it with LF removes them, which changes the value."
        )
        report.warn("A heredoc holds carriage returns", detail, None)


def is_override(path: str) -> bool:
    stem = os.path.basename(path).removesuffix(".json").removesuffix(".tf")
    return f"_{stem}".endswith("_override")


class Files:
    """Reads from disk, or only from the texts that a saved plan carries."""

    def __init__(self, report: Problems, base: str, saved: Mapping[str, str] | None = None) -> None:
        self.texts: dict[str, str] = {}
        self.is_whole = True  # whether every file could be parsed
        self._report = report
        self._base = base  # where relative paths start
        self._saved = saved
        self._folders: dict[str, list[Block]] = {}

    def blocks(self, directory: str, caller: Range | None = None) -> list[Block]:
        if directory not in self._folders:
            blocks: list[Block] = []
            overrides: list[Block] = []
            for name in self._names(directory, caller):
                path = os.path.normpath(os.path.join(directory, name))
                try:
                    (overrides if is_override(name) else blocks).extend(self._read(path))
                except Error as error:
                    self._report.diagnostics += error.diagnostics
                    self.is_whole = False
            self._folders[directory] = override(self._report, blocks, overrides) if overrides else blocks
        return self._folders[directory]

    def _names(self, directory: str, caller: Range | None) -> list[str]:
        if self._saved is not None:
            names = [name for folder, name in map(os.path.split, self._saved) if (folder or ".") == directory]
        else:
            try:
                entries = os.scandir(os.path.join(self._base, directory))
                names = [entry.name for entry in entries if not entry.is_dir()]
            except (OSError, ValueError) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                raise Error(
                    "Unreadable module directory", f"Cannot read {directory}: {cause}.", caller
                ) from None
        endings = (".tf", ".tf.json", ".tofu", ".tofu.json")
        return sorted(name for name in names if name.endswith(endings) and not name.startswith("."))

    def _read(self, path: str) -> list[Block]:
        source = read_source(path, self._base) if self._saved is None else Source(path, self._saved[path])
        if path.endswith((".tofu", ".tofu.json")):
            self._report.refuse(
                ".tofu files", f"{TERRAFORM_ONLY} Rename the file to .tf.", Range(source, 0, 0)
            )
            return []
        self.texts[path] = source.text
        return self._blocks_in(source)

    def _blocks_in(self, source: Source) -> list[Block]:
        attributes, blocks = content(parse(source), _LABELS)
        warn_of_carriage_returns(self._report, source)
        for attribute in attributes.values():
            unexpected(self._report, "", attribute, _LABELS)
        known = []
        for block in blocks:
            if block.type not in _LABELS:
                unexpected(self._report, "", block, _LABELS)
            elif has_labels(self._report, block, _LABELS[block.type]):
                known.append(block)
        return known
