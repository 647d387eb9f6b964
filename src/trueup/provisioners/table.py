"""The provisioners, by their type."""

from __future__ import annotations

from collections.abc import Mapping

from trueup.provisioners import file, local_exec, remote_exec
from trueup.provisioners.protocol import Kind

KINDS: Mapping[str, Kind] = {
    "file": Kind(file.SCHEMA, file.run, ("source", "content")),
    "local-exec": Kind(local_exec.SCHEMA, local_exec.run),
    "remote-exec": Kind(remote_exec.SCHEMA, remote_exec.run, ("inline", "script", "scripts")),
}
