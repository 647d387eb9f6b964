"""The history's files, as objects beside the state."""

from __future__ import annotations

from collections.abc import Sequence

from trueup.aws.s3_backend.bucket import Bucket


class BucketFolder:
    def __init__(self, bucket: Bucket, key: str) -> None:
        self._bucket, self._key = bucket, key
        self._prefix = f"{key}.history/"
        self.name = bucket.url(self._prefix[:-1])

    def names(self) -> list[str]:
        keys = self._bucket.keys(self._key)  # the one prefix that the journal needs leave to list
        return [key.removeprefix(self._prefix) for key in keys if key.startswith(self._prefix)]

    def read(self, name: str) -> bytes:
        return self._bucket.get(self._prefix + name) or b""

    def write(self, name: str, data: bytes) -> None:
        self._bucket.put(self._prefix + name, data)

    def delete(self, names: Sequence[str]) -> None:
        self._bucket.delete_many([self._prefix + name for name in names])
