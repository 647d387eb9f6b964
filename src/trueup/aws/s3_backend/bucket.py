"""The calls that the S3 backend makes, on its bucket and its DynamoDB table."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from trueup.aws.auth.account import Account, calling
from trueup.aws.auth.errors import EXPIRED, error_code
from trueup.aws.s3_backend.settings import account_settings, request_options
from trueup.concurrency import Overdue, waiting_for, within
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.state.limits import call_seconds, check_size

T = TypeVar("T")

_TAKEN = ("PreconditionFailed", "ConditionalRequestConflict", "ConditionalCheckFailedException")
# What S3 says when a condition fails, and what other stores say when they lack conditions.
_UNMET = ("PreconditionFailed", "NoSuchKey", "NotImplemented", "InvalidArgument", "InvalidRequest")


class Content(NamedTuple):
    data: bytes
    etag: str


class Bucket:
    def __init__(self, settings: Mapping[str, Any], environment: Environment) -> None:
        self.environment = environment
        self.name: str = settings["bucket"]
        self.table: str = settings.get("dynamodb_table", "")
        self._account = Account(account_settings(settings, environment), environment)
        self._reading, self._writing = request_options(settings, environment)
        self._seconds = call_seconds(environment)
        self._checked = False

    def url(self, key: str) -> str:
        return f"s3://{self.name}/{key}"

    def _call(
        self, service: str, action: str, call: Callable[[Any], T], expected: Sequence[str] = ()
    ) -> T | None:
        """None where AWS refuses with one of the expected codes."""
        try:
            with waiting_for(f"AWS, to {action}"):
                return within(self._seconds, lambda: self._send(service, action, call, expected))
        except Overdue:
            cause = f"there was no whole answer within TRUEUP_BACKEND_TIMEOUT, {self._seconds} s"
            raise Error("AWS request failed", f"Could not {action}: {cause}.") from None

    def _send(self, service: str, action: str, call: Callable[[Any], T], expected: Sequence[str]) -> T | None:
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
        content = self.fetch(key)
        return content.data if content else None

    def fetch(self, key: str) -> Content | None:
        def call(s3: Any) -> Content:
            reply = s3.get_object(Bucket=self.name, Key=key, **self._reading)
            check_size(reply.get("ContentLength", 0), self.url(key))
            return Content(reply["Body"].read(), reply["ETag"])

        return self._call("s3", f"read {self.url(key)}", call, ["NoSuchKey"])

    def put(self, key: str, data: bytes, only_new: bool = False) -> bool:
        return self._change(key, data, _TAKEN, IfNoneMatch="*") if only_new else self._change(key, data)

    def delete(self, key: str) -> None:
        self._change(key, None)

    def replace(self, key: str, old: Content | None, new: bytes | None) -> bool:
        """Writes, or with None deletes, unless the object is no longer `old`, which was fetched just now."""
        condition = {"IfMatch": old.etag} if old else {"IfNoneMatch": "*"}
        try:
            if self._change(key, new, _UNMET, **condition):
                return True
        except Error:
            with suppress(Error):
                if self.get(key) == new:  # only the reply was lost
                    return True
            raise
        found = self.get(key)
        if found == (old.data if old else None):  # the condition holds, so this store cannot judge it
            return self._change(key, new)
        return found == new  # a repeated request is refused when its first try landed

    def _change(self, key: str, data: bytes | None, expected: Sequence[str] = (), **condition: str) -> bool:
        request, url = {"Bucket": self.name, "Key": key, **condition}, self.url(key)
        if data is None:
            return bool(self._call("s3", f"delete {url}", lambda s3: s3.delete_object(**request), expected))
        request |= self._writing
        return bool(
            self._call("s3", f"write {url}", lambda s3: s3.put_object(**request, Body=data), expected)
        )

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

    def delete_item(self, key: str, info: str = "") -> None:
        """With `info`, only if the item is still the lock that holds it."""
        request = {"TableName": self.table, "Key": self._item(key)}
        if info:
            request |= {"ConditionExpression": "Info = :i", "ExpressionAttributeValues": {":i": {"S": info}}}
        action = f"delete from the table {self.table}"
        self._call("dynamodb", action, lambda db: db.delete_item(**request), _TAKEN)
