"""What a host name that AWS gave out tells of its object."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple, TypeAlias

from trueup.dns import names

Kind: TypeAlias = Literal[
    "address", "load_balancer", "bucket", "distribution", "environment", "mail_identity", "certificate"
]

_REGION = r"(?P<region>[a-z]{2,4}(?:-[a-z]+)+-[0-9]+)"
_IP = r"(?P<ip>[0-9]{1,3}(?:-[0-9]{1,3}){3})"
_AWS = r"\.amazonaws\.com(?:\.cn)?\."
_PUBLIC_NAME = re.compile(rf"ec2-{_IP}\.(?:compute-1|{_REGION}\.compute){_AWS}").fullmatch
_PRIVATE_NAME = re.compile(rf"ip-{_IP}\.(?:ec2|{_REGION}\.compute)\.internal\.").fullmatch
_BALANCER = re.compile(rf".+\.{_REGION}\.elb{_AWS}").fullmatch
_NETWORK_BALANCER = re.compile(rf".+\.elb\.{_REGION}{_AWS}").fullmatch
_BUCKET = re.compile(rf"(?:.+\.)?s3(?:-website)?(?:\.dualstack)?(?:[.-]{_REGION})?{_AWS}").fullmatch
_DISTRIBUTION = re.compile(r"[a-z0-9]+\.cloudfront\.net\.").fullmatch
_ENVIRONMENT = re.compile(rf".+?\.(?:{_REGION}\.)?elasticbeanstalk\.com\.").fullmatch
_MAIL_KEY = re.compile(rf"(?P<token>[a-z0-9]+)\.dkim\.(?:{_REGION}\.)?amazonses\.com\.").fullmatch


class AwsHost(NamedTuple):
    kind: Kind
    keys: tuple[str, ...]  # its object is listed under one of these
    region: str | None = None  # None where the name does not tell


def address_in_name(name: str) -> tuple[str, str | None] | None:
    """The address that an instance's canonical name spells, and the region if it is a public one."""
    if not (match := _PUBLIC_NAME(name) or _PRIVATE_NAME(name)):
        return None
    region = (match["region"] or "us-east-1") if name.startswith("ec2-") else None
    return match["ip"].replace("-", "."), region


def aws_host(name: str, asked: str) -> AwsHost | None:
    """For a record of the name `asked` that points at `name`. Both are canonical."""
    if spelled := address_in_name(name):
        return AwsHost("address", spelled[:1], spelled[1])
    if match := _BALANCER(name) or _NETWORK_BALANCER(name):
        # AWS also answers with dualstack., ipv6. or an availability zone before the name.
        return AwsHost("load_balancer", (name, names.parent(name)), match["region"])
    if match := _BUCKET(name):
        # S3 picks the bucket by the name that the client asked for, whatever the endpoint's name says.
        return AwsHost("bucket", (asked.removesuffix("."),), match["region"] or "us-east-1")
    if _DISTRIBUTION(name):
        return AwsHost("distribution", (name,), "us-east-1")
    if match := _ENVIRONMENT(name):
        return AwsHost("environment", (name,), match["region"])
    if match := _MAIL_KEY(name):
        return AwsHost("mail_identity", (match["token"],), match["region"])
    if name.endswith(".acm-validations.aws."):
        return AwsHost("certificate", (asked,))
    return None
