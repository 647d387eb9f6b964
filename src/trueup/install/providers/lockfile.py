"""`.terraform.lock.hcl`: the version and checksums chosen for each provider."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple

from trueup.config.addresses import ProviderSource
from trueup.config.arguments import Arguments, Problems, constant
from trueup.config.parse_address import parse_provider_source
from trueup.config.versions import is_version
from trueup.diagnostics import Error
from trueup.hcl.parser import parse_file
from trueup.hcl.source import read_source
from trueup.hcl.syntax import Block
from trueup.hcl.writer import quote
from trueup.values.types import STRING

LOCK_FILE = ".terraform.lock.hcl"


class LockedProvider(NamedTuple):
    version: str
    constraints: str = ""
    hashes: frozenset[str] = frozenset()


def read_lock(directory: str = ".") -> dict[ProviderSource, LockedProvider]:
    if not os.path.exists(os.path.join(directory, LOCK_FILE)):
        return {}
    report = Problems()
    locks = {}
    for block in parse_file(read_source(LOCK_FILE, directory)).blocks:
        if block.type == "provider":  # Terraform reserves `module` blocks, and passes over them too
            with report.catching():
                source = parse_provider_source(block.labels[0] if block.labels else "", block.range)
                if source in locks or not source.host:
                    raise Error(
                        "Invalid provider lock", "Each provider appears once, with its host.", block.range
                    )
                locks[source] = _read_entry(report, block)
    if report.diagnostics:
        raise Error.of(report.diagnostics)
    return locks


def locked_names(
    locks: Mapping[ProviderSource, LockedProvider], source: ProviderSource
) -> list[ProviderSource]:
    """The entries for a provider under either public registry's name, the closest first."""
    names = [name for name in locks if name.identity == source.identity]
    return sorted(names, key=lambda name: str(name) != str(source))


def write_lock(locks: Mapping[ProviderSource, LockedProvider], directory: str = ".") -> None:
    path = os.path.join(directory, LOCK_FILE)
    header = '# Kept up to date by "init". Commit it, and do not edit it by hand.\n'
    if os.path.exists(path):  # keep the other tool's heading, so that the file does not flip back and forth
        first = read_source(path).text.partition("\n\n")[0].splitlines()
        header = "".join(f"{line}\n" for line in first if line.startswith("#")) or header
    with open(f"{path}.new", "w", encoding="utf-8") as file:
        file.write("\n".join([header, *(_entry_text(source, locks[source]) for source in sorted(locks))]))
    os.replace(f"{path}.new", path)


def _read_entry(report: Problems, block: Block) -> LockedProvider:
    arguments = Arguments(report, block, ("version", "constraints", "hashes"))
    version = constant(arguments.require("version"), STRING)
    if not is_version(version):
        raise Error("Invalid provider lock", f"{version!r} is not a version number.", block.range)
    hashes = frozenset(constant(item, STRING) for item in arguments.items("hashes"))
    return LockedProvider(version, arguments.text("constraints"), hashes)


def _entry_text(source: ProviderSource, locked: LockedProvider) -> str:
    lines = [f"  version = {quote(locked.version)}"]
    if locked.constraints:
        lines = [f"  version     = {quote(locked.version)}", f"  constraints = {quote(locked.constraints)}"]
    if locked.hashes:
        lines += ["  hashes = [", *(f"    {quote(hash)}," for hash in sorted(locked.hashes)), "  ]"]
    return "\n".join([f"provider {quote(str(source))} {{", *lines, "}\n"])
