"""Fetches a registry's documents and packages, and puts each failure in the installer's words."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from trueup.activity import waiting_for
from trueup.diagnostics import Error, redact_urls
from trueup.install.archives import MAX_BYTES
from trueup.install.observer import InstallObserver

if TYPE_CHECKING:
    from trueup.http import Response

DOCUMENT_SECONDS = 5 * 60
PACKAGE_SECONDS = 60 * 60
_MAX_DOCUMENT = 32 << 20


class NotFound(Error):
    pass


class Forbidden(Error):
    pass


class Reply(NamedTuple):
    url: str  # after any redirects
    location: str  # the X-Terraform-Get header
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            raise Error(
                "Invalid registry response", f"{redact_urls(self.url)} did not answer with JSON."
            ) from None


@contextmanager
def expecting(url: str) -> Iterator[None]:
    """For picking a reply apart: one of the wrong shape is the server's fault."""
    try:
        yield
    except (KeyError, IndexError, TypeError, AttributeError, ValueError):
        detail = f"The answer from {redact_urls(url)} lacks something that the protocol requires."
        raise Error("Invalid registry response", detail) from None


def get(url: str, token: str = "") -> Reply:
    with waiting_for(redact_urls(url)), _open(url, token, DOCUMENT_SECONDS) as response:
        body = bytearray()
        for piece in response.pieces:
            body += piece
            if len(body) > _MAX_DOCUMENT:
                raise _failure(url, "the answer is too large")
        return Reply(response.url, response.headers.get("X-Terraform-Get", ""), bytes(body))


def download(url: str, path: str, label: str, observer: InstallObserver) -> None:
    with (
        waiting_for(f"the download of {label}"),
        _open(url, "", PACKAGE_SECONDS) as response,
        open(path, "wb") as file,
        observer.download(label, response.length) as advance,
    ):
        for piece in response.pieces:
            advance(file.write(piece))
            if file.tell() > MAX_BYTES:
                raise _failure(url, "the file is too large")


def _failure(url: str, cause: object, kind: type[Error] = Error) -> Error:
    return kind("Download failed", redact_urls(f"Cannot fetch {url} ({cause})."))


@contextmanager
def _open(url: str, token: str, seconds: float) -> Iterator[Response]:
    from trueup.http import request

    try:
        with request(url, token, seconds) as response:
            if response.status == 404:
                raise NotFound("Download failed", f"There is nothing at {redact_urls(url)} (HTTP 404).")
            if response.status in (401, 403):
                cause = (
                    f"HTTP {response.status}; check the host's token, in TF_TOKEN_* or a credentials block"
                )
                raise _failure(url, cause, Forbidden)
            if response.status >= 300:
                raise _failure(url, f"HTTP {response.status}")
            yield response
    except OSError as error:
        raise _failure(url, error) from None
