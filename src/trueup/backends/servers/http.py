"""The `http` backend, which GitLab serves: one URL for the state, and two for its lock."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from trueup.backends.base import Store, Workspaces
from trueup.backends.local import FileLog, LocalFolder, side_path
from trueup.backends.servers.http_settings import Endpoint, HttpSettings, read_settings
from trueup.backends.servers.server import Unanswered, failure
from trueup.diagnostics import Error, redact_urls
from trueup.environment import Environment
from trueup.http import Reply, Retries
from trueup.state.locks import Locked, maybe_left, maybe_taken, not_released, read_info, taken_over
from trueup.state.model import DEFAULT_WORKSPACE

_LOCKED = (409, 423)
_PAGE = "the answer is a web page; does a proxy ask for a sign-in?"


class HttpBackend(Store):
    def __init__(self, settings: HttpSettings, environment: Environment) -> None:
        parts = urlsplit(settings.update.url)
        side = side_path(environment, f"{parts.netloc.rpartition('@')[2]}{parts.path}?{parts.query}")
        journal, history = FileLog(side / "journal"), LocalFolder(side / "history")
        super().__init__(redact_urls(settings.update.url), journal, history, environment.directory)
        self._settings = settings
        self._info = b""  # of the lock that this run holds
        self._read_back = b""  # the last save, as the server gave it back

    def _call(
        self, verb: str, endpoint: Endpoint, body: bytes | None, *expected: int, once: bool = False
    ) -> Reply:
        headers = {}
        if body is not None:
            digest = base64.b64encode(hashlib.md5(body, usedforsecurity=False).digest()).decode()
            headers = {"Content-Type": "application/json", "Content-MD5": digest}
        action = f"{verb} {self.name}"
        reply = self._settings.server.call(
            action, *endpoint, body, headers, retries=Retries(0) if once else None
        )
        if reply.status not in expected:
            hint = '; check "username" and "password"' if reply.status in (401, 403) else ""
            raise failure(action, f"HTTP {reply.status}{hint}")
        return reply

    def load(self) -> bytes | None:
        reply = self._call("read", self._settings.update._replace(method="GET"), None, 200, 204, 404)
        return reply.body or None if reply.status == 200 else None

    def _save(self, data: bytes) -> None:
        if (stored := self.load()) != self._read_back:
            if Reply(200, stored or b"").is_page:
                raise failure(f"read {self.name}", _PAGE)
            self._require_unchanged(stored)
        method, url = self._settings.update
        if self._info:
            parts = urlsplit(url)
            query = "&".join(filter(None, (parts.query, f"ID={read_info(self._info)['ID']}")))
            url = parts._replace(query=query).geturl()
        try:
            reply = self._call("write", Endpoint(method, url), data, 200, 201, 204, *_LOCKED)
            if reply.status in _LOCKED:
                raise taken_over(self.name)
        except Error:
            with suppress(Error):
                if self._is_stored(data):  # only the reply was lost
                    return
            raise
        # The protocol's reply proves nothing: whatever stands before the server may answer 200 too.
        try:
            is_stored = self._is_stored(data)
        except Unanswered:
            is_stored = not reply.is_page
        if not is_stored:
            cause = _PAGE if reply.is_page else f"HTTP {reply.status}, but it does not give that state back"
            raise failure(f"write {self.name}", cause)

    def _is_stored(self, data: bytes) -> bool:
        stored = self.load() or b""
        try:  # some servers keep the JSON and not its bytes
            if stored != data and json.loads(stored) != json.loads(data):
                return False
        except (RecursionError, ValueError):
            return False
        self._read_back = stored
        return True

    def _require_lock(self) -> None:
        """The protocol cannot ask who holds the lock. The server compares the id when the state is saved."""

    def _acquire(self, info: bytes) -> None:
        if self._settings.lock is None:
            return
        self._release()  # if the last release failed, a long run must not stay shut out by its own lock
        id = read_info(info)["ID"]
        try:
            reply = self._call("lock", self._settings.lock, info, 200, *_LOCKED)
        except Unanswered as error:
            try:  # the only way to look is to ask again: a lock that was made is found by its id
                reply = self._call("lock", self._settings.lock, info, 200, *_LOCKED, once=True)
            except Error:
                raise maybe_taken(error, id) from None
            reply = reply._replace(is_repeat=True)
        if reply.status == 200 and reply.is_page:
            raise failure(f"lock {self.name}", _PAGE)
        holder = read_info(reply.body).get("ID")
        if reply.status in _LOCKED and holder != id:
            if reply.is_repeat and not holder:
                raise Locked(reply.body, maybe_left(id))
            raise Locked(reply.body, f"If that run is dead, use:\n  trueup force-unlock {holder or 'ID'}")
        self._info = info

    def _release(self) -> None:
        if not self._info or self._settings.unlock is None:
            return
        try:
            reply = self._unlock(self._settings.unlock, self._info)
        except Error as error:
            raise not_released(error, read_info(self._info)["ID"]) from None
        self._info = b""
        # After a lost reply, the repeated request finds no lock, or already the next run's.
        if reply.status in _LOCKED and not reply.is_repeat:
            raise taken_over(self.name)

    def _unlock(self, endpoint: Endpoint, info: bytes) -> Reply:
        reply = self._call("unlock", endpoint, info, 200, 404, *_LOCKED)
        if reply.status == 200 and reply.is_page:
            raise failure(f"unlock {self.name}", _PAGE)
        if reply.status == 404 and not reply.is_repeat:
            raise failure(f"unlock {self.name}", "HTTP 404")
        return reply

    def force_unlock(self, id: str) -> None:
        if self._settings.unlock is None:
            raise Error("Failed to unlock the state", 'The backend has no "unlock_address".')
        reply = self._unlock(self._settings.unlock, json.dumps({"ID": id}).encode())
        if reply.status in _LOCKED and not (reply.is_repeat and read_info(reply.body).get("ID") is None):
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
