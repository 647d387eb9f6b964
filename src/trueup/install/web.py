"""HTTP requests. A token goes only to the address that it was meant for, and into no message."""

from __future__ import annotations

import base64
import json
import re
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse
from typing import Any, NamedTuple
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urlsplit

from trueup import __version__
from trueup.diagnostics import Error
from trueup.install.archives import MAX_BYTES
from trueup.install.observer import InstallObserver

_TIMEOUT = 30
_MAX_DOCUMENT = 32 << 20
_RETRY_AFTER = (0.5, 2.0)


class NotFound(Error):
    pass


class Reply(NamedTuple):
    url: str  # after any redirects
    location: str  # the X-Terraform-Get header
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            raise Error("Invalid registry response", f"{shown(self.url)} did not answer with JSON.") from None


def shown(text: str) -> str:
    """The text with the passwords and queries taken out of any URLs in it."""
    return re.sub(r"(://)(?:[^/\s]*@)?([^?\s]*)(?:\?[^\s']*)?", r"\1\2", text)


@contextmanager
def expecting(url: str) -> Iterator[None]:
    """For picking a reply apart: one of the wrong shape is the server's fault."""
    try:
        yield
    except (KeyError, IndexError, TypeError, AttributeError, ValueError):
        detail = f"The answer from {shown(url)} lacks something that the protocol requires."
        raise Error("Invalid registry response", detail) from None


def get(url: str, token: str = "") -> Reply:
    with _open(url, token) as response:
        body = response.read(_MAX_DOCUMENT + 1)
        if len(body) > _MAX_DOCUMENT:
            raise _failure(url, "the answer is too large")
        return Reply(response.url, response.headers.get("X-Terraform-Get", ""), body)


def download(url: str, path: str, label: str, observer: InstallObserver, token: str = "") -> None:
    with _open(url, token) as response, open(path, "wb") as file:
        with observer.download(label, response.length) as advance:
            while piece := response.read(1 << 18):
                advance(file.write(piece))
                if file.tell() > MAX_BYTES:
                    raise _failure(url, "the file is too large")
        if response.length:
            raise _failure(url, "the connection closed early")


class _Redirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, request: urllib.request.Request, *rest: Any) -> Any:
        if urlsplit(rest[-1]).scheme not in ("https", request.type):
            raise URLError("it redirects to an address that is not HTTPS")
        return super().redirect_request(request, *rest)


def _failure(url: str, cause: object) -> Error:
    return Error("Download failed", shown(f"Cannot fetch {url} ({cause})."))


def _request(url: str, token: str) -> urllib.request.Request:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        raise URLError("only http and https addresses are followed")
    login, _, host = parts.netloc.rpartition("@")
    request = urllib.request.Request(parts._replace(netloc=host).geturl())
    request.add_header("User-Agent", f"trueup/{__version__}")
    if token or login:
        if not token.isprintable():  # the library's own complaint would quote it
            raise URLError("the token holds a line break or another control character")
        basic = base64.b64encode(unquote(login).encode()).decode()
        request.add_unredirected_header("Authorization", f"Bearer {token}" if token else f"Basic {basic}")
    return request


def _connect(request: urllib.request.Request) -> HTTPResponse:
    pauses = list(_RETRY_AFTER)
    while True:
        try:
            response: HTTPResponse = urllib.request.build_opener(_Redirects).open(request, timeout=_TIMEOUT)
            return response
        except HTTPError as error:
            error.close()
            if not pauses or error.code not in (429, 500, 502, 503, 504):
                raise
        time.sleep(pauses.pop(0))


@contextmanager
def _open(url: str, token: str) -> Iterator[HTTPResponse]:
    try:
        with _connect(_request(url, token)) as response:
            yield response
    except HTTPError as error:
        if error.code == 404:
            raise NotFound("Download failed", f"There is nothing at {shown(url)} (HTTP 404).") from None
        hint = (
            "; check the host's token, in TF_TOKEN_* or a credentials block"
            if error.code in (401, 403)
            else ""
        )
        raise _failure(url, f"HTTP {error.code}{hint}") from None
    except (OSError, HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        raise _failure(url, cause if isinstance(error, OSError) else type(error).__name__) from None
