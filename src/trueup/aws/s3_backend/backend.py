"""State in S3, with the same keys, locks and digest as Terraform's."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from trueup.aws.auth.errors import Denied
from trueup.aws.s3_backend.bucket import Bucket
from trueup.aws.s3_backend.history import BucketFolder
from trueup.aws.s3_backend.settings import validate
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.logs import Log
from trueup.state.backends.base import Store, Workspaces
from trueup.state.backends.locks import Locked, changed_meanwhile, not_released, read_info, taken_over
from trueup.state.model import DEFAULT_WORKSPACE

_DEFAULT_PREFIX = "env:"

_log = Log("trueup.state")


class _Lock(NamedTuple):
    take: Callable[[bytes], bool]
    holder: Callable[[], bytes | str | None]
    drop: Callable[[str], str | None]  # only if it has this id, even when repeated; gives the id that it had


def _file_lock(bucket: Bucket, key: str) -> _Lock:
    name = f"{key}.tflock"

    def drop(id: str) -> str | None:
        found = bucket.fetch(name)
        if found and _id(found.data) == id:
            bucket.replace(name, found, None)
        return _id(found.data) if found else None

    return _Lock(lambda info: bucket.put(name, info, only_new=True), lambda: bucket.get(name), drop)


def _table_lock(bucket: Bucket, key: str) -> _Lock:
    def drop(id: str) -> str | None:
        if (info := bucket.get_item(key, "Info")) is None:
            return None
        if _id(info) == id:
            bucket.delete_item(key, info)
        return _id(info)

    return _Lock(
        lambda info: bucket.put_item(key, "Info", info.decode(), only_new=True),
        lambda: bucket.get_item(key, "Info"),
        drop,
    )


def _id(info: bytes | str | None) -> str:
    return read_info(info).get("ID") or "unknown"


def _digest(data: bytes | None) -> str:
    return hashlib.md5(data or b"", usedforsecurity=False).hexdigest()


class BucketLog:
    """An object for each line, since S3 cannot append. No key ends as a workspace's would."""

    def __init__(self, bucket: Bucket, key: str) -> None:
        self._bucket = bucket
        self._key = key
        self._prefix = f"{key}.journal/"
        self.name = bucket.url(self._prefix)
        self._number: int | None = None
        self._denial: Denied | None = None
        self._seen: set[str] = set()  # any other key is an entry of a run that this one knows nothing of

    def _keys(self) -> list[str]:
        # A policy made for Terraform may allow listing with the state's own key as the prefix, and no other.
        keys = [key for key in self._bucket.keys(self._key) if key.startswith(self._prefix)]
        numbers = (key.removeprefix(self._prefix).partition("-")[0] for key in keys)
        self._number = max((int(number) for number in numbers if number.isdecimal()), default=0)
        return keys

    def lines(self) -> list[bytes]:
        """A run that may not read the journal sees what Terraform would, and may not add to it either."""
        try:
            found = {key: self._bucket.get(key) for key in self._keys()}
        except Denied as denial:
            if self._seen:  # it has lost the permission, and knows that there are entries
                raise
            _log.warn("The journal may not be read", journal=self.name)
            self._denial = denial
            return []
        self._seen, self._denial = set(found), None
        return [line for line in found.values() if line is not None]

    def add(self, line: bytes) -> None:
        try:
            if self._denial:
                raise self._denial
            if self._number is None:
                self._keys()
            self._number = (self._number or 0) + 1
            # The random part keeps two runs that do not lock from overwriting each other's lines.
            key = f"{self._prefix}{self._number:08}-{os.urandom(4).hex()}"
            self._seen.add(key)
            self._bucket.put(key, line)
        except Error as error:
            raise Error(
                "Failed to write the journal",
                f"{error.diagnostics[0].detail}\nUnlike Terraform, trueup notes each change beside the state "
                "before making it. That needs s3:GetObject, s3:PutObject and s3:DeleteObject on "
                f"arn:aws:s3:::{self._bucket.name}/{self._prefix}*, and s3:ListBucket with the prefix "
                f"{self._key}",
            ) from None

    def clear(self) -> None:
        self._bucket.delete_many(sorted(self._seen))
        self._seen.clear()

    def delete(self) -> None:
        self._bucket.delete_many(self._keys())


class S3Backend(Store):
    def __init__(self, bucket: Bucket, key: str, use_lockfile: bool) -> None:
        self._log, self._history = BucketLog(bucket, key), BucketFolder(bucket, key)
        super().__init__(bucket.url(key), self._log, self._history, bucket.environment.directory)
        self._bucket = bucket
        self._key = key
        self._digest_key = f"{key}-md5"
        self._locks = [_file_lock(bucket, key)] if use_lockfile else []
        self._locks += [_table_lock(bucket, key)] if bucket.table else []
        self._id = ""

    def load(self) -> bytes | None:
        for pause in (0, 0.5, 1.5):  # a writer may be between the object and its digest
            time.sleep(pause)
            data = self._bucket.get(self._key)
            expected = self._expected_digest()
            if not expected or expected == _digest(data):
                return data
        raise Error(
            "The state does not match its digest",
            f"{self.name} has the MD5 digest {_digest(data)}, but the table {self._bucket.table} expects "
            f"{expected}. It was changed or deleted by something that does not use the table.\n"
            f"If the state is right as it is, delete its item {self._bucket.name}/{self._digest_key}.",
        )

    def _save(self, data: bytes) -> None:
        # Some stores ignore the condition on a write, so the object is compared here too.
        old = self._bucket.fetch(self._key)
        self._require_unchanged(old.data if old else None)
        # A wrong digest locks every tool out, and a missing one none. So a crash must leave it missing.
        if self._bucket.table:
            self._bucket.delete_item(self._digest_key)
        if not self._bucket.replace(self._key, old, data):
            raise changed_meanwhile(self.name)
        if self._bucket.table:
            with suppress(Error):
                self._put_digest(_digest(data))

    def _expected_digest(self) -> str | None:
        """As in Terraform, a reader of the state needs no access to the table."""
        try:
            return self._bucket.get_item(self._digest_key, "Digest") if self._bucket.table else None
        except Error:
            return None

    def _put_digest(self, digest: str) -> None:
        bucket, key = self._bucket, self._digest_key
        if (
            not bucket.put_item(key, "Digest", digest, only_new=True)
            and bucket.get_item(key, "Digest") != digest
        ):
            bucket.delete_item(key)  # another run wrote too, and either digest may be the stale one

    def _require_lock(self) -> None:
        holders = [lock.holder() for lock in self._locks] if self._id else []
        if any(holder is not None and _id(holder) != self._id for holder in holders):
            raise taken_over(self.name)
        if None in holders:  # it was forced open, which does harm only if another run has come and gone
            self._require_unchanged(self._bucket.get(self._key))

    def _acquire(self, info: bytes) -> None:
        if self._id:  # the last release failed, and a long run must not stay shut out by its own lock
            self._drop(self._locks, self._id)
        self._id = _id(info)
        tried: list[_Lock] = []
        try:
            for lock in self._locks:
                tried.append(lock)
                # After a lost reply, the repeated request finds the lock that the first one made.
                if not lock.take(info) and (id := _id(holder := lock.holder())) != self._id:
                    tried.pop()
                    raise Locked(holder, f"If that run is dead, use:\n  trueup force-unlock {id}")
        except BaseException:
            with suppress(Error):
                self._drop(tried, self._id)
                self._id = ""
            raise

    def _drop(self, locks: list[_Lock], id: str) -> list[str]:
        """Removes the locks that have this id, and gives the ids of all that were held."""
        held, failure = [], None
        for lock in reversed(locks):
            try:
                if found := lock.drop(id):
                    held.append(found)
            except Error as error:
                failure = error
        if failure:
            raise not_released(failure, id)
        return held

    def _release(self) -> None:
        others, self._id = set(self._drop(self._locks, self._id)) - {self._id}, ""
        if others:
            raise Error(
                "The state lock was taken over",
                f"Someone forced the lock on {self.name} open during this run, and it now has the id "
                f"{min(others)}. When that run has ended, check the result with a plan.",
            )

    def force_unlock(self, id: str) -> None:
        held = self._drop(self._locks, id)
        if id not in held:
            found = f"is locked with the id {held[0]}, not {id}" if held else "is not locked"
            raise Error("Failed to unlock the state", f"{self.name} {found}.")

    def delete(self) -> None:
        if self._bucket.table:
            self._bucket.delete_item(self._digest_key)
        self._bucket.delete(self._key)
        self._log.delete()
        self._history.delete(self._history.names())


class S3Workspaces(Workspaces):
    def __init__(self, settings: Mapping[str, Any], environment: Environment) -> None:
        validate(settings)
        self._bucket = Bucket(settings, environment)
        self._key: str = settings["key"]
        prefix = settings.get("workspace_key_prefix", _DEFAULT_PREFIX)
        self._prefix = f"{prefix}/" if prefix else ""
        self._use_lockfile = bool(settings.get("use_lockfile"))

    def names(self) -> list[str]:
        try:
            keys = self._bucket.keys(self._prefix)
        except Denied:
            if self._prefix != f"{_DEFAULT_PREFIX}/":
                raise
            keys = []  # as in Terraform, for teams that use no workspaces
        parts = (key.removeprefix(self._prefix).partition("/") for key in keys)
        found = {name for name, _, rest in parts if name and rest == self._key}
        return [DEFAULT_WORKSPACE, *sorted(found - {DEFAULT_WORKSPACE})]

    def has(self, name: str) -> bool:
        return name == DEFAULT_WORKSPACE or super().has(name)  # a policy may allow no listing of workspaces

    def open(self, name: str) -> S3Backend:
        key = self._key if name == DEFAULT_WORKSPACE else f"{self._prefix}{name}/{self._key}"
        return S3Backend(self._bucket, key, self._use_lockfile)

    def delete(self, name: str) -> None:
        self.open(name).delete()
