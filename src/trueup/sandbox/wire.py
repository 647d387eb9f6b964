"""Requests, replies and errors, in the shapes that AWS's protocols give them."""

import json
import re
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl
from xml.etree import ElementTree

Document = dict[str, Any]

ACCOUNT_ID = "123456789012"
ROUTE53_NAMESPACE = "https://route53.amazonaws.com/doc/2013-04-01/"

# The elements that hold a list, and what each calls its members.
_MEMBERS = {
    "AddTags": "Tag",
    "ChangeBatchSummaries": "ChangeBatchSummary",
    "ChangeGuardrails": "ChangeGuardrail",
    "Changes": "Change",
    "ChildHealthChecks": "ChildHealthCheck",
    "CidrBlocks": "member",
    "CidrCollections": "member",
    "CidrList": "Cidr",
    "CidrLocations": "member",
    "DelegationSets": "DelegationSet",
    "HealthChecks": "HealthCheck",
    "HostedZoneSummaries": "HostedZoneSummary",
    "HostedZones": "HostedZone",
    "KeySigningKeys": "member",
    "Messages": "Message",
    "NameServers": "NameServer",
    "Protections": "ResourceRecordSetProtectionConfig",
    "QueryLoggingConfigs": "QueryLoggingConfig",
    "Regions": "Region",
    "RemoveTagKeys": "Key",
    "ResetElements": "ResettableElementName",
    "ResourceIds": "ResourceId",
    "ResourceRecordSetChanges": "ResourceRecordSetChange",
    "ResourceRecordSetProtections": "ResourceRecordSetProtection",
    "ResourceRecords": "ResourceRecord",
    "ResourceTagSets": "ResourceTagSet",
    "Tags": "Tag",
    "VPCs": "VPC",
}
_STATUS = {
    "AccessDenied": 403,
    "ExpiredToken": 403,
    "FeatureNotEnabled": 403,
    "HealthCheckAlreadyExists": 409,
    "HostedZoneAlreadyExists": 409,
    "InternalError": 500,
    "InternalFailure": 500,
    "InvalidClientTokenId": 403,
    "NoSuchChange": 404,
    "NoSuchCidrCollectionException": 404,
    "NoSuchHealthCheck": 404,
    "NoSuchHostedZone": 404,
    "NoSuchKeySigningKey": 404,
    "NoSuchQueryLoggingConfig": 404,
    "ProtectionAlreadyExists": 409,
    "ServiceUnavailable": 503,
    "SlowDown": 503,
    "VPCAssociationNotFound": 404,
}
_INTEGER = re.compile(r"-?[0-9]{1,20}")
_CREDENTIAL = re.compile(r"Credential=([^/]*)/[^/]*/[^/]*/([^/]*)/")


class AwsError(Exception):
    def __init__(self, code: str, *messages: str) -> None:
        super().__init__(f"{code}: {'; '.join(messages)}")
        self.code = code
        self.messages = messages


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: dict[str, str] = field(repr=False)  # Names are in lower case.
    body: bytes = field(repr=False)
    service: str = ""
    operation: str = ""
    access_key: str = ""
    time: float = field(default_factory=time.monotonic)
    status: int | None = None  # None until answered, and when the reply was dropped.
    error: str | None = None

    def __post_init__(self) -> None:
        if found := _CREDENTIAL.search(self.headers.get("authorization", "")):
            self.access_key, self.service = found.groups()

    @cached_property
    def params(self) -> dict[str, str]:
        """The query string, with the form if the body is one."""
        is_form = self.service != "s3" and "x-www-form" in self.headers.get("content-type", "")
        form = self.body.decode(errors="replace") if is_form else ""
        return dict(parse_qsl(f"{self.query}&{form}", keep_blank_values=True))

    @property
    def is_write(self) -> bool:
        reads = ("Get", "List", "Describe", "Head", "Check", "GET ")
        return self.service != "sts" and not self.operation.startswith(reads)


@dataclass
class Reply:
    status: int
    body: bytes
    headers: list[tuple[str, str]] = field(default_factory=lambda: [("Content-Type", "text/xml")])


class Xml(str):
    """Text that is already XML."""


class _Fields(dict[str, Any]):
    def __missing__(self, key: str) -> Any:
        raise AwsError("InvalidInput", f"Invalid XML ; missing required element '{key}'")


def from_xml(body: bytes) -> Document:
    """Read a request. Asking the result for an element that it lacks is the caller's InvalidInput."""
    try:
        return _fields(ElementTree.fromstring(body)) if body else _Fields()
    except ElementTree.ParseError as error:
        raise AwsError("InvalidInput", f"Could not parse XML: {error}") from None


def _fields(element: ElementTree.Element) -> Document:
    fields = _Fields()
    for child in element:
        tag = child.tag.rpartition("}")[2]
        fields[tag] = [_content(member) for member in child] if tag in _MEMBERS else _content(child)
    return fields


def _content(element: ElementTree.Element) -> Any:
    return _fields(element) if len(element) else element.text or ""


def to_xml(document: Document) -> Xml:
    return Xml("".join(_element(tag, value) for tag, value in document.items() if value is not None))


def _element(tag: str, value: Any) -> str:
    if isinstance(value, Xml):
        inner: str = value
    elif isinstance(value, dict):
        inner = to_xml(value)
    elif isinstance(value, list):
        inner = "".join(_element(_MEMBERS[tag], member) for member in value)
    elif isinstance(value, bool):
        inner = str(value).lower()
    else:
        inner = escape(str(value))
    return f"<{tag}>{inner}</{tag}>"


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def xml_reply(root: str, document: Document, status: int = 200, namespace: str = ROUTE53_NAMESPACE) -> Reply:
    text = f'<?xml version="1.0"?>\n<{root} xmlns="{namespace}">{to_xml(document)}</{root}>'
    return Reply(status, text.encode())


def error_reply(request: Request, error: AwsError) -> Reply:
    status = _STATUS.get(error.code, 400)
    message = ", ".join(error.messages)
    if "x-amz-target" in request.headers:
        body = json.dumps({"__type": error.code, "message": message}).encode()
        return Reply(status, body, [("Content-Type", "application/x-amz-json-1.0")])
    if error.code == "InvalidChangeBatch":
        message = f"[{message}]"
    detail = {"Code": error.code, "Message": message}
    if request.service == "s3":
        return Reply(status, to_xml({"Error": detail}).encode())
    if request.service == "ec2":
        return Reply(status, to_xml({"Response": {"Errors": {"Error": detail}}}).encode())
    detail["Type"] = "Sender" if status < 500 else "Receiver"
    return xml_reply("ErrorResponse", {"Error": detail, "RequestId": "sandbox"}, status)


def integer(text: str, what: str, low: int, high: int) -> int:
    if not _INTEGER.fullmatch(text) or not low <= int(text) <= high:
        raise AwsError("InvalidInput", f"Value '{text}' at '{what}' must be a number from {low} to {high}")
    return int(text)


def sized(text: str, what: str, low: int, high: int) -> str:
    if not low <= len(text) <= high:
        raise AwsError("InvalidInput", f"Value at '{what}' must have a length from {low} to {high}")
    return text


def timestamp(seconds_from_now: float = 0) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds_from_now))
