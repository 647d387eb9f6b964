"""Objects beside the state, which can be deleted all at once, and also by a role that may not delete.

An object `-deleted` lists those that count as gone. It is written first and removed last, so it stays only
while some of them do. Listings start after them, and so do not grow.
"""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from trueup.aws.auth.errors import Denied
from trueup.backends.fallback import Forbidden
from trueup.backends.s3.bucket import Bucket
from trueup.concurrency import map_counted
from trueup.diagnostics import Diagnostic, Error, warning

_MARKER = "-deleted"  # it sorts before every other name, as they start with a digit or a letter
_VERSION = 1


class Deleted(NamedTuple):
    through: str = ""  # every name up to this one
    others: tuple[str, ...] = ()

    def covers(self, name: str) -> bool:
        return name <= self.through or name in self.others

    @property
    def last(self) -> str:
        return max((self.through, *self.others))

    def adding(self, names: Sequence[str], kept: Sequence[str]) -> Deleted:
        gone, first_kept = {*self.others, *names}, min(kept, default=None)
        leading = {name for name in gone if first_kept is None or name < first_kept}
        return Deleted(max((self.through, *leading)), tuple(sorted(gone - leading)))

    def to_json(self) -> bytes:
        return json.dumps({"version": _VERSION, **self._asdict()}).encode()


@contextmanager
def _forbidden_if_denied() -> Iterator[None]:
    try:
        yield
    except Denied as denial:
        raise Forbidden.of(denial.diagnostics) from None


class BucketFolder:
    def __init__(self, bucket: Bucket, key: str, kind: str, warnings: list[Diagnostic]) -> None:
        self._bucket, self._key, self._kind = bucket, key, kind
        self._prefix = f"{key}.{kind}/"
        self._warnings = warnings
        self._is_listable = self._is_readable = False
        self.name = bucket.url(self._prefix[:-1])
        self.deleted = Deleted()  # as of the last listing

    def names(self) -> list[str]:
        with _forbidden_if_denied():
            names, self.deleted = self._list(stop_at=_MARKER), Deleted()
            if _MARKER in names:
                self.deleted = self._read_marker()
                names = self._list(after=self.deleted.through)
        self._is_listable = True
        return [name for name in names if name != _MARKER and not self.deleted.covers(name)]

    def _list(self, after: str = "", stop_at: str | None = None) -> list[str]:
        def is_last(key: str) -> bool:
            if key.startswith(self._prefix):
                return key.removeprefix(self._prefix) == stop_at
            return key > self._prefix

        # A policy made for Terraform may allow listing with the state's own key as the prefix, and no other.
        keys = self._bucket.keys(self._key, self._prefix + after, is_last)
        return [key.removeprefix(self._prefix) for key in keys if key.startswith(self._prefix)]

    def _read_marker(self) -> Deleted:
        data = self._bucket.get(self._prefix + _MARKER)
        if data is None:
            return Deleted()
        with suppress(RecursionError, ValueError):
            match json.loads(data):
                case {"version": 1, "through": str(through), "others": list(others)}:
                    return Deleted(through, tuple(map(str, others)))
        raise Error(
            f"The {self._kind} is damaged",
            f"{self.name}/{_MARKER} cannot be read, and may be from a newer trueup. Use that version, or "
            f"restore the object. Failing that, give up the {self._kind} with:\n  {self._command}",
        )

    def get(self, name: str) -> bytes | None:
        with _forbidden_if_denied():
            return self._bucket.get(self._prefix + name)

    def read(self, name: str) -> bytes:
        return self.get(name) or b""

    def write(self, name: str, data: bytes) -> None:
        """Raises unless a later run could also find it and read it."""
        if not self._is_listable:
            self.names()
        if name != _MARKER and self.deleted.covers(name):
            raise Error("Failed to write", f"{self.name}/{_MARKER} lists {name} as deleted.")
        self._bucket.put(self._prefix + name, data)
        if not self._is_readable:
            self.get(name)
            self._is_readable = True

    def try_writing(self) -> None:
        self.names()
        self.write(_MARKER, self.deleted.to_json())
        if not self.deleted.last:
            with suppress(Error):
                self._remove([_MARKER])

    def delete(self, names: Sequence[str]) -> None:
        """Raises only if a later run would still find some of them."""
        if not names:
            return
        try:
            present = set(self.names())
            names = sorted(present.intersection(names))
            if not names:
                return
            deleted = self.deleted.adding(names, sorted(present.difference(names)))
            self._bucket.put(self._prefix + _MARKER, deleted.to_json())
        except Error:
            self._remove(names)
            return
        has_remains, self.deleted = bool(self.deleted.last), deleted
        try:
            self._remove(names)
            if has_remains:
                self.remove_remains()
            else:
                self._remove([_MARKER])
                self.deleted = Deleted()
        except Error as error:
            self._warnings.append(self.left_behind(error, "Later runs pass over them."))

    def remove_remains(self) -> None:
        """Of what an earlier run counted as deleted. It does no harm if they stay."""
        if self.deleted.last:
            with suppress(Error):
                self._remove([self.deleted.last])  # they may be many, so list them only if they can go
                self._remove([name for name in self._list() if name != _MARKER and self.deleted.covers(name)])
                self._remove([_MARKER])
                self.deleted = Deleted()

    def _remove(self, names: Sequence[str]) -> None:
        """One by one, as stores differ in the checksums that they want on DeleteObjects."""
        keys = [self._prefix + name for name in names]
        if keys:
            self._bucket.delete(keys[0])  # if this one is refused, the rest need not be asked for
            map_counted(f"Deleting old {self._kind} entries", self._bucket.delete, keys[1:])

    @property
    def _command(self) -> str:
        return f"aws s3 rm --recursive {shlex.quote(self.name + '/')}"

    def left_behind(self, cause: Error, consequence: str) -> Diagnostic:
        return warning(
            f"Old {self._kind} entries stay in the bucket",
            f"{consequence}\n{cause.diagnostics[0].detail}\n"
            f"While no run is unfinished, the whole {self._kind} can be removed with:\n  {self._command}",
        )
