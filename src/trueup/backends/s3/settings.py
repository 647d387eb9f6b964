"""The arguments of `backend "s3"`, as Terraform 1.15 has them."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from typing import Any

from trueup.aws.auth.provider_settings import ASSUME_ROLE, WEB_IDENTITY, optional
from trueup.config.schema import Schema
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.values.types import BOOL, NUMBER, STRING, SetType

BACKEND_SCHEMA = Schema(
    optional(
        STRING,
        """access_key acl bucket custom_ca_bundle dynamodb_endpoint dynamodb_table
        ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode endpoint http_proxy https_proxy
        iam_endpoint key kms_key_id no_proxy profile region retry_mode secret_key shared_credentials_file
        sse_customer_key sts_endpoint sts_region token workspace_key_prefix""",
    )
    | optional(
        BOOL,
        """encrypt force_path_style insecure skip_credentials_validation skip_metadata_api_check
        skip_region_validation skip_requesting_account_id skip_s3_checksum use_dualstack_endpoint
        use_fips_endpoint use_lockfile use_path_style""",
    )
    | optional(NUMBER, "max_retries")
    | optional(
        SetType(STRING),
        "allowed_account_ids forbidden_account_ids shared_config_files shared_credentials_files",
    )
    | optional(ASSUME_ROLE.type, "assume_role")
    | optional(WEB_IDENTITY.type, "assume_role_with_web_identity")
    | optional(Schema(optional(STRING, "dynamodb iam s3 sso sts")).type, "endpoints")
)

_OLD_ENDPOINTS = {"s3": "endpoint", "dynamodb": "dynamodb_endpoint", "sts": "sts_endpoint"}
_EXCLUSIVE = (
    ("allowed_account_ids", "forbidden_account_ids"),
    ("force_path_style", "use_path_style"),
    ("kms_key_id", "sse_customer_key"),
    ("shared_credentials_file", "shared_credentials_files"),
)


def _invalid(detail: str) -> Error:
    return Error("Invalid backend configuration", detail)


def validate(settings: Mapping[str, Any]) -> None:
    """`settings` has no nulls, here and below."""
    for name in ("bucket", "key"):
        if not settings.get(name):
            raise _invalid(
                f'The s3 backend needs "{name}". Set it, or run: trueup init -backend-config={name}=...'
            )
    for name in ("key", "workspace_key_prefix"):
        path = settings.get(name, "")
        if path.startswith("/") or path.endswith("/") or "//" in path:
            raise _invalid(f'"{name}" must not start or end with a slash, or have two in a row.')
    for first, second in _EXCLUSIVE:
        if settings.get(first) and settings.get(second):
            raise _invalid(f'Set "{first}" or "{second}", not both.')
    endpoints = settings.get("endpoints", {})
    for service, old in _OLD_ENDPOINTS.items():
        if settings.get(old) and endpoints.get(service):
            raise _invalid(f'Set "{old}" or "endpoints.{service}", not both.')
    if "assume_role" in settings and not settings["assume_role"].get("role_arn"):
        raise _invalid('"assume_role" needs a role_arn.')


def account_settings(settings: Mapping[str, Any], environment: Environment) -> dict[str, Any]:
    """The same account, under the provider's argument names."""
    if environment.sandbox:
        region = settings.get("region") or "us-east-1"
        return {"access_key": "sandbox", "secret_key": "sandbox", "region": region, "s3_use_path_style": True}
    account = dict(settings)
    for name in account.keys() & {"assume_role", "assume_role_with_web_identity"}:
        account[name] = [settings[name]]
    old = {service: settings[name] for service, name in _OLD_ENDPOINTS.items() if settings.get(name)}
    account["endpoints"] = [old, settings.get("endpoints", {})]
    account["s3_use_path_style"] = settings.get("use_path_style") or settings.get("force_path_style")
    account.setdefault("max_retries", 5)
    if settings.get("shared_credentials_file"):
        account["shared_credentials_files"] = [settings["shared_credentials_file"]]
    return account


def request_options(
    settings: Mapping[str, Any], environment: Environment
) -> tuple[dict[str, Any], dict[str, Any]]:
    """What each GetObject, and each PutObject, must carry."""
    read: dict[str, Any] = {}
    write: dict[str, Any] = {"ContentType": "application/json"}
    if settings.get("acl"):
        write["ACL"] = settings["acl"]
    if not settings.get("encrypt"):  # as in Terraform, the keys do nothing without it
        return read, write
    customer_key = settings.get("sse_customer_key") or environment.first("AWS_SSE_CUSTOMER_KEY")
    if settings.get("kms_key_id") and customer_key:
        raise _invalid('Set "kms_key_id" or AWS_SSE_CUSTOMER_KEY, not both.')
    if settings.get("kms_key_id"):
        write |= {"ServerSideEncryption": "aws:kms", "SSEKMSKeyId": settings["kms_key_id"]}
    elif customer_key:
        read = {"SSECustomerAlgorithm": "AES256", "SSECustomerKey": _customer_key(customer_key)}
    else:
        write["ServerSideEncryption"] = "AES256"
    return read, write | read


def _customer_key(text: str) -> bytes:
    try:
        key = base64.b64decode(text, validate=True)
    except ValueError:
        key = b""
    if len(key) != 32:
        raise _invalid('"sse_customer_key" must be 32 bytes in base64.')
    return key
