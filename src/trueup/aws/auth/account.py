"""The AWS account that a provider or backend block names, and clients for it."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from trueup.aws.auth.deadline import limit_requests
from trueup.aws.auth.errors import explain
from trueup.aws.auth.provider_settings import PROVIDER_SCHEMA, given_region, in_present_terms, sandboxed
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.values.marks import unmark
from trueup.values.model import Object
from trueup.values.ops import is_known

__all__ = ["PROVIDER_SCHEMA", "Account", "calling", "explain", "partition_of", "sandboxed"]

_PARTITIONS = {
    "cn-": "aws-cn",
    "us-gov-": "aws-us-gov",
    "us-iso-": "aws-iso",
    "us-isob-": "aws-iso-b",
    "eu-isoe-": "aws-iso-e",
    "us-isof-": "aws-iso-f",
    "eusc-": "aws-eusc",
}


def partition_of(region: str) -> str:
    return next((name for prefix, name in _PARTITIONS.items() if region.startswith(prefix)), "aws")


@contextmanager
def calling(action: str) -> Iterator[None]:
    """Turns botocore's exceptions into errors that say "Could not ACTION"."""
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except (BotoCoreError, ClientError) as exception:
        raise explain(exception, action) from None


class Account:
    """Nothing is imported, read or sent until it is needed. Safe to use from any thread."""

    def __init__(self, settings: Mapping[str, Any], environment: Environment) -> None:
        """`settings` has the provider's argument names, and plain values."""
        self._settings = settings
        self.environment = environment
        self._lock = threading.RLock()
        self.forget()

    @classmethod
    def from_provider(cls, config: Object, environment: Environment) -> Account:
        settings, _ = unmark(sandboxed(config, environment))
        for name, value in settings.items():
            if name not in ("default_tags", "ignore_tags") and not is_known(value):
                raise Error(
                    "AWS setting is not known yet",
                    f"{name} depends on a value that is known only after apply, so trueup cannot tell which "
                    "account to plan against. Apply what it depends on first, with -target.",
                    path=(name,),
                )
        if settings.get("allowed_account_ids") and settings.get("forbidden_account_ids"):
            raise Error(
                "Invalid AWS settings",
                "Set allowed_account_ids or forbidden_account_ids, not both.",
                path=("forbidden_account_ids",),
            )
        return cls(in_present_terms(settings), environment)

    def forget(self) -> None:
        """Makes later clients look for credentials afresh, as after those in a file were renewed."""
        with self._lock:
            self._opened: Any = None
            self._credentials: Any = None
            self._clients: dict[tuple[str, str, bool, bool], Any] = {}

    @property
    def region(self) -> str:
        region = given_region(self._settings, self.environment) or self._profile().get("region")
        if not region:
            raise Error(
                "No AWS region is set", "Set `region` in the block, or AWS_REGION in the environment."
            )
        return str(region)

    @property
    def partition(self) -> str:
        return partition_of(self.region)

    def regions_with(self, service: str) -> list[str]:
        """Those of its partition that offer the service, as far as botocore knows. It takes no request."""
        return list(self._session.get_available_regions(service, self.partition))

    @property
    def max_retries(self) -> int | None:
        """What the user asked for, if anything."""
        retries = self._settings.get("max_retries")
        return None if retries is None else max(0, int(retries))

    @property
    def role_account(self) -> str:
        """The account of the last role that the block assumes, if any. It takes no request."""
        arns = [role["role_arn"] for role in self._settings.get("assume_role") or () if role.get("role_arn")]
        return "".join(arns[-1].split(":")[4:5]) if arns else ""

    def id_if_given(self) -> str:
        """The account's id, or nothing where the block says not to ask, or AWS does not answer."""
        if self._settings.get("skip_requesting_account_id"):
            return ""
        try:
            with calling("find out which account the credentials belong to"):
                sts = self.client("sts", self._settings.get("sts_region"), retries=False)
                return str(sts.get_caller_identity()["Account"])
        except Error:
            return ""

    def check(self) -> None:
        """Raises unless there are credentials, for an allowed account. Only that question needs a request."""
        self._authenticate()
        allowed = self._settings.get("allowed_account_ids")
        forbidden = self._settings.get("forbidden_account_ids")
        if not allowed and not forbidden:
            return
        with calling("find out which account the credentials belong to"):
            id = self.client("sts", self._settings.get("sts_region")).get_caller_identity()["Account"]
        if (allowed and id not in allowed) or id in (forbidden or ()):
            argument = "forbidden_account_ids" if id in (forbidden or ()) else "allowed_account_ids"
            raise Error(
                "AWS account not allowed",
                f"The credentials belong to account {id}, which {argument} rules out.",
                path=(argument,),
            )

    def client(
        self, service: str, region: str | None = None, retries: bool = True, *, by_path: bool = False
    ) -> Any:
        """A botocore client. Without `retries` each call is sent exactly once.

        With `by_path`, a bucket's name stays out of the host name, whatever the settings say.
        """
        self._authenticate()
        with self._lock:
            key = service, region or self.region, retries, by_path
            if key not in self._clients:
                self._clients[key] = self._create(*key[:3], by_path=by_path)
            return self._clients[key]

    @property
    def _session(self) -> Any:
        from trueup.aws.auth.credential_chain import open_session

        with self._lock, calling("read the shared AWS files"):
            if self._opened is None:
                self._opened = open_session(self._settings, self.environment)
            return self._opened

    def _profile(self) -> Mapping[str, Any]:
        with calling("read the shared AWS files"):
            return dict(self._session.get_scoped_config())

    def _authenticate(self) -> None:
        from trueup.aws.auth.credential_chain import resolve

        with self._lock, calling("get AWS credentials"):
            if self._credentials is None:
                credentials = resolve(self._settings, self._session, self._sts)
                source = SimpleNamespace(load_credentials=lambda: credentials)
                self._session.register_component("credential_provider", source)
                self._credentials = credentials

    def _sts(self, credentials: Any) -> Any:
        from botocore import UNSIGNED

        region = self._settings.get("sts_region") or self.region
        keys = credentials.get_frozen_credentials() if credentials else None
        with self._lock:
            return self._create("sts", region, True, keys, signature_version=None if keys else UNSIGNED)

    def _create(
        self,
        service: str,
        region: str,
        retries: bool,
        keys: Any = None,
        by_path: bool = False,
        **options: Any,
    ) -> Any:
        from botocore.config import Config

        settings = self._settings
        attempts = 1 + (4 if self.max_retries is None else self.max_retries) if retries else 1
        options |= {
            "retries": {
                "mode": "adaptive" if retries and settings.get("retry_mode") == "adaptive" else "standard",
                "total_max_attempts": attempts,
            },
            "connect_timeout": 10,
            "max_pool_connections": 32,
            "user_agent_extra": " ".join(["trueup", *(settings.get("user_agent") or ())]),
        }
        if service == "s3":
            # "auto" would use paths on every custom endpoint, and Terraform does not.
            by_path = by_path or bool(settings.get("s3_use_path_style"))
            options["s3"] = {"addressing_style": "path" if by_path else "virtual"}
            if settings.get("skip_s3_checksum"):
                options["request_checksum_calculation"] = "when_required"
                options["response_checksum_validation"] = "when_required"
        with calling(f"set up the {service} client"):
            client = self._session.create_client(
                service,
                region_name=region,
                config=Config(**options),
                aws_access_key_id=keys and keys.access_key,
                aws_secret_access_key=keys and keys.secret_key,
                aws_session_token=keys and keys.token,
            )
        if service != "s3":  # a state may be large, so the backend has a limit of its own
            limit_requests(client, self.environment)
        return client
