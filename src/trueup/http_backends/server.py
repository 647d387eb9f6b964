"""Calls to a state server. Each ends by its deadline, with all its retries."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from trueup import logs
from trueup.concurrency import waiting_for
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.install.web import shown
from trueup.state.limits import call_seconds, check_size

if TYPE_CHECKING:
    from ssl import SSLContext

_log = logs.Log("trueup.state")


class Reply(NamedTuple):
    status: int
    body: bytes


class Retries(NamedTuple):
    limit: int = 2
    first_wait: int = 1  # seconds, doubled each time
    longest_wait: int = 30


def invalid(detail: str) -> Error:
    return Error("Invalid backend configuration", detail)


def failure(action: str, cause: object) -> Error:
    return Error("Backend request failed", shown(f"Could not {action} ({cause})."))


def side_path(environment: Environment, address: str) -> Path:
    """These servers hold a state and nothing else, so what belongs beside it stays in the data folder."""
    name = hashlib.sha256(address.encode()).hexdigest()[:16]
    return Path(environment.path(environment.data_dir, "trueup", name))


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
        repeatable: bool = True,
    ) -> Reply:
        """One that is not `repeatable` is sent again only after HTTP 429, which says it had no effect."""
        from trueup.install.transport import Options, request

        options = Options(method, {**self._headers, **(headers or {})}, body, self._tls, is_single=True)
        deadline = time.monotonic() + self._seconds
        for attempt in range(self._retries.limit + 1):
            try:
                left = deadline - time.monotonic()
                with waiting_for(f"the backend, to {action}"), request(url, "", left, options) as response:
                    data = bytearray()
                    for piece in response.pieces:
                        data += piece
                        check_size(len(data), shown(url))
                result: Reply | OSError = Reply(response.status, bytes(data))
                _log.debug("Backend call", method=method, status=response.status, attempt=attempt + 1)
                again = response.status == 429 or (repeatable and response.status in (500, 502, 503, 504))
            except OSError as error:
                result, again = error, repeatable
            wait = min(self._retries.first_wait * 2**attempt, self._retries.longest_wait)
            if not again or attempt == self._retries.limit or time.monotonic() + wait >= deadline:
                break
            time.sleep(wait)
        if isinstance(result, Reply):
            return result
        if time.monotonic() >= deadline:
            raise failure(action, f"no whole answer within TRUEUP_BACKEND_TIMEOUT, {self._seconds} s")
        raise failure(action, result)
