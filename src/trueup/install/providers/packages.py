"""A provider's package on disk: where it sits, and its checksums."""

from __future__ import annotations

import base64
import hashlib
import os
import shutil
import sys
from contextlib import suppress

from trueup.config.addresses import ProviderSource

_MACHINES = {"x86_64": "amd64", "aarch64": "arm64", "i686": "386", "armv7l": "arm"}
PLATFORM = f"{sys.platform.rstrip('0123456789')}_{_MACHINES.get(os.uname().machine, os.uname().machine)}"


def package_directory(root: str, source: ProviderSource, version: str, platform: str = PLATFORM) -> str:
    """The layout that `.terraform/providers`, the plugin cache and unpacked mirrors share."""
    return os.path.join(root, str(source), version, platform)


def find_binary(directory: str, source: ProviderSource) -> str | None:
    stem = f"terraform-provider-{source.name}"
    for name in sorted(os.listdir(directory)) if os.path.isdir(directory) else ():
        path = os.path.abspath(os.path.join(directory, name))
        if (name == stem or name.startswith((f"{stem}_", f"{stem}."))) and os.path.isfile(path):
            return path
    return None


def file_digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_hash(directory: str, cache_dir: str) -> str:
    """The `h1:` hash of an unpacked package. A provider can be a gigabyte, so the answer is remembered."""
    root = os.path.realpath(directory)
    paths = sorted(os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names)
    stamps = [(os.path.relpath(path, root), *_stamp(os.stat(path))) for path in paths]
    memo = os.path.join(cache_dir, "hashes-v1", hashlib.sha256(ascii(stamps).encode()).hexdigest())
    with suppress(OSError, ValueError), open(memo, encoding="ascii") as file:
        if (result := file.read()).endswith("="):  # otherwise another run is still writing it
            return result
    listing = "".join(f"{file_digest(path)}  {os.path.relpath(path, root)}\n" for path in paths)
    result = "h1:" + base64.b64encode(hashlib.sha256(os.fsencode(listing)).digest()).decode()
    with suppress(OSError):
        os.makedirs(os.path.dirname(memo), exist_ok=True)
        with open(memo, "w", encoding="ascii") as file:
            file.write(result)
    return result


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def remove(path: str) -> None:
    """Removes a folder, or only the link if it is one."""
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)
