"""The table of the resource types that are set up for particular domain names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from trueup.providers.changes import Change

BUCKETS = ("aws_s3_bucket", "aws_s3_bucket_website_configuration")
CERTIFICATE = "aws_acm_certificate"
DISTRIBUTION = "aws_cloudfront_distribution"
REGISTRATIONS = ("aws_route53domains_domain", "aws_route53domains_registered_domain")


class NamedType(NamedTuple):
    names: tuple[str, ...]  # the arguments that hold those names
    hosts: tuple[str, ...] = ()  # what records point at to reach it. Dots lead through nested blocks
    service: str = ""  # which picks the object by the name that was asked for
    servers: str = ""  # the argument that holds a domain's name servers

    @property
    def arguments(self) -> tuple[str, ...]:
        return (*self.names, self.servers) if self.servers else self.names


NAMED_TYPES: Mapping[str, NamedType] = {
    CERTIFICATE: NamedType(("domain_name", "subject_alternative_names")),
    DISTRIBUTION: NamedType(("aliases",), ("domain_name",), "CloudFront"),
    "aws_api_gateway_domain_name": NamedType(
        ("domain_name",), ("cloudfront_domain_name", "regional_domain_name"), "API Gateway"
    ),
    "aws_apigatewayv2_domain_name": NamedType(
        ("domain_name",), ("domain_name_configuration.target_domain_name",), "API Gateway"
    ),
    "aws_appsync_domain_name": NamedType(("domain_name",), ("appsync_domain_name",), "AppSync"),
    "aws_cognito_user_pool_domain": NamedType(
        ("domain",), ("cloudfront_distribution", "cloudfront_distribution_arn"), "Cognito"
    ),
    **dict.fromkeys(BUCKETS, NamedType(("bucket",), ("website_domain", "website_endpoint"), "S3")),
    **dict.fromkeys(REGISTRATIONS, NamedType(("domain_name",), servers="name_server")),
}


def changes_names(change: Change) -> bool:
    """Whether it makes such an object, or gives one other names or name servers."""
    row = NAMED_TYPES.get(change.address.type)
    if not (row and change.writes and change.after):
        return False
    return not change.before or any(change.before.get(n) != change.after.get(n) for n in row.arguments)
