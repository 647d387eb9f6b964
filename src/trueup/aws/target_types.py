"""The table of what records can point at, and of what no two objects can have at once.

Plans and undo read it. An audit looks for a target in the account, so it needs a listing too, in
`aws/inventory/listings.py`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from ipaddress import ip_address
from typing import NamedTuple

from trueup.config.schema import Schema
from trueup.dns import names
from trueup.values.model import Object, Value
from trueup.values.ops import find

_HOST_NAME = re.compile(r"(?:[a-z0-9_-]+\.){2,}[a-z]{2,}\.?", re.IGNORECASE).fullmatch
_NAME_OF_ADDRESS = re.compile(
    r"(?:ec2|ip)-([0-9]{1,3}(?:-[0-9]{1,3}){3})\.[a-z0-9.-]+\.(?:amazonaws\.com(?:\.cn)?|internal)"
).fullmatch
S3_ENDPOINT = re.compile(
    r"(?:(?P<bucket>.+)\.)?s3(?P<website>-website)?(?:\.dualstack)?(?:[.-][a-z]{2}(?:-[a-z]+)+-[0-9]+)?"
    r"\.amazonaws\.com(?:\.cn)?"
).fullmatch


class TargetType(NamedTuple):
    noun: str
    attributes: tuple[str, ...] = ()  # their values are what records name
    private: tuple[str, ...] = ()  # the same, for addresses that need not be unique
    is_claimable: bool = False  # a stranger can get those values afterwards
    # It only uses an address that another object has, and that stays when it goes.
    borrows: bool = False
    # Its values go with it, though another type of object still shows them.
    owns: bool = False
    prefix: str = ""  # sets apart values that are no host names
    marker: str = ""  # part of each of its host names, which tells them from those of other types
    named_by: str = ""  # an object with the same value of this argument gets the same host names

    @property
    def own_attributes(self) -> tuple[str, ...]:
        """Those at the top level that hold addresses or host names which go with the object."""
        paths = () if self.borrows or self.prefix else (*self.attributes, *self.private)
        return tuple(path.partition(".")[0] for path in paths)


_LOAD_BALANCER = TargetType("load balancer", ("dns_name",), marker=".elb.")
_ACCELERATOR = TargetType(
    "accelerator",
    ("dns_name", "dual_stack_dns_name", "ip_sets.ip_addresses"),
    marker=".awsglobalaccelerator.",
)
TARGET_TYPES: Mapping[str, TargetType] = {
    "aws_alb": _LOAD_BALANCER,
    "aws_api_gateway_domain_name": TargetType(
        "API domain", ("cloudfront_domain_name", "regional_domain_name"), marker=".execute-api."
    ),
    "aws_apigatewayv2_domain_name": TargetType(
        "API domain", ("domain_name_configuration.target_domain_name",), marker=".execute-api."
    ),
    "aws_apprunner_service": TargetType("service", ("service_url",), marker=".awsapprunner."),
    "aws_cloudfront_distribution": TargetType("distribution", ("domain_name",), marker=".cloudfront.net"),
    "aws_cognito_user_pool_domain": TargetType("sign-in domain", ("cloudfront_distribution",)),
    "aws_eip": TargetType("address", ("public_ip", "public_dns", "address"), is_claimable=True, owns=True),
    "aws_eip_association": TargetType("attachment", ("public_ip",), borrows=True),
    "aws_elastic_beanstalk_environment": TargetType(
        "environment", ("cname",), is_claimable=True, marker=".elasticbeanstalk.", named_by="cname_prefix"
    ),
    "aws_elb": _LOAD_BALANCER,
    "aws_globalaccelerator_accelerator": _ACCELERATOR,
    "aws_globalaccelerator_custom_routing_accelerator": _ACCELERATOR,
    "aws_instance": TargetType(
        "instance",
        ("public_ip", "public_dns", "ipv6_addresses"),
        ("private_ip", "private_dns", "secondary_private_ips"),
        is_claimable=True,
    ),
    "aws_lb": _LOAD_BALANCER,
    "aws_lightsail_static_ip": TargetType("address", ("ip_address",), is_claimable=True, owns=True),
    "aws_nat_gateway": TargetType("NAT gateway", ("public_ip",), borrows=True),
    "aws_network_interface": TargetType(
        "network interface", ("ipv6_addresses",), ("private_ips", "private_dns_name"), owns=True
    ),
    "aws_route53_health_check": TargetType("health check", ("id",), prefix="check "),
    "aws_s3_bucket": TargetType("bucket", ("bucket",), is_claimable=True, prefix="bucket "),
    "aws_s3_bucket_website_configuration": TargetType("website", ("bucket",), prefix="website "),
    "aws_vpc_endpoint": TargetType("endpoint", private=("dns_entry.dns_name",)),
}

# By type, the arguments that no two objects can share, each with the kind of thing that it claims.
_NAME = {"name": "load balancer name"}
_BALANCER_HOLDS = {**_NAME, "subnet_mapping.allocation_id": "address"}
_API_DOMAIN = {"domain_name": "domain name"}
HOLDS: Mapping[str, Mapping[str, str]] = {
    "aws_alb": _BALANCER_HOLDS,
    "aws_api_gateway_domain_name": _API_DOMAIN,
    "aws_apigatewayv2_domain_name": _API_DOMAIN,
    "aws_cloudfront_distribution": {"aliases": "domain name"},
    "aws_cognito_user_pool_domain": {"domain": "domain name", "user_pool_id": "pool's domain"},
    "aws_eip": {"address": "address", "instance": "attachment", "network_interface": "attachment"},
    "aws_eip_association": {
        "allocation_id": "address",
        "instance_id": "attachment",
        "network_interface_id": "attachment",
    },
    "aws_elastic_beanstalk_environment": {"cname_prefix": "environment prefix"},
    "aws_elb": _NAME,
    "aws_instance": {
        "ipv6_addresses": "private address",
        "network_interface.network_interface_id": "interface",
        "primary_network_interface.network_interface_id": "interface",
        "private_ip": "private address",
        "secondary_private_ips": "private address",
    },
    "aws_internet_gateway": {"vpc_id": "gateway"},
    "aws_key_pair": {"key_name": "key pair"},
    "aws_lb": _BALANCER_HOLDS,
    "aws_lb_listener": {"default_action.target_group_arn": "target group"},
    "aws_lb_listener_rule": {"action.target_group_arn": "target group"},
    "aws_nat_gateway": {"allocation_id": "address"},
    "aws_network_interface": {"private_ips": "private address"},
    "aws_route_table_association": {"subnet_id": "route table"},
    "aws_s3_bucket": {"bucket": "bucket"},
    "aws_subnet": {"cidr_block": "network", "ipv6_cidr_block": "network"},
    "aws_volume_attachment": {"volume_id": "volume"},
}
# Within any one type, of any provider, these name an object.
NAMING_ARGUMENTS = (
    "bucket",
    "cluster_id",
    "cluster_identifier",
    "domain_name",
    "function_name",
    "identifier",
    "name",
    "service_name",
)


def texts_at(value: Value, path: str) -> Iterator[str]:
    """The path leads through nested blocks, by dots."""
    name, _, rest = path.partition(".")
    if isinstance(value, tuple):
        for item in value:
            yield from texts_at(item, path)
    elif isinstance(value, Mapping):
        yield from texts_at(value.get(name), rest) if rest else filter(None, find(value.get(name), str))


def values_at(row: TargetType, value: Object, paths: Iterable[str]) -> set[str]:
    return {row.prefix + normal_form(text) for path in paths for text in texts_at(value, path)}


def target_values(type: str, schema: Schema, value: Object) -> Set[str]:
    """For a type with no row, the host names and public addresses that its provider computed."""
    if row := TARGET_TYPES.get(type):
        return values_at(row, value, (*row.attributes, *row.private))
    computed: set[str] = set()
    given: set[str] = set()  # many a computed attribute only repeats an argument
    for name, field in schema.fields.items():
        texts = filter(_is_host_or_public, find(value.get(name), str))
        (computed if field.computed and not field.optional else given).update(map(normal_form, texts))
    return computed - given


def normal_form(text: str) -> str:
    """Equal for all spellings of an address or a host name. EC2's name for an address counts as one."""
    if ":" in text:
        try:
            return str(ip_address(text))
        except ValueError:
            return text
    name = names.canonical(text).removeprefix("dualstack.")[:-1]
    match = _NAME_OF_ADDRESS(name) if name.startswith(("ec2-", "ip-")) else None
    return match[1].replace("-", ".") if match else name


def named_by_host(host: str, asked: str) -> Iterator[str]:
    """The targets that a record of the name `asked` leads to. S3 picks the bucket by that name."""
    yield (host := normal_form(host))
    if ".amazonaws." in host and (endpoint := S3_ENDPOINT(host)):
        for bucket in filter(None, (endpoint["bucket"], asked.removesuffix("."))):
            yield f"bucket {bucket}"
            if endpoint["website"]:
                yield f"website {bucket}"


def named_by_check(id: str) -> str:
    return f"check {normal_form(id)}"


def _is_host_or_public(text: str) -> bool:
    try:
        return not ip_address(text).is_private
    except ValueError:
        return bool(_HOST_NAME(text))
