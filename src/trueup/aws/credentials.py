"""The AWS account that a provider or backend block names, and clients for it."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from trueup.aws.errors import explain
from trueup.aws.settings import PROVIDER_SCHEMA, sandbox_url, sandboxed
from trueup.diagnostics import Error
from trueup.values.marks import unmark
from trueup.values.model import Object
from trueup.values.ops import is_known

__all__ = ["PROVIDER_SCHEMA", "Account", "calling", "explain", "sandboxed"]

_PARTITIONS = {
    "cn-": "aws-cn",
    "us-gov-": "aws-us-gov",
    "us-iso-": "aws-iso",
    "us-isob-": "aws-iso-b",
    "eu-isoe-": "aws-iso-e",
    "us-isof-": "aws-iso-f",
    "eusc-": "aws-eusc",
}
_ENDPOINT_ALIASES = {"elb": "elasticloadbalancing", "elbv2": "elasticloadbalancingv2", "s3": "s3api"}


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

    def __init__(self, settings: Mapping[str, Any]) -> None:
        """`settings` has the provider's argument names, and plain values."""
        self._settings = settings
        self._sandbox = sandbox_url()
        self._lock = threading.RLock()
        self.forget()

    @classmethod
    def from_provider(cls, config: Object) -> Account:
        settings, _ = unmark(sandboxed(config))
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
        return cls(settings)

    def forget(self) -> None:
        """Makes later clients look for credentials afresh, as after those in a file were renewed."""
        with self._lock:
            self._opened: Any = None
            self._credentials: Any = None
            self._clients: dict[tuple[str, str, bool], Any] = {}

    @property
    def region(self) -> str:
        region = (
            self._settings.get("region")
            or os.environ.get("AWS_REGION")
            or os.environ.get("AWS_DEFAULT_REGION")
            or self._profile().get("region")
        )
        if not region:
            raise Error(
                "No AWS region is set", "Set `region` in the block, or AWS_REGION in the environment."
            )
        return str(region)

    @property
    def partition(self) -> str:
        region = self.region
        return next((name for prefix, name in _PARTITIONS.items() if region.startswith(prefix)), "aws")

    @property
    def max_retries(self) -> int | None:
        """What the user asked for, if anything."""
        retries = self._settings.get("max_retries")
        return None if retries is None else max(0, int(retries))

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

    def client(self, service: str, region: str | None = None, retries: bool = True) -> Any:
        """A botocore client. Without `retries` each call is sent exactly once."""
        self._authenticate()
        with self._lock:
            key = service, region or self.region, retries
            if key not in self._clients:
                self._clients[key] = self._create(*key)
            return self._clients[key]

    @property
    def _session(self) -> Any:
        from trueup.aws.identity import open_session

        with self._lock, calling("read the shared AWS files"):
            if self._opened is None:
                self._opened = open_session(self._settings, isolated=bool(self._sandbox))
            return self._opened

    def _profile(self) -> Mapping[str, Any]:
        with calling("read the shared AWS files"):
            return dict(self._session.get_scoped_config())

    def _authenticate(self) -> None:
        from trueup.aws.identity import resolve

        with self._lock, calling("get AWS credentials"):
            if self._credentials is None:
                credentials = resolve(self._settings, self._session, self._sts)
                credentials.get_frozen_credentials()  # so that a lapsed login fails here, not in mid-work
                source = SimpleNamespace(load_credentials=lambda: credentials)
                self._session.register_component("credential_provider", source)
                self._credentials = credentials

    def _sts(self, credentials: Any) -> Any:
        from botocore import UNSIGNED

        region = self._settings.get("sts_region") or self.region
        keys = credentials.get_frozen_credentials() if credentials else None
        with self._lock:
            return self._create("sts", region, True, keys, signature_version=None if keys else UNSIGNED)

    def _create(self, service: str, region: str, retries: bool, keys: Any = None, **options: Any) -> Any:
        from botocore.config import Config

        settings, endpoint = self._settings, self._endpoint(service)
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
        for name in ("use_fips_endpoint", "use_dualstack_endpoint"):
            # As in the provider, a custom endpoint wins over these.
            options[name] = False if endpoint else settings.get(name) or None
        if service == "s3":
            options["s3"] = {"addressing_style": "path" if settings.get("s3_use_path_style") else "auto"}
            if settings.get("skip_s3_checksum"):
                options["request_checksum_calculation"] = "when_required"
                options["response_checksum_validation"] = "when_required"

        def create(proxies: Mapping[str, str] | None) -> Any:
            return self._session.create_client(
                service,
                region_name=region,
                endpoint_url=endpoint,
                verify=self._verify(),
                config=Config(**options, proxies=proxies),
                aws_access_key_id=keys and keys.access_key,
                aws_secret_access_key=keys and keys.secret_key,
                aws_session_token=keys and keys.token,
            )

        try:
            with calling(f"set up the {service} client"):
                client = create({} if self._sandbox else None)
                if any(settings.get(name) is not None for name in ("http_proxy", "https_proxy", "no_proxy")):
                    client = create(self._proxies(client.meta.endpoint_url))
                return client
        except ValueError as exception:
            raise Error(
                "Invalid AWS settings", f"Could not set up the {service} client: {exception}"
            ) from None

    def _endpoint(self, service: str) -> str | None:
        """None leaves it to botocore, which reads AWS_ENDPOINT_URL and the profile as the provider does."""
        if self._sandbox:
            return self._sandbox
        for endpoints in self._settings.get("endpoints") or ():
            if url := endpoints.get(service) or endpoints.get(_ENDPOINT_ALIASES.get(service)):
                return str(url if "://" in url else f"https://{url}")
        name = service.upper()
        if service in ("dynamodb", "s3", "sts") and not os.environ.get(f"AWS_ENDPOINT_URL_{name}"):
            return os.environ.get(f"TF_AWS_{name}_ENDPOINT") or os.environ.get(f"AWS_{name}_ENDPOINT") or None
        return None

    def _verify(self) -> str | bool | None:
        if self._settings.get("insecure"):
            import urllib3

            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
            return False
        if not (bundle := self._settings.get("custom_ca_bundle")):
            return None
        path = os.path.expanduser(os.path.expandvars(str(bundle)))
        if not os.path.isfile(path):
            raise Error("Invalid AWS settings", f"There is no file {path}.", path=("custom_ca_bundle",))
        return path

    def _proxies(self, url: str) -> dict[str, str]:
        from urllib import parse, request

        settings = self._settings
        proxies = request.getproxies_environment()
        if settings.get("http_proxy"):
            proxies.setdefault("https", settings["http_proxy"])
        for scheme in ("http", "https", "no"):
            if settings.get(f"{scheme}_proxy") is not None:
                proxies[scheme] = settings[f"{scheme}_proxy"]
        if request.proxy_bypass_environment(parse.urlsplit(url).netloc, proxies):  # type: ignore[attr-defined]
            return {}
        return {scheme: proxies[scheme] for scheme in ("http", "https") if proxies.get(scheme)}
