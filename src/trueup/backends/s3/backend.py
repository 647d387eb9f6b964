"""State in S3, with the same keys, locks and digest as Terraform's."""

from __future__ import annotations

import hashlib
import json
import shlex
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from trueup.aws.auth.errors import Denied
from trueup.backends.base import Store, Workspaces, add_to
from trueup.backends.fallback import FallbackFolder, FallbackLog
from trueup.backends.local import side_path
from trueup.backends.s3.bucket import Bucket
from trueup.backends.s3.folder import BucketFolder
from trueup.backends.s3.journal import BucketLog
from trueup.backends.s3.locks import FileLock, Lock, TableLock, lock_id
from trueup.backends.s3.settings import validate
from trueup.diagnostics import Diagnostic, Error
from trueup.environment import Environment
from trueup.state.locks import Locked, changed_meanwhile, maybe_left, not_released, taken_over
from trueup.state.model import DEFAULT_WORKSPACE

_DEFAULT_PREFIX = "env:"
_DIGEST_PAUSES = (0, 0.5, 1.5, 3, 5)  # seconds; Terraform too waits ten for a writer to store its digest


def _digest(data: bytes | None) -> str:
    return hashlib.md5(data or b"", usedforsecurity=False).hexdigest()


class S3Backend(Store):
    def __init__(self, bucket: Bucket, key: str, use_lockfile: bool) -> None:
        environment = bucket.environment
        side = side_path(environment, environment.sandbox + bucket.url(key))
        warnings: list[Diagnostic] = []
        in_bucket = BucketLog(BucketFolder(bucket, key, "journal", warnings))
        self._log = FallbackLog(in_bucket, side, warnings, self._report_fallback)
        self._history = FallbackFolder(BucketFolder(bucket, key, "history", warnings), side, warnings)
        super().__init__(bucket.url(key), self._log, self._history, environment.directory)
        self._bucket = bucket
        self._key = key
        self._digest_key = f"{key}-md5"
        self._locks: list[Lock] = [FileLock(bucket, key)] if use_lockfile else []
        self._locks += [TableLock(bucket, key)] if bucket.table else []
        self._id = ""

    def _report_fallback(self, place: str) -> None:
        if self.on_fallback:
            self.on_fallback(place)

    def _download(self) -> bytes | None:
        content = self._bucket.fetch(self._key, listed_under=self._key)
        return content.data if content else None

    def load(self) -> bytes | None:
        for pause in _DIGEST_PAUSES:
            time.sleep(pause)
            data = self._download()
            expected = self._expected_digest()
            if not expected or expected == _digest(data):
                return data
        table, item = self._bucket.table, json.dumps(self._bucket.item_key(self._digest_key))
        raise Error(
            "The state does not match its digest",
            f"{self.name} has the MD5 digest {_digest(data)}, but the table {table} expects "
            f"{expected}. It was changed or deleted by something that does not use the table.\n"
            "If the state is right as it is, run:\n"
            f"  {shlex.join(['aws', 'dynamodb', 'delete-item', '--table-name', table, '--key', item])}",
        )

    def _save(self, data: bytes) -> None:
        # Some stores ignore the condition on a write, so the object is compared here too.
        old = self._bucket.fetch(self._key, listed_under=self._key)
        self._require_unchanged(old.data if old else None)
        # A wrong digest locks every tool out, and a missing one none. So a crash must leave it missing.
        if self._bucket.table:
            self._drop_digest()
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

    def _drop_digest(self) -> None:
        try:
            self._bucket.delete_item(self._digest_key)
        except Error:  # Terraform's apply never deletes it, so a policy may allow only to overwrite it
            self._bucket.put_item(self._digest_key, {})

    def _put_digest(self, digest: str) -> None:
        bucket, key = self._bucket, self._digest_key
        is_stored = bucket.put_item(key, {"Digest": digest}, unless_it_has="Digest")
        if not is_stored and bucket.get_item(key, "Digest") != digest:
            self._drop_digest()  # another run wrote too, and either digest may be the stale one

    def _require_lock(self) -> None:
        holders = [lock.holder() for lock in self._locks] if self._id else []
        if any(holder is not None and lock_id(holder) != self._id for holder in holders):
            raise taken_over(self.name)
        if None in holders:  # it was forced open, which does harm only if another run has come and gone
            self._require_unchanged(self._download())

    def _acquire(self, info: bytes) -> None:
        if self._id:  # the last release failed, and a long run must not stay shut out by its own lock
            self._drop(self._locks, self._id)
        self._id = lock_id(info)
        for count, lock in enumerate(self._locks):
            try:
                lock.take(info)
            except (Denied, Locked) as refusal:
                self._give_back(self._locks[:count], refusal)
                raise
            except BaseException as failure:
                if isinstance(failure, Error):
                    first, *others = failure.diagnostics
                    detail = f"{first.detail}\n{maybe_left(self._id)}"
                    failure.diagnostics = [first._replace(detail=detail), *others]
                self._give_back(self._locks[: count + 1], failure)
                raise

    def _give_back(self, locks: Sequence[Lock], cause: BaseException) -> None:
        """After `cause` kept this run from taking all the locks."""
        try:
            self._drop(locks, self._id)
            self._id = ""
        except Error as error:
            add_to(cause, error.diagnostics)

    def _drop(self, locks: Sequence[Lock], id: str) -> list[str]:
        """Removes the locks that have this id, and gives the ids of all that were held."""
        held, failure = [], None
        for lock in reversed(locks):
            try:
                if holder := lock.drop(id):
                    held.append(holder)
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
            status = f"is locked with the id {held[0]}, not {id}" if held else "is not locked"
            raise Error("Failed to unlock the state", f"{self.name} {status}.")

    def delete(self) -> None:
        if self._bucket.table:
            self._drop_digest()
        self._bucket.delete(self._key)
        self._log.lines()  # it clears only what it has read
        self._log.clear()
        with suppress(Error):  # a policy made for Terraform may not cover the history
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
        names = {name for name, _, rest in parts if name and rest == self._key}
        return [DEFAULT_WORKSPACE, *sorted(names - {DEFAULT_WORKSPACE})]

    def has(self, name: str) -> bool:
        if name == DEFAULT_WORKSPACE:  # a policy may allow no listing of workspaces
            return True
        try:  # the list of all also holds every journal entry that could not be deleted
            return self._bucket.lists(self._key_of(name), self._key_of(name))
        except Denied:
            return super().has(name)

    def _key_of(self, name: str) -> str:
        return self._key if name == DEFAULT_WORKSPACE else f"{self._prefix}{name}/{self._key}"

    def open(self, name: str) -> S3Backend:
        return S3Backend(self._bucket, self._key_of(name), self._use_lockfile)

    def delete(self, name: str) -> None:
        self.open(name).delete()
