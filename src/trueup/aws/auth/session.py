"""How requests reach AWS: endpoints, certificates and proxies."""

from __future__ import annotations

import gzip
import os
import ssl
from collections.abc import Mapping
from typing import Any
from urllib import parse, request

import botocore.session
import orjson
import urllib3
from botocore.config import Config
from botocore.loaders import JSONFileLoader, create_loader

from trueup.aws.auth.call_log import log_calls
from trueup.aws.auth.errors import note_iam_action
from trueup.aws.auth.replies import check_replies
from trueup.diagnostics import Error
from trueup.environment import Environment

_ALIASES = {"elb": "elasticloadbalancing", "elbv2": "elasticloadbalancingv2", "s3": "s3api"}


class _ModelLoader(JSONFileLoader):  # type: ignore[misc]
    """botocore's own makes ordered dicts, which take longer and twice the memory."""

    def load_file(self, file_path: str) -> Any:
        for path, opener in ((f"{file_path}.json", open), (f"{file_path}.json.gz", gzip.open)):
            if os.path.isfile(path):
                with opener(path, "rb") as file:
                    return orjson.loads(file.read())
        return None


class AwsSession(botocore.session.Session):  # type: ignore[misc]
    """The settings also reach the clients that botocore makes by itself, for a profile's role or login."""

    def __init__(self, settings: Mapping[str, Any], environment: Environment) -> None:
        # botocore would rank AWS_DEFAULT_PROFILE above AWS_PROFILE.
        super().__init__(session_vars={"profile": (None, None, None, None)})
        self._settings = settings
        self.environment = environment
        self.lazy_register_component("data_loader", self._loader)  # not now: it reads the profile
        check_replies(self)
        log_calls(self)
        self.register("after-call", note_iam_action)

    def _loader(self) -> Any:
        loader = create_loader(self.get_config_variable("data_path"))
        loader.file_loader = _ModelLoader()
        return loader

    def create_client(self, service_name: str, config: Any = None, **options: Any) -> Any:
        settings, endpoint = self._settings, self._endpoint(service_name)
        # As in the provider, a custom endpoint wins over these.
        variants = {
            name: False if endpoint else settings.get(name) or None
            for name in ("use_fips_endpoint", "use_dualstack_endpoint")
        }
        options |= {"endpoint_url": endpoint, "verify": self._verify()}
        plain = super().create_client

        def create(proxies: Mapping[str, str] | None) -> Any:
            merged = (config or Config()).merge(Config(**variants, proxies=proxies))
            return plain(service_name, config=merged, **options)

        try:
            client = create({} if self.environment.sandbox else None)
            _ = parse.urlsplit(
                client.meta.endpoint_url
            ).port  # botocore would read a bad one only as it signs
            if any(settings.get(name) is not None for name in ("http_proxy", "https_proxy", "no_proxy")):
                client = create(self._proxies(client.meta.endpoint_url))
        except ValueError as exception:
            raise Error(
                "Invalid AWS settings", f"Could not set up the {service_name} client: {exception}"
            ) from None
        has_bundle = options["verify"] is not None or self.get_config_variable("ca_bundle")
        if client.meta.endpoint_url.startswith("https:") and not has_bundle:
            _trust_the_system(client)
        return client

    def _endpoint(self, service: str) -> str | None:
        """None leaves it to botocore, which reads AWS_ENDPOINT_URL and the profile as the provider does."""
        if self.environment.sandbox:
            return self.environment.sandbox
        for endpoints in self._settings.get("endpoints") or ():
            if url := endpoints.get(service) or endpoints.get(_ALIASES.get(service)):
                return str(url if "://" in url else f"https://{url}")
        name = service.upper()
        if service in ("dynamodb", "s3", "sts") and not self.environment.first(f"AWS_ENDPOINT_URL_{name}"):
            return self.environment.first(f"TF_AWS_{name}_ENDPOINT", f"AWS_{name}_ENDPOINT") or None
        return None

    def _verify(self) -> str | bool | None:
        if self._settings.get("insecure"):
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
            return False
        if not (bundle := self._settings.get("custom_ca_bundle")):
            return None
        path = os.path.expanduser(os.path.expandvars(str(bundle)))
        if not os.path.isfile(self.environment.path(path)):
            raise Error("Invalid AWS settings", f"There is no file {path}.", path=("custom_ca_bundle",))
        return self.environment.path(path)

    def _proxies(self, url: str) -> dict[str, str]:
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


def _trust_the_system(client: Any) -> None:
    """As Go does. botocore adds its own bundle to this context, but has no argument that takes one."""
    context = ssl.create_default_context()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Go accepts a private CA that has no keyUsage
    http = client._endpoint.http_session
    http._manager.connection_pool_kw["ssl_context"] = context
    http._get_ssl_context = lambda: context  # for connections through a proxy
