"""Calls to a state server. Each ends by its deadline, with all its retries."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from trueup import http
from trueup.diagnostics import Error, redact_urls
from trueup.environment import Environment
from trueup.http import Reply, Retries
from trueup.state.limits import call_seconds, check_size

if TYPE_CHECKING:
    from ssl import SSLContext


class Unanswered(Error):
    """The request may or may not have had its effect."""


def invalid(detail: str) -> Error:
    return Error("Invalid backend configuration", detail)


def failure(action: str, cause: object, kind: type[Error] = Error) -> Error:
    return kind("Backend request failed", redact_urls(f"Could not {action} ({cause})."))


class Server:
    def __init__(
        self,
        environment: Environment,
        headers: Mapping[str, str],
        retries: Retries,
        tls: SSLContext | None = None,
    ) -> None:
        if environment.sandbox:
            raise Error(
                "State outside the sandbox",
                "The sandbox cannot stand in for a state server, and asks no real one. Give the data source "
                'a copy of the state, with backend = "local".',
            )
        if not all(value.isprintable() for value in headers.values()):
            raise invalid("The token or a header holds a line break or another control character.")
        self._headers, self._retries, self._tls = headers, retries, tls
        self._seconds = call_seconds(environment)

    def call(
        self,
        action: str,
        method: str,
        url: str,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        *,
        retries: Retries | None = None,
        is_done: Callable[[], bool] | None = None,
    ) -> Reply:
        """For what is repeated, and for `is_done`, see `http.call`."""
        options = http.Options(method, {**self._headers, **(headers or {})}, body, self._tls)
        try:
            return http.call(
                url,
                self._seconds,
                options,
                retries or self._retries,
                awaited=f"the backend, to {action}",
                check_size=lambda size: check_size(size, redact_urls(url)),
                is_done=is_done,
            )
        except http.Untrusted as error:
            raise failure(action, error) from None
        except http.GaveUp as error:
            cause = str(error)
            if error.is_overdue:
                cause = f"no whole answer within TRUEUP_BACKEND_TIMEOUT, {self._seconds} s"
            raise failure(action, cause, Unanswered if error.may_have_acted else Error) from None
