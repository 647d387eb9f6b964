"""The journal's lines, as objects beside the state."""

from __future__ import annotations

import os

from trueup.backends.s3.folder import BucketFolder
from trueup.concurrency import map_counted
from trueup.diagnostics import Diagnostic, Error
from trueup.state.journal import RETIRED


class BucketLog:
    """An object for each line, since S3 cannot append. No key ends as a workspace's would."""

    def __init__(self, folder: BucketFolder) -> None:
        self._folder = folder
        self.name = f"{folder.name}/"
        self.try_writing = folder.try_writing
        self._number: int | None = None
        self._seen: set[str] = set()  # any other name is an entry of a run that this one knows nothing of

    def _names(self) -> list[str]:
        names = self._folder.names()
        numbers = [name.partition("-")[0] for name in (*names, self._folder.deleted.last)]
        self._number = max([self._number or 0, *(int(number) for number in numbers if number.isdecimal())])
        return names

    def lines(self) -> list[bytes]:
        names = self._names()
        lines = map_counted("Reading the journal", self._folder.get, names)
        self._seen = set(names)
        remains = [RETIRED] if self._folder.deleted.last else []
        return remains + [line.rstrip(b"\n") for line in lines if line is not None]

    def add(self, line: bytes) -> None:
        if self._number is None:
            self._names()
        self._number = (self._number or 0) + 1
        # The random part keeps two runs that do not lock from overwriting each other's lines.
        name = f"{self._number:08}-{os.urandom(4).hex()}"
        self._seen.add(name)
        self._folder.write(name, line)

    def clear(self) -> None:
        if self._seen:
            self._folder.delete(sorted(self._seen))
        else:
            self._folder.remove_remains()
        self._seen.clear()

    def left_behind(self, cause: Error) -> Diagnostic:
        consequence = "A run on another machine will check them again, as if this one had been interrupted."
        return self._folder.left_behind(cause, consequence)
