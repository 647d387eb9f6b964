"""Tells AWS's own replies from anything else, such as a proxy's page.

botocore takes an empty or foreign 200 for a success with no members, and any 4xx for a refusal. Neither says
what AWS did. Here such a reply becomes a server error: it is retried where that is safe, and leaves a
write's outcome unknown.
"""

from __future__ import annotations

import json
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

from trueup.aws.auth.errors import UNREADABLE

_BAD_GATEWAY = 502
_CHECKED = frozenset({"dynamodb", "ec2", "elb", "elbv2", "route53", "s3", "sts"})
_ERROR_ROOTS = {"ec2": "Response", "s3": "Error"}

# The elements that trueup reads and that every true reply has, even when it lists nothing. The models
# cannot say: they mark too few as required, and some that AWS leaves out.
_NEEDED = {
    "AssociateVPCWithHostedZone": ["ChangeInfo/Status"],
    "AssumeRole": ["*/Credentials/AccessKeyId"],
    "AssumeRoleWithWebIdentity": ["*/Credentials/AccessKeyId"],
    "ChangeResourceRecordSets": ["ChangeInfo/Status"],
    "CreateHostedZone": ["HostedZone/Id", "ChangeInfo/Status"],
    "CreateReusableDelegationSet": ["DelegationSet/Id"],
    "DeleteHostedZone": ["ChangeInfo/Status"],
    "DescribeAddresses": ["addressesSet"],
    "DescribeInstances": ["reservationSet"],
    "DescribeLoadBalancers": ["DescribeLoadBalancersResult/*"],
    "DescribeNetworkInterfaces": ["networkInterfaceSet"],
    "DisableHostedZoneDNSSEC": ["ChangeInfo/Status"],
    "DisassociateVPCFromHostedZone": ["ChangeInfo/Status"],
    "GetCallerIdentity": ["*/Account"],
    "GetChange": ["ChangeInfo/Status"],
    "GetDNSSEC": ["Status"],
    "GetHostedZone": ["HostedZone/Id"],
    "GetHostedZoneLimit": ["Limit/Value", "Count"],
    "GetReusableDelegationSet": ["DelegationSet/Id"],
    "ListHostedZones": ["HostedZones", "IsTruncated"],
    "ListHostedZonesByName": ["HostedZones", "IsTruncated"],
    "ListObjectsV2": ["IsTruncated"],
    "ListReusableDelegationSets": ["DelegationSets", "IsTruncated"],
    "ListTagsForResource": ["ResourceTagSet"],
}


def check_replies(session: Any) -> None:
    """For every client that the session makes from now on."""
    session.register("before-parse", _check)
    session.get_component("event_emitter").register_first("needs-retry.*.*", _adopt_status)


def reject(response: dict[str, Any], parsed: dict[str, Any]) -> None:
    """For a handler of `before-parse`. The body is not quoted, since a proxy's page may echo the request."""
    message = f"the reply (HTTP {response['status_code']}) is not one that AWS gives to this request"
    parsed["Error"] = {"Code": UNREADABLE, "Message": message}
    if not isinstance(response["body"], bytes):
        response["body"].close()
    response.update(status_code=_BAD_GATEWAY, body=b"")


def _adopt_status(response: Any, **_: Any) -> None:
    """botocore retries and raises by the status that was received, not by the one that was parsed."""
    if response and response[1].get("Error", {}).get("Code") == UNREADABLE:
        response[0].status_code = _BAD_GATEWAY


def _check(
    operation_model: Any, response_dict: dict[str, Any], customized_response_dict: dict[str, Any], **_: Any
) -> None:
    service = operation_model.service_model.service_name
    # botocore finds a bucket's region with HEAD, which has no body. Record listings have their own reader.
    if service not in _CHECKED or operation_model.http["method"] == "HEAD" or customized_response_dict:
        return
    if service == "dynamodb":
        is_genuine = _is_dynamodb_reply(response_dict)
    elif response_dict["status_code"] >= 300:
        is_genuine = _is_refusal(service, response_dict["body"], customized_response_dict)
    elif service == "s3":
        is_genuine = _is_s3_result(operation_model.name, response_dict)
    else:
        is_genuine = _is_result(operation_model, response_dict)
    if not is_genuine:
        reject(response_dict, customized_response_dict)


def _document(body: bytes) -> Element:
    """Without namespaces. What is not XML gives an element with no name."""
    try:
        root = fromstring(body)
    except (LookupError, ParseError, ValueError):
        return Element("")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _is_complete(operation: str, root: Element) -> bool:
    return all(root.find(path) is not None for path in _NEEDED.get(operation, ()))


def _is_refusal(service: str, body: bytes, parsed: dict[str, Any]) -> bool:
    root = _document(body)
    if service == "route53" and root.tag == "InvalidChangeBatch":  # a second form, which botocore misreads
        reasons = ", ".join(message.text or "" for message in root.iter("Message"))
        parsed["Error"] = {"Code": root.tag, "Message": reasons}
        return True
    return root.tag == _ERROR_ROOTS.get(service, "ErrorResponse") and bool(root.findtext(".//Code"))


def _is_result(operation: Any, response: dict[str, Any]) -> bool:
    if not response["body"] and not (operation.output_shape and operation.output_shape.members):
        return "x-amzn-requestid" in response["headers"]
    root = _document(response["body"])
    return root.tag == f"{operation.name}Response" and _is_complete(operation.name, root)


def _is_s3_result(operation: str, response: dict[str, Any]) -> bool:
    if operation in ("GetObject", "PutObject"):
        return "etag" in response["headers"]
    if operation == "DeleteObject":
        return response["status_code"] == 204 or "x-amz-request-id" in response["headers"]
    root = _document(response["body"])  # other stores have their own names for the root
    return root.tag.startswith("List") and _is_complete(operation, root)


def _is_dynamodb_reply(response: dict[str, Any]) -> bool:
    try:
        document = json.loads(response["body"])
    except (RecursionError, ValueError):
        return False
    if not isinstance(document, dict):
        return False
    if response["status_code"] >= 300:
        return isinstance(document.get("__type"), str)
    # An item that is not there is "{}", so only the headers can tell.
    headers = response["headers"]
    return "x-amzn-requestid" in headers or "x-amz-json" in headers.get("content-type", "")
