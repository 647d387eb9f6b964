"""What one provider binary has answered before. Losing or failing to write it only costs time."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress

from trueup.diagnostics import Error

VERSION = 1


class Cache:
    def __init__(self, binary: str, cache_dir: str) -> None:
        self._folder = os.path.join(cache_dir, f"providers-{VERSION}", _fingerprint(binary))

    def read(self, name: str) -> bytes | None:
        try:
            with open(os.path.join(self._folder, name), "rb") as file:
                return file.read()
        except OSError:
            return None

    def write(self, name: str, data: bytes) -> None:
        draft = os.path.join(self._folder, f"{name}.{os.urandom(4).hex()}.tmp")
        try:
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            with open(draft, "wb") as file:
                file.write(data)
            os.replace(draft, os.path.join(self._folder, name))
        except OSError:
            with suppress(OSError):
                os.remove(draft)


def _fingerprint(binary: str) -> str:
    """A binary can exceed a gigabyte, so only its start is hashed. Go keeps its build id there."""
    try:
        with open(binary, "rb") as file:
            status = os.fstat(file.fileno())
            digest = hashlib.sha256(b"%d %d " % (status.st_size, status.st_mtime_ns) + file.read(65536))
    except OSError as error:
        raise Error("Cannot read the provider", f"{binary}: {error.strerror}. Run trueup init.") from None
    return f"{os.path.basename(binary)}-{digest.hexdigest()[:24]}"
