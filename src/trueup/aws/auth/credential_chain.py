"""Whose credentials are used.

botocore and the AWS provider rank the sources differently. The provider's order is followed here, since
native calls and plugin calls must reach the same account: keys in the configuration, its profile, keys in
the environment, a web identity in the environment, AWS_PROFILE, then the container's or instance's role.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from botocore.configloader import load_config, raw_config_parse
from botocore.credentials import Credentials, RefreshableCredentials
from botocore.exceptions import BotoCoreError, ClientError

from trueup.activity import waiting_for
from trueup.aws.auth.errors import explain, no_credentials
from trueup.aws.auth.provider_settings import given_region
from trueup.aws.auth.session import AwsSession
from trueup.diagnostics import Error
from trueup.durations import nanoseconds
from trueup.environment import Environment

Settings: TypeAlias = Mapping[str, Any]
# Makes an STS client that signs with the given credentials, or not at all.
Sts: TypeAlias = Callable[[Any], Any]


def open_session(settings: Settings, environment: Environment) -> Any:
    """A session on the right profile and files. In the sandbox it reads no profile and no file."""
    session = AwsSession(settings, environment)
    if region := settings.get("sts_region") or given_region(settings, environment):
        session.set_config_variable("region", region)  # where botocore assumes a profile's role
    if environment.sandbox:
        session.set_config_variable("config_file", os.devnull)
        session.set_config_variable("credentials_file", os.devnull)
        return session
    profile = settings.get("profile") or environment.first("AWS_PROFILE", "AWS_DEFAULT_PROFILE")
    for name, path in _shared_files(settings, profile or "default", session).items():
        session.set_config_variable(name, path)
    if profile:
        session.set_config_variable("profile", profile)
    for name in ("ec2_metadata_service_endpoint", "ec2_metadata_service_endpoint_mode"):
        if settings.get(name):
            session.set_config_variable(name, settings[name])
    return session


def _shared_files(settings: Settings, profile: str, session: Any) -> dict[str, str]:
    """botocore reads one file of each kind, so pick the one that defines the profile and its sources."""
    arguments = {"config_file": "shared_config_files", "credentials_file": "shared_credentials_files"}
    if not any(settings.get(argument) for argument in arguments.values()):
        return {}
    files: dict[str, dict[str, Mapping[str, Any]]] = {}
    for kind, argument in arguments.items():
        names = settings.get(argument) or [session.get_config_variable(kind)]
        paths = [
            session.environment.path(os.path.expanduser(os.path.expandvars(name))) for name in names if name
        ]
        files[kind] = {
            path: load_config(path)["profiles"] if kind == "config_file" else raw_config_parse(path)
            for path in paths
            if os.path.isfile(path)
        }
    chain = _sources(profile, [profiles for found in files.values() for profiles in found.values()])
    chosen = {}
    for kind, found in files.items():
        used = [path for path, profiles in found.items() if profiles.keys() & chain]
        if len(used) > 1:
            raise Error(
                "Unsupported AWS setting",
                f'The profile "{profile}" is put together from {" and ".join(used)}. trueup does not merge '
                f"files, so keep a profile and its source profiles in one of the {arguments[kind]}.",
                path=(arguments[kind],),
            )
        chosen[kind] = used[0] if used else os.devnull
    return chosen


def _sources(profile: str, files: list[Settings]) -> list[str]:
    """The profile, its source_profile, and so on."""
    chain = [profile]
    for name in chain:
        for profiles in files:
            source = profiles.get(name, {}).get("source_profile")
            if source and source not in chain:
                chain.append(source)
    return chain


def resolve(settings: Settings, session: Any, sts: Sts) -> Any:
    """The credentials after every role is assumed. Those of roles renew themselves."""
    web = settings.get("assume_role_with_web_identity")
    credentials = _web_identity(web[0], session.environment, sts) if web else _base(settings, session, sts)
    if credentials is None:
        raise no_credentials()
    _check(credentials)
    roles = settings.get("assume_role") or ()
    for index, role in enumerate(roles):
        if role.get("role_arn"):
            credentials = _assume(role, credentials, sts)
        elif len(roles) > 1:  # alone, it is the usual way to make a role optional
            raise Error(
                "Invalid AWS settings",
                "Each assume_role block of a chain needs a role_arn.",
                path=("assume_role", index),
            )
    return credentials


def _check(credentials: Any) -> None:
    """Fetches them, so that a lapsed login fails here and not in mid-work."""
    with waiting_for("AWS credentials", may_prompt=True):
        text = "".join(part or "" for part in credentials.get_frozen_credentials()[:3])
    if not (text.isascii() and text.isprintable()):  # the HTTP library's own complaint would quote them
        raise Error(
            "Invalid AWS settings",
            "The access key, the secret key or the token holds a line break or another stray character.",
        )


def _base(settings: Settings, session: Any, sts: Sts) -> Any:
    key, secret, token = (settings.get(name) or None for name in ("access_key", "secret_key", "token"))
    if key and secret:
        return Credentials(key, secret, token)
    if key or secret or token:
        raise Error(
            "Invalid AWS settings",
            "access_key and secret_key must be set together, and token needs both.",
            path=("access_key",),  # the line is shown, so it must not be one that holds a secret
        )
    profile, environment = session.get_scoped_config(), session.environment
    if not settings.get("profile"):
        key = environment.first("AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY")
        secret = environment.first("AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY")
        if key and secret:
            return Credentials(key, secret, environment.first("AWS_SESSION_TOKEN") or None)
        if environment.first("AWS_WEB_IDENTITY_TOKEN_FILE"):
            return _web_identity({}, environment, sts)
    key, secret = profile.get("aws_access_key_id"), profile.get("aws_secret_access_key")
    if key and secret and "role_arn" not in profile:
        return Credentials(key, secret, profile.get("aws_session_token"))
    return _from_profile(settings, session)


def _from_profile(settings: Settings, session: Any) -> Any:
    """By the profile's role, login or program, or else from the container or the instance."""
    profiles = session.full_config["profiles"]
    for name in _sources(session.profile or "default", [profiles]):
        if {"role_arn", "mfa_serial"} <= profiles.get(name, {}).keys():
            raise Error(
                "Unsupported AWS setting",
                f'The profile "{name}" has mfa_serial. Like Terraform, trueup asks for no MFA code: get '
                "session keys first, or use credential_process.",
            )
    chain = session.get_component("credential_provider")
    for method in ("env", "ec2-credentials-file", "boto-config"):
        chain.remove(method)
    if str(settings.get("skip_metadata_api_check")).lower() in ("true", "1"):
        chain.remove("iam-role")
    try:
        with waiting_for("AWS credentials", may_prompt=True):  # a credential_process may ask for a code
            return chain.load_credentials()
    except OSError as failure:
        raise explain(failure, "run the profile's credential_process") from None
    except (AttributeError, TypeError, ValueError):  # these would quote what it printed
        raise Error(
            "Invalid AWS settings", "The profile's credential_process did not print credentials as JSON."
        ) from None


def _assume(role: Settings, source: Any, sts: Sts) -> Any:
    request = _request(role, role["role_arn"], role.get("session_name")) | _given(
        ExternalId=role.get("external_id"),
        SourceIdentity=role.get("source_identity"),
        Tags=[{"Key": key, "Value": value} for key, value in (role.get("tags") or {}).items()],
        TransitiveTagKeys=list(role.get("transitive_tag_keys") or ()),
    )
    return _renewing(role["role_arn"], lambda: sts(source).assume_role(**request))


def _web_identity(role: Settings, environment: Environment, sts: Sts) -> Any:
    arn = role.get("role_arn") or environment.first("AWS_ROLE_ARN")
    token = role.get("web_identity_token") or environment.first("TF_AWS_WEB_IDENTITY_TOKEN")
    file = role.get("web_identity_token_file") or environment.first("AWS_WEB_IDENTITY_TOKEN_FILE")
    if not arn or not (token or file):
        raise Error(
            "Invalid AWS settings",
            "A web identity needs role_arn (or AWS_ROLE_ARN), and web_identity_token or "
            "web_identity_token_file (or AWS_WEB_IDENTITY_TOKEN_FILE).",
            path=("assume_role_with_web_identity",),
        )
    request = _request(role, arn, role.get("session_name") or environment.first("AWS_ROLE_SESSION_NAME"))

    def call() -> Any:
        # The file is read each time, because its issuer replaces the token.
        path = Path(environment.path(os.path.expanduser(os.path.expandvars(file))))
        current = token or path.read_text().strip()
        return sts(None).assume_role_with_web_identity(**request, WebIdentityToken=current)

    return _renewing(arn, call)


def _request(role: Settings, arn: str, session_name: str | None) -> dict[str, Any]:
    seconds = (nanoseconds(role.get("duration") or "0") or 0) // 10**9
    if role.get("duration") and not 900 <= seconds <= 12 * 3600:
        raise Error("Invalid AWS settings", f"The duration for {arn} must be from 15m to 12h.")
    return _given(
        RoleArn=arn,
        RoleSessionName=session_name or f"trueup-{time.time_ns()}",
        DurationSeconds=seconds,
        Policy=role.get("policy"),
        PolicyArns=[{"arn": arn} for arn in role.get("policy_arns") or ()],
    )


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value}


def _renewing(arn: str, call: Callable[[], Any]) -> Any:
    def fetch() -> dict[str, str]:
        try:
            found = call()["Credentials"]
        except (BotoCoreError, ClientError, OSError, UnicodeError) as exception:
            raise explain(exception, f"assume the role {arn}") from None
        return {
            "access_key": found["AccessKeyId"],
            "secret_key": found["SecretAccessKey"],
            "token": found["SessionToken"],
            "expiry_time": found["Expiration"].isoformat(),
        }

    # botocore's own margin is 15 minutes, which would renew the shortest session at every request.
    return RefreshableCredentials.create_from_metadata(
        fetch(), fetch, "assume-role", advisory_timeout=180, mandatory_timeout=60
    )
