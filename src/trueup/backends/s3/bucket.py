"""The calls that the S3 backend makes, on its bucket and its DynamoDB table."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from trueup.activity import waiting_for
from trueup.aws.auth.account import Account, calling
from trueup.aws.auth.errors import EXPIRED, Denied, error_code
from trueup.backends.s3.settings import account_settings, request_options
from trueup.concurrency import Overdue, within
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.state.limits import call_seconds, check_size

T = TypeVar("T")

_TAKEN = ("PreconditionFailed", "ConditionalRequestConflict", "ConditionalCheckFailedException")
# What S3 says when a condition fails, and what other stores say when they lack conditions.
_UNMET = ("PreconditionFailed", "NoSuchKey", "NotImplemented", "InvalidArgument", "InvalidRequest")
_PATIENCE = 0.25  # seconds before a call is named; the end of an apply makes a dozen in a row
_DOWNLOAD_TRIES = 3  # botocore repeats a request only until the reply's headers have come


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
            with waiting_for(f"AWS, to {action}", patience=_PATIENCE, service=service):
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

    def fetch(self, key: str, listed_under: str = "") -> Content | None:
        """S3 may deny a missing key to a role that may list only some prefixes, such as `listed_under`."""
        try:
            return self._call("s3", f"read {self.url(key)}", partial(self._download, key), ["NoSuchKey"])
        except Denied:
            with suppress(Error):
                if listed_under and not self.lists(listed_under, key):
                    return None
            raise

    def _download(self, key: str, s3: Any, tries: int = _DOWNLOAD_TRIES) -> Content:
        from botocore.exceptions import BotoCoreError

        reply = s3.get_object(Bucket=self.name, Key=key, **self._reading)
        check_size(reply.get("ContentLength", 0), self.url(key))
        try:
            return Content(reply["Body"].read(), reply["ETag"])
        except BotoCoreError:
            if tries == 1:
                raise
        return self._download(key, s3, tries - 1)

    def put(self, key: str, data: bytes, only_new: bool = False) -> bool:
        return self._change(key, data, _TAKEN, IfNoneMatch="*") if only_new else self._change(key, data)

    def delete(self, key: str) -> None:
        self._change(key, None)

    def replace(self, key: str, old: Content | None, new: bytes | None) -> bool:
        """Writes, or with None deletes, unless the object is no longer `old`, which was fetched just now."""
        condition = {"IfMatch": old.etag} if old else {"IfNoneMatch": "*"}

        def look() -> bytes | None:
            try:
                content = self.fetch(key, listed_under=key)
            except Denied:
                if new is None:  # it could be read just now, so this is how S3 says that it is gone
                    return None
                raise
            return content.data if content else None

        def change(expected: Sequence[str] = (), **condition: str) -> bool:
            try:
                return self._change(key, new, expected, **condition)
            except Error:
                with suppress(Error):
                    if look() == new:  # only the reply was lost
                        return True
                raise

        if change((*_UNMET, *_TAKEN), **condition):
            return True
        stored = look()
        if stored == (old.data if old else None):  # the condition holds, so this store cannot judge it
            return change()
        return stored == new  # a repeated request is refused when its first try landed

    def _change(self, key: str, data: bytes | None, expected: Sequence[str] = (), **condition: str) -> bool:
        request, url = {"Bucket": self.name, "Key": key, **condition}, self.url(key)
        if data is None:
            return bool(self._call("s3", f"delete {url}", lambda s3: s3.delete_object(**request), expected))
        request |= self._writing
        return bool(
            self._call("s3", f"write {url}", lambda s3: s3.put_object(**request, Body=data), expected)
        )

    def keys(self, prefix: str, after: str = "", is_last: Callable[[str], bool] | None = None) -> list[str]:
        """It asks for no page beyond one with a key that `is_last`."""
        request = {"Bucket": self.name, "Prefix": prefix, "MaxKeys": 1000}
        request |= {"StartAfter": after} if after else {}

        def call(s3: Any) -> list[str]:
            keys: list[str] = []
            for page in s3.get_paginator("list_objects_v2").paginate(**request):
                listed = [item["Key"] for item in page.get("Contents", ())]
                keys += listed
                if is_last and any(map(is_last, listed)):
                    break
            return sorted(keys)

        return self._call("s3", f"list {self.url(prefix)}", call) or []

    def lists(self, prefix: str, key: str) -> bool:
        return key in self.keys(prefix, is_last=lambda listed: listed >= key)

    def item_key(self, key: str) -> dict[str, Any]:
        return {"LockID": {"S": f"{self.name}/{key}"}}

    def get_item(self, key: str, field: str) -> str | None:
        request = {"TableName": self.table, "Key": self.item_key(key), "ConsistentRead": True}
        reply = self._call("dynamodb", f"read the table {self.table}", lambda db: db.get_item(**request))
        return str(reply["Item"].get(field, {}).get("S", "")) if reply and "Item" in reply else None

    def put_item(self, key: str, fields: Mapping[str, str], unless_it_has: str = "") -> bool:
        item = self.item_key(key) | {field: {"S": text} for field, text in fields.items()}
        request = {"TableName": self.table, "Item": item}
        request |= {"ConditionExpression": f"attribute_not_exists({unless_it_has})"} if unless_it_has else {}
        action = f"write to the table {self.table}"
        return bool(self._call("dynamodb", action, lambda db: db.put_item(**request), _TAKEN))

    def delete_item(self, key: str, info: str = "") -> None:
        """With `info`, only if the item is still the lock that holds it."""
        request = {"TableName": self.table, "Key": self.item_key(key)}
        if info:
            request |= {"ConditionExpression": "Info = :i", "ExpressionAttributeValues": {":i": {"S": info}}}
        action = f"delete from the table {self.table}"
        self._call("dynamodb", action, lambda db: db.delete_item(**request), _TAKEN)
