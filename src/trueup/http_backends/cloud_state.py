"""The state and the lock of one workspace in HCP Terraform."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote

from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.http_backends.cloud_api import Api, expecting
from trueup.http_backends.server import side_path
from trueup.state.backends.base import Store
from trueup.state.backends.local import FileLog, LocalFolder
from trueup.state.backends.locks import Locked, not_released, read_info, taken_over
from trueup.state.format import encode, outputs_to_json, parse


class Workspace(NamedTuple):
    """As the server describes it."""

    id: str
    execution_mode: str
    holder: str | None  # of the lock: a user, a team or a run. A lock has no id of its own


def _workspace(action: str, document: Mapping[str, Any] | None) -> Workspace:
    with expecting(action):
        data = (document or {})["data"]
        attributes = data["attributes"]
        mode = attributes.get("execution-mode") or ("remote" if attributes.get("operations") else "local")
        holder = (data.get("relationships") or {}).get("locked-by", {}).get("data") or {}
        return Workspace(quote(data["id"], ""), mode, holder.get("id", "") if attributes["locked"] else None)


class CloudBackend(Store):
    def __init__(self, api: Api, organization: str, workspace: str, environment: Environment) -> None:
        self._lock_id = f"{organization}/{workspace}"  # what Terraform's force-unlock takes
        name = f"{api.host}/{self._lock_id}"
        side = side_path(environment, name)
        super().__init__(
            name, FileLog(side / "journal"), LocalFolder(side / "history"), environment.directory
        )
        self._api, self._environment = api, environment
        self._path = f"organizations/{quote(organization, '')}/workspaces/{quote(workspace, '')}"
        self._holder: str | None = None  # who this run is to the server, while it holds the lock

    def exists(self) -> bool:
        return self._api.call(f"find {self.name}", "GET", self._path, unless=404) is not None

    def _describe(self) -> Workspace:
        action = f"find {self.name}"
        document = self._api.call(action, "GET", self._path, unless=404)
        if document is None:
            raise Error(
                "Workspace not found",
                f'{self.name} does not exist, or the token may not read it. "trueup init" creates a '
                'workspace that the block names, and "trueup workspace new" any other.',
            )
        return _workspace(action, document)

    @cached_property
    def _found(self) -> Workspace:
        return self._describe()

    def require_local_execution(self) -> None:
        mode = self._found.execution_mode
        if mode != "local" and not self._environment.force_local_backend:
            raise Error(
                "Unsupported feature",
                f'trueup does not support remote execution, and {self.name} has the mode "{mode}". '
                "A run here would lack the variables and credentials that the workspace holds.\n"
                'Set its execution mode to "local", or supply those and set TF_FORCE_LOCAL_BACKEND=1.',
            )

    def load(self) -> bytes | None:
        action, path = f"read {self.name}", f"workspaces/{self._found.id}/current-state-version"
        version = self._api.call(action, "GET", path, unless=404)
        if version is None:
            self._require_no_state(action)
            return None
        with expecting(action):
            return self._api.download(action, "" + version["data"]["attributes"]["hosted-state-download-url"])

    def _require_no_state(self, action: str) -> None:
        """The API also answers 404 to a token that may see the workspace and not its state."""
        with expecting(action):
            data = (self._api.call(action, "GET", self._path) or {})["data"]
            current = (data.get("relationships") or {}).get("current-state-version", {}).get("data")
        if current:
            raise Error("Failed to read the state", f"{self.name} has a state that the token may not read.")

    def _save(self, data: bytes) -> None:
        # The server takes a state only from the holder of the lock, even where the user asked for none.
        with self.lock("save") if self._holder is None else nullcontext():
            self._require_unchanged(old := self.load())
            try:
                path = f"workspaces/{self._found.id}/state-versions"
                self._api.call(f"write {self.name}", "POST", path, self._version(data, old))
            except Error:
                with suppress(Error):
                    if self.load() == data:  # only the reply was lost
                        return
                raise

    def _version(self, data: bytes, old: bytes | None) -> dict[str, Any]:
        state, follows = parse(data, self.name), False
        with suppress(Error):
            before = parse(old, self.name)
            follows = old is None or (state.lineage == before.lineage and state.serial > before.serial)
        outputs = {name: {"sensitive": False, **output} for name, output in outputs_to_json(state).items()}
        attributes = {
            "lineage": state.lineage,
            "serial": state.serial,
            "force": not follows,  # a migration or a push, which has made its own checks
            "md5": hashlib.md5(data, usedforsecurity=False).hexdigest(),
            "state": base64.b64encode(data).decode(),
            "json-state-outputs": base64.b64encode(encode(outputs)).decode(),
        }
        return {"data": {"type": "state-versions", "attributes": attributes}}

    def _require_lock(self) -> None:
        if self._holder is not None and (holder := self._describe().holder) != self._holder:
            if holder is not None:
                raise taken_over(self.name)
            self._require_unchanged(self.load())
            self._holder = None  # it was forced open, and nobody has used it: a save takes it again

    def _act(self, action: str, document: object = None) -> dict[str, Any] | None:
        """None where the lock is not as the action needs it."""
        path = f"workspaces/{self._found.id}/actions/{action}"
        return self._api.call(f"{action} {self.name}", "POST", path, document, unless=409)

    def _acquire(self, info: bytes) -> None:
        self._release()  # if the last release failed, a long run must not stay shut out by its own lock
        about = read_info(info)
        document = self._act("lock", {"reason": f"Locked by trueup: {about['Operation']}, {about['Who']}"})
        if document is None:
            raise Locked(
                encode({"ID": self._lock_id, "Who": self._describe().holder or ""}),
                f"If that run is dead, use:\n  trueup force-unlock {self._lock_id}",
            )
        self._holder = _workspace(f"lock {self.name}", document).holder

    def _release(self) -> None:
        if self._holder is None:
            return
        try:
            is_lost = self._act("unlock") is None and self._describe().holder is not None
        except Error as error:
            raise not_released(error, self._lock_id) from None
        self._holder = None
        if is_lost:
            raise taken_over(self.name)

    def force_unlock(self, id: str) -> None:
        if id != self._lock_id:
            raise Error("Failed to unlock the state", f"The lock's id is {self._lock_id}, not {id}.")
        if self._act("force-unlock") is None:
            raise Error("Failed to unlock the state", f"{self.name} is not locked.")

    def delete(self) -> None:
        self._api.call(f"delete {self.name}", "DELETE", self._path)
        self._holder = None  # the lock went with it
        self.journal.clear()
