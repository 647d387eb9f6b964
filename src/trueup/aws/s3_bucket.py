"""The calls that the S3 backend makes, on its bucket and its DynamoDB table."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from trueup.aws.credentials import Account, calling
from trueup.aws.errors import EXPIRED, error_code
from trueup.aws.s3_settings import account_settings, request_options
from trueup.diagnostics import Error
from trueup.state.limits import check_size

T = TypeVar("T")

_TAKEN = ("PreconditionFailed", "ConditionalRequestConflict", "ConditionalCheckFailedException")


class Bucket:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.name: str = settings["bucket"]
        self.table: str = settings.get("dynamodb_table", "")
        self._account = Account(account_settings(settings))
        self._reading, self._writing = request_options(settings)
        self._checked = False

    def url(self, key: str) -> str:
        return f"s3://{self.name}/{key}"

    def _call(
        self, service: str, action: str, call: Callable[[Any], T], expected: Sequence[str] = ()
    ) -> T | None:
        """None where AWS refuses with one of the expected codes."""
        from botocore.exceptions import ClientError

        def attempt() -> T | None:
            if not self._checked:
                self._account.check()
                self._checked = True
            try:
                return call(self._account.client(service))
            except ClientError as refusal:
                if error_code(refusal) in expected:
                    return None
                raise

        with calling(action):
            try:
                return attempt()
            except ClientError as refusal:
                if error_code(refusal) not in EXPIRED:
                    raise
            # A long run can outlive its keys, and newer ones may be in the shared files by now.
            self._account.forget()
            self._checked = False
            return attempt()

    def get(self, key: str) -> bytes | None:
        def call(s3: Any) -> bytes:
            reply = s3.get_object(Bucket=self.name, Key=key, **self._reading)
            check_size(reply.get("ContentLength", 0), self.url(key))
            return bytes(reply["Body"].read())

        return self._call("s3", f"read {self.url(key)}", call, ["NoSuchKey"])

    def put(self, key: str, data: bytes, only_new: bool = False) -> bool:
        request = {"Bucket": self.name, "Key": key, "Body": data, **self._writing}
        request |= {"IfNoneMatch": "*"} if only_new else {}
        expected = _TAKEN if only_new else ()
        return bool(self._call("s3", f"write {self.url(key)}", lambda s3: s3.put_object(**request), expected))

    def delete(self, key: str) -> None:
        self._call("s3", f"delete {self.url(key)}", lambda s3: s3.delete_object(Bucket=self.name, Key=key))

    def delete_many(self, keys: Sequence[str]) -> None:
        def call(s3: Any) -> None:
            for start in range(0, len(keys), 1000):
                batch = {"Objects": [{"Key": key} for key in keys[start : start + 1000]], "Quiet": True}
                for failure in s3.delete_objects(Bucket=self.name, Delete=batch).get("Errors", ()):
                    raise Error(
                        "AWS request failed",
                        f"Could not delete {self.url(failure['Key'])}: {failure['Code']}.",
                    )

        if keys:
            self._call("s3", f"delete {self.url(keys[0])}", call)

    def keys(self, prefix: str) -> list[str]:
        def call(s3: Any) -> list[str]:
            pages = s3.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=prefix)
            return sorted(item["Key"] for page in pages for item in page.get("Contents", ()))

        return self._call("s3", f"list {self.url(prefix)}", call) or []

    def _item(self, key: str) -> dict[str, Any]:
        return {"LockID": {"S": f"{self.name}/{key}"}}

    def get_item(self, key: str, field: str) -> str | None:
        request = {"TableName": self.table, "Key": self._item(key), "ConsistentRead": True}
        reply = self._call("dynamodb", f"read the table {self.table}", lambda db: db.get_item(**request))
        return str(reply["Item"].get(field, {}).get("S", "")) if reply and "Item" in reply else None

    def put_item(self, key: str, field: str, text: str, only_new: bool = False) -> bool:
        request = {"TableName": self.table, "Item": self._item(key) | {field: {"S": text}}}
        request |= {"ConditionExpression": "attribute_not_exists(LockID)"} if only_new else {}
        action = f"write to the table {self.table}"
        return bool(self._call("dynamodb", action, lambda db: db.put_item(**request), _TAKEN))

    def delete_item(self, key: str) -> None:
        request = {"TableName": self.table, "Key": self._item(key)}
        self._call("dynamodb", f"delete from the table {self.table}", lambda db: db.delete_item(**request))
