"""The API of HCP Terraform, which Terraform Enterprise and other services offer too."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

from trueup.backends.servers.server import Server, failure, invalid
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.http import Reply, Retries
from trueup.install.cli_config import read_cli_config
from trueup.values.text import one_line

_JSON_API = "application/vnd.api+json"
_PATIENT = Retries(limit=30, longest_wait=15)  # as many as Terraform makes; the deadline ends them too


@contextmanager
def expecting(action: str) -> Iterator[None]:
    """For picking a reply apart: one of the wrong shape is the server's fault."""
    try:
        yield
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise failure(action, "the answer is not that of HCP Terraform's API") from None


class Api:
    def __init__(self, host: str, token: str, environment: Environment) -> None:
        self.host = host
        config = read_cli_config(environment)
        token = token or config.token(host)
        headers = {"Authorization": f"Bearer {token}", "Accept": _JSON_API}
        self._server = Server(environment, headers, _PATIENT)
        self._services: Mapping[str, str] | None = config.services.get(host)
        if not token:
            variable = "TF_TOKEN_" + host.replace("-", "__").replace(".", "_")
            raise invalid(f'There is no token for {host}. Set {variable}, or run "terraform login {host}".')

    @cached_property
    def _base(self) -> str:
        url, action = f"https://{self.host}/.well-known/terraform.json", f"find the API of {self.host}"
        with expecting(action):
            services = self._services or json.loads(self._checked(action, self._get(action, url, Retries())))
            return urljoin(url, services.get("tfe.v2") or services["tfe.v2.1"]).removesuffix("/") + "/"

    def _get(self, action: str, url: str, retries: Retries = _PATIENT) -> Reply:
        return self._server.call(action, "GET", url, retries=retries)

    def _checked(self, action: str, reply: Reply) -> bytes:
        if reply.status < 300:
            return reply.body
        cause = f"HTTP {reply.status}"
        with suppress(Error), expecting(action):
            first = json.loads(reply.body)["errors"][0]
            cause += f": {one_line(first.get('detail') or first['title'])[:300]}"
        if reply.status in (401, 403, 404):  # 404 also stands for "not allowed"
            cause += f"; check the token for {self.host}, and its permissions"
        raise failure(action, cause)

    def call(
        self,
        action: str,
        method: str,
        path: str,
        document: object = None,
        unless: int = 0,
        is_done: Callable[[], bool] | None = None,
    ) -> dict[str, Any] | None:
        """The document of the reply, or None where its status is `unless`. For `is_done`, see `Server`."""
        body = None if document is None else json.dumps(document).encode()
        headers = {"Content-Type": _JSON_API}
        reply = self._server.call(action, method, self._base + path, body, headers, is_done=is_done)
        if reply.status >= 400 and reply.is_repeat and is_done and is_done():  # an attempt landed late
            return {}
        if reply.status == unless:
            return None
        with expecting(action):
            return dict(json.loads(self._checked(action, reply) or b"{}"))

    def listing(self, action: str, path: str, query: Mapping[str, str]) -> list[Any]:
        items, page = [], 1
        while True:
            paged = urlencode({**query, "page[number]": page, "page[size]": 100})
            document = self.call(action, "GET", f"{path}?{paged}") or {}
            with expecting(action):
                items += document["data"]
                if (document.get("meta", {}).get("pagination", {}).get("next-page") or 0) <= page:
                    return items
            page += 1

    def download(self, action: str, url: str) -> bytes:
        """The API names another of its hosts, which wants the token too."""
        url = urljoin(self._base, url)
        if urlsplit(url).scheme not in ("https", urlsplit(self._base).scheme):
            raise failure(action, "its address is not HTTPS")
        reply = self._get(action, url)
        if reply.status < 300 and reply.is_page:
            raise failure(action, "the answer is a web page")
        return self._checked(action, reply)
