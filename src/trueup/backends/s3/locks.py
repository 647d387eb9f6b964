"""Terraform's two locks on a state in S3: an object beside it, and an item in a DynamoDB table."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import suppress

from trueup.aws.auth.errors import Denied
from trueup.backends.s3.bucket import Bucket
from trueup.diagnostics import Error
from trueup.state.locks import Locked, read_info

_TRIES = 3


def lock_id(info: bytes | str | None) -> str:
    return read_info(info).get("ID") or "unknown"


class Lock(ABC):
    def __init__(self, bucket: Bucket, key: str) -> None:
        self._bucket, self._key = bucket, key

    @abstractmethod
    def _create(self, info: bytes) -> bool:
        """False if there is a lock already."""

    @abstractmethod
    def holder(self) -> bytes | str | None: ...

    @abstractmethod
    def drop(self, id: str) -> str | None:
        """Only if it has this id, even when repeated. Gives the id that it had."""

    def take(self, info: bytes) -> None:
        """Raises `Locked` if another run has it."""
        for _ in range(_TRIES):
            try:
                if self._create(info):
                    return
            except Denied:
                raise
            except Error:
                with suppress(Error):
                    if lock_id(self.holder()) == lock_id(info):  # only the reply was lost
                        return
                raise
            holder = self.holder()
            if lock_id(holder) == lock_id(info):  # a repeated request finds what its first try made
                return
            if holder is not None:  # or else it was released just now
                break
        raise Locked(holder, f"If that run is dead, use:\n  trueup force-unlock {lock_id(holder)}")


class FileLock(Lock):
    @property
    def _name(self) -> str:
        return f"{self._key}.tflock"

    def _create(self, info: bytes) -> bool:
        return self._bucket.put(self._name, info, only_new=True)

    def holder(self) -> bytes | None:
        try:
            return self._bucket.get(self._name)
        except Denied:  # what S3 says of a missing key to a role that may not list
            return None

    def drop(self, id: str) -> str | None:
        content = self._bucket.fetch(self._name, listed_under=self._key)
        if content is None:
            return None
        if lock_id(content.data) == id:
            self._bucket.replace(self._name, content, None)
        return lock_id(content.data)


class TableLock(Lock):
    def _create(self, info: bytes) -> bool:
        return self._bucket.put_item(self._key, {"Info": info.decode()}, unless_it_has="LockID")

    def holder(self) -> str | None:
        return self._bucket.get_item(self._key, "Info")

    def drop(self, id: str) -> str | None:
        info = self.holder()
        if info is None:
            return None
        if lock_id(info) == id:
            try:
                self._bucket.delete_item(self._key, info)
            except Error:
                if self.holder() == info:  # or else only the reply was lost
                    raise
        return lock_id(info)
