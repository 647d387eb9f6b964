"""The `source` of a module call, in the spelling that Terraform records in its manifest."""

from __future__ import annotations

import posixpath
import re
from typing import Literal, NamedTuple

from trueup.config.addresses import PUBLIC_REGISTRIES
from trueup.diagnostics import Error, Range
from trueup.patterns import lazy_pattern

_PART = r"[0-9A-Za-z](?:[\w-]*[0-9A-Za-z])?"
_REGISTRY = lazy_pattern(rf"(?:([\w-]+(?:\.[\w-]+)+(?::[0-9]+)?)/)?({_PART}/{_PART}/[0-9a-z]+)")
_SCP = lazy_pattern(r"(\w[\w.-]*)@(\w[\w.-]*):/?(.*)")
_FORGES = ("github.com", "bitbucket.org")


class ModuleSource(NamedTuple):
    kind: Literal["local", "registry", "remote"]
    address: str  # a path; NAMESPACE/NAME/SYSTEM; or a URL, with `git::` or the like where it has one
    subdirectory: str = ""
    host: str = ""  # of a registry, and empty where the configuration names none

    def __str__(self) -> str:
        address, mark, query = self.address.partition("?")
        host = f"{self.host or PUBLIC_REGISTRIES[0]}/" if self.kind == "registry" else ""
        return f"{host}{address}{'//' if self.subdirectory else ''}{self.subdirectory}{mark}{query}"

    @property
    def identity(self) -> ModuleSource:
        """Equal for both public registries' names of one module."""
        return self._replace(host="") if self.host in PUBLIC_REGISTRIES else self


def parse_module_source(text: str, range: Range | None = None) -> ModuleSource:
    if text.startswith(("./", "../", ".\\", "..\\")):
        path = posixpath.normpath(text.replace("\\", "/"))
        path = {".": "./", "..": "../"}.get(path, path)
        return ModuleSource("local", path if path.startswith(("./", "../")) else f"./{path}")
    address, subdirectory = _split(text)
    if subdirectory.split("/")[0] in ("..", "") and subdirectory:
        raise Error("Invalid module source address", "The folder after // leads outside the package.", range)
    match = _REGISTRY.fullmatch(address)
    if match and match[1] not in _FORGES:
        return ModuleSource("registry", match[2], subdirectory, (match[1] or "").lower())
    getter, _, address = address.partition("::") if re.match(r"\w+::", address) else ("", "", address)
    location, mark, query = address.partition("?")
    parts = location.split("/")
    if parts[0] in _FORGES and len(parts) >= 3:
        getter, location = "git", f"https://{'/'.join(parts[:3]).removesuffix('.git')}.git"
        subdirectory = "/".join(filter(None, [*parts[3:], subdirectory]))
    elif (scp := _SCP.fullmatch(location)) and (getter == "git" or scp[1] == "git"):
        getter, location = "git", f"ssh://{scp[1]}@{scp[2]}/{scp[3]}"
    elif location.startswith("/"):
        location = f"file://{location}"
    elif parts[0].endswith(".amazonaws.com"):
        getter, location = "s3", f"https://{location}"
    if not re.match(r"[a-z][a-z0-9+]*://", location):
        detail = 'A source is a path that starts with "./" or "../", a registry address, or a URL.'
        raise Error("Invalid module source address", detail, range)
    return ModuleSource("remote", f"{getter}{'::' if getter else ''}{location}{mark}{query}", subdirectory)


def _split(text: str) -> tuple[str, str]:
    """The package, and the folder in it that follows a double slash."""
    address, mark, query = text.partition("?")
    start = address.find("://") + 3 if "://" in address else 0
    package, _, folder = address[start:].partition("//")
    folder = posixpath.normpath(folder)
    return address[:start] + package + mark + query, "" if folder == "." else folder
