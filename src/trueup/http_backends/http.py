"""The `http` backend, which GitLab serves: one URL for the state, and two for its lock."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.http_backends.http_settings import Endpoint, HttpSettings, read_settings
from trueup.http_backends.server import Reply, failure, side_path
from trueup.install.web import shown
from trueup.state.backends.base import Store, Workspaces
from trueup.state.backends.local import FileLog, LocalFolder
from trueup.state.backends.locks import Locked, not_released, read_info, taken_over
from trueup.state.model import DEFAULT_WORKSPACE

_LOCKED = (409, 423)


class HttpBackend(Store):
    def __init__(self, settings: HttpSettings, environment: Environment) -> None:
        parts = urlsplit(settings.update.url)
        side = side_path(environment, f"{parts.netloc.rpartition('@')[2]}{parts.path}?{parts.query}")
        journal, history = FileLog(side / "journal"), LocalFolder(side / "history")
        super().__init__(shown(settings.update.url), journal, history, environment.directory)
        self._settings = settings
        self._info = b""  # of the lock that this run holds

    def _call(self, verb: str, endpoint: Endpoint, body: bytes | None, *expected: int) -> Reply:
        headers = {}
        if body is not None:
            digest = base64.b64encode(hashlib.md5(body, usedforsecurity=False).digest()).decode()
            headers = {"Content-Type": "application/json", "Content-MD5": digest}
        action = f"{verb} {self.name}"
        reply = self._settings.server.call(action, *endpoint, body, headers)
        if reply.status not in expected:
            hint = '; check "username" and "password"' if reply.status in (401, 403) else ""
            raise failure(action, f"HTTP {reply.status}{hint}")
        return reply

    def load(self) -> bytes | None:
        reply = self._call("read", self._settings.update._replace(method="GET"), None, 200, 204, 404)
        return reply.body or None if reply.status == 200 else None

    def _save(self, data: bytes) -> None:
        self._require_unchanged(self.load())
        method, url = self._settings.update
        if self._info:
            parts = urlsplit(url)
            query = "&".join(filter(None, (parts.query, f"ID={read_info(self._info)['ID']}")))
            url = parts._replace(query=query).geturl()
        try:
            if self._call("write", Endpoint(method, url), data, 200, 201, 204, *_LOCKED).status in _LOCKED:
                raise taken_over(self.name)
        except Error:
            with suppress(Error):
                if self.load() == data:  # only the reply was lost
                    return
            raise

    def _require_lock(self) -> None:
        """The protocol cannot ask who holds the lock. The server compares the id when the state is saved."""

    def _acquire(self, info: bytes) -> None:
        if self._settings.lock is None:
            return
        self._release()  # if the last release failed, a long run must not stay shut out by its own lock
        reply = self._call("lock", self._settings.lock, info, 200, *_LOCKED)
        holder = read_info(reply.body).get("ID")
        # After a lost reply, the repeated request finds the lock that the first one made.
        if reply.status in _LOCKED and holder != read_info(info)["ID"]:
            raise Locked(reply.body, f"If that run is dead, use:\n  trueup force-unlock {holder or 'ID'}")
        self._info = info

    def _release(self) -> None:
        if not self._info or self._settings.unlock is None:
            return
        id = read_info(self._info)["ID"]
        try:
            reply = self._call("unlock", self._settings.unlock, self._info, 200, *_LOCKED)
        except Error as error:
            raise not_released(error, id) from None
        self._info = b""
        if reply.status in _LOCKED:
            raise taken_over(self.name)

    def force_unlock(self, id: str) -> None:
        if self._settings.unlock is None:
            raise Error("Failed to unlock the state", 'The backend has no "unlock_address".')
        body = json.dumps({"ID": id}).encode()
        if self._call("unlock", self._settings.unlock, body, 200, *_LOCKED).status in _LOCKED:
            raise Error("Failed to unlock the state", f"{self.name} is not locked with the id {id}.")


class HttpWorkspaces(Workspaces):
    only = DEFAULT_WORKSPACE

    def __init__(self, given: Mapping[str, Any], environment: Environment) -> None:
        self._settings, self._environment = read_settings(given, environment), environment

    def names(self) -> list[str]:
        return [DEFAULT_WORKSPACE]

    def open(self, name: str) -> HttpBackend:
        if name != DEFAULT_WORKSPACE:
            raise Error(
                "Workspaces are not supported",
                f'The http backend holds one state, so it has no place for the workspace "{name}". Select '
                '"default", and give each state an address of its own.',
            )
        return HttpBackend(self._settings, self._environment)

    def delete(self, name: str) -> None:
        raise Error("Cannot delete this workspace", "The default workspace always exists.")
