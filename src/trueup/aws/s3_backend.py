"""State in S3, with the same keys, locks and digest as Terraform's."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from trueup.aws.s3_bucket import Bucket
from trueup.aws.s3_settings import validate
from trueup.diagnostics import Error
from trueup.state.locks import Locked, read_info
from trueup.state.model import DEFAULT_WORKSPACE
from trueup.state.store import Store


class _Lock(NamedTuple):
    take: Callable[[bytes], bool]
    holder: Callable[[], bytes | str | None]
    drop: Callable[[], None]


def _file_lock(bucket: Bucket, key: str) -> _Lock:
    name = f"{key}.tflock"
    return _Lock(
        lambda info: bucket.put(name, info, only_new=True),
        lambda: bucket.get(name),
        lambda: bucket.delete(name),
    )


def _table_lock(bucket: Bucket, key: str) -> _Lock:
    return _Lock(
        lambda info: bucket.put_item(key, "Info", info.decode(), only_new=True),
        lambda: bucket.get_item(key, "Info"),
        lambda: bucket.delete_item(key),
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

    def _keys(self) -> list[str]:
        # A policy made for Terraform may allow listing with the state's own key as the prefix, and no other.
        keys = [key for key in self._bucket.keys(self._key) if key.startswith(self._prefix)]
        numbers = (key.removeprefix(self._prefix).partition("-")[0] for key in keys)
        self._number = max((int(number) for number in numbers if number.isdecimal()), default=0)
        return keys

    def lines(self) -> list[bytes]:
        return [line for key in self._keys() if (line := self._bucket.get(key))]

    def add(self, line: bytes) -> None:
        if self._number is None:
            self._keys()
        self._number = (self._number or 0) + 1
        # The random part keeps two runs that do not lock from overwriting each other's lines.
        try:
            self._bucket.put(f"{self._prefix}{self._number:08}-{os.urandom(4).hex()}", line)
        except Error as error:
            raise Error(
                "Failed to write the journal",
                f"{error.diagnostics[0].detail}\nUnlike Terraform, trueup notes each change beside the state "
                "before making it. That needs s3:GetObject, s3:PutObject and s3:DeleteObject on "
                f"arn:aws:s3:::{self._bucket.name}/{self._prefix}*",
            ) from None

    def clear(self) -> None:
        self._bucket.delete_many(self._keys())


class S3Backend(Store):
    def __init__(self, bucket: Bucket, key: str, use_lockfile: bool) -> None:
        super().__init__(bucket.url(key), BucketLog(bucket, key))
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
            expected = self._bucket.get_item(self._digest_key, "Digest") if self._bucket.table else None
            if not expected or expected == _digest(data):
                return data or None
        raise Error(
            "The state does not match its digest",
            f"{self.name} has the MD5 digest {_digest(data)}, but the table {self._bucket.table} expects "
            f"{expected}. It was changed or deleted by something that does not use the table.\n"
            f"If the state is right as it is, delete its item {self._bucket.name}/{self._digest_key}.",
        )

    def _save(self, data: bytes) -> None:
        # A wrong digest locks every tool out, and a missing one none. So a crash must leave it missing.
        if self._bucket.table:
            self._bucket.delete_item(self._digest_key)
        self._bucket.put(self._key, data)
        if self._bucket.table:
            with suppress(Error):
                self._bucket.put_item(self._digest_key, "Digest", _digest(data))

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
                if (holder := lock.holder()) is not None:
                    held.append(_id(holder))
                    if held[-1] == id:
                        lock.drop()
            except Error as error:
                failure = error
        if failure:
            raise Error(
                "Error releasing the state lock",
                f"{failure.diagnostics[0].detail}\nThen run: trueup force-unlock {id}",
            )
        return held

    def _release(self) -> None:
        others, self._id = set(self._drop(self._locks, self._id)) - {self._id}, ""
        if others:
            raise Error(
                "The state lock was taken over",
                f"Someone forced the lock on {self.name} open during this run, and it now has the id "
                f"{min(others)}. Both runs may have written the state: check it with a plan.",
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
        self.journal.clear()


class S3Workspaces:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        validate(settings)
        self._bucket = Bucket(settings)
        self._key: str = settings["key"]
        prefix = settings.get("workspace_key_prefix", "env:")
        self._prefix = f"{prefix}/" if prefix else ""
        self._use_lockfile = bool(settings.get("use_lockfile"))

    def names(self) -> list[str]:
        parts = (key.removeprefix(self._prefix).partition("/") for key in self._bucket.keys(self._prefix))
        found = {name for name, _, rest in parts if name and rest == self._key}
        return [DEFAULT_WORKSPACE, *sorted(found - {DEFAULT_WORKSPACE})]

    def open(self, name: str) -> S3Backend:
        key = self._key if name == DEFAULT_WORKSPACE else f"{self._prefix}{name}/{self._key}"
        return S3Backend(self._bucket, key, self._use_lockfile)

    def delete(self, name: str) -> None:
        self.open(name).delete()
