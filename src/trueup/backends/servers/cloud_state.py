"""The state and the lock of one workspace in HCP Terraform."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import Any
from urllib.parse import quote

from trueup import TERRAFORM_LEVEL
from trueup.backends.base import Store
from trueup.backends.local import FileLog, LocalFolder, side_path
from trueup.backends.servers.cloud_api import Api, expecting
from trueup.backends.servers.cloud_workspace import Lock, Workspace, can_share_states, read_workspace
from trueup.backends.servers.server import Unanswered, failure
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.environment import Environment
from trueup.state.files import write_private
from trueup.state.format import encode, outputs_to_json, parse
from trueup.state.locks import Conflict, Locked, maybe_left, maybe_taken, not_released, read_info, taken_over
from trueup.state.model import State


class CloudBackend(Store):
    def __init__(self, api: Api, organization: str, workspace: str, environment: Environment) -> None:
        self._id = f"{organization}/{workspace}"  # what Terraform's force-unlock takes
        name = f"{api.host}/{self._id}"
        side = side_path(environment, name)
        super().__init__(
            name, FileLog(side / "journal"), LocalFolder(side / "history"), environment.directory
        )
        self._api, self._environment = api, environment
        self._path = f"organizations/{quote(organization, '')}/workspaces/{quote(workspace, '')}"
        self._lock: Lock | None = None  # while this run holds it
        self._is_behind = False  # a save failed, so the lock stays and no run plans from the old state
        self._kept_lock = side / "kept-lock"  # holds that lock's reason, by which `state push` knows it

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
        return read_workspace(action, document)

    @cached_property
    def _workspace(self) -> Workspace:
        return self._describe()

    def require_local_execution(self) -> None:
        mode = self._workspace.execution_mode
        if mode != "local" and not self._environment.force_local_backend:
            raise Error(
                "Unsupported feature",
                f'trueup does not support remote execution, and {self.name} has the mode "{mode}". '
                "A run here would lack the variables and credentials that the workspace holds.\n"
                'Set its execution mode to "local", or supply those and set TF_FORCE_LOCAL_BACKEND=1.',
            )

    def check_version(self, is_ignored: bool) -> list[Diagnostic]:
        wanted = self._workspace.terraform_version
        if self._workspace.execution_mode == "local" or can_share_states(wanted):
            return []
        title = "Incompatible Terraform version"
        detail = (
            f'{self.name} runs Terraform "{wanted}", and trueup writes the state as {TERRAFORM_LEVEL} does.'
        )
        if is_ignored:
            return [warning(title, detail)]
        raise Error(title, f"{detail} Change the workspace's version, or pass -ignore-remote-version.")

    def load(self) -> bytes | None:
        action, path = f"read {self.name}", f"workspaces/{self._workspace.id}/current-state-version"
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

    def _replace(self, data: bytes) -> None:
        try:
            super()._replace(data)
        except Conflict:
            self._set_behind(False)
            raise
        except BaseException:
            self._set_behind(True)
            raise
        self._set_behind(False)

    def take_over(self, state: State) -> None:
        super().take_over(state)
        self._set_behind(False)  # also where nothing was sent, as the save that seemed to fail had landed

    def _set_behind(self, is_behind: bool) -> None:
        if self._lock is None:
            return
        self._is_behind = is_behind
        with suppress(OSError):  # without the file, `state push` asks for `force-unlock` first
            if is_behind:
                self._kept_lock.parent.mkdir(parents=True, exist_ok=True)
                write_private(self._kept_lock, self._lock.reason.encode())
            else:
                self._kept_lock.unlink(missing_ok=True)

    def _way_back(self, file: str, error: Error) -> str:
        way_back = super()._way_back(file, error)
        if not self._is_behind:
            return way_back
        unlock = f"trueup force-unlock {self._id}"
        if self._lock and self._lock.reason:
            return (
                f"{way_back}\nThe workspace stays locked until then, so that no run plans from the old "
                f'state. To push from another folder, run "{unlock}" first.'
            )
        return (
            "The workspace stays locked, so that no run plans from the old state. When the cause is mended, "
            f"run:\n  trueup state push -lock=false {file}\n  {unlock}"
        )

    def _save(self, data: bytes) -> None:
        with ExitStack() as held:
            # The server takes a state only from the holder of the lock, even where the user asked for none.
            if self._lock is None:
                with suppress(Locked):  # the holder may be this same user
                    held.enter_context(self.lock("save"))
            self._require_unchanged(old := self.load())
            action, path = f"write {self.name}", f"workspaces/{self._workspace.id}/state-versions"

            def is_stored() -> bool:
                return self.load() == data

            try:
                document = self._api.call(action, "POST", path, self._version(data, old), is_done=is_stored)
            except Unanswered:
                raise
            except Error:  # a proxy may have spoilt only the reply
                with suppress(Error):
                    if is_stored():
                        return
                raise
            if "data" not in (document or {}) and not is_stored():
                raise failure(action, "the server does not give that state back")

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
        if self._lock is not None and (lock := self._describe().lock) != self._lock:
            if lock is not None:
                raise taken_over(self.name)
            self._require_unchanged(self.load())
            self._lock = None  # it was forced open, and nobody has used it: a save takes it again

    def _act(
        self, action: str, is_done: Callable[[], bool], document: object = None
    ) -> dict[str, Any] | None:
        """None where the lock is not as the action needs it."""
        path = f"workspaces/{self._workspace.id}/actions/{action}"
        return self._api.call(f"{action} {self.name}", "POST", path, document, 409, is_done)

    def _lock_id(self, info: bytes) -> str:
        return self._id

    def _acquire(self, info: bytes) -> None:
        self._release()  # if the last release failed, a long run must not stay shut out by its own lock
        about = read_info(info)
        _ = self._workspace  # a failure to find the workspace has left no lock
        reason = f"Locked by trueup: {about['Operation']}, {about['Who']}, {about['ID']}"
        is_repeat = False

        def is_ours() -> bool:
            nonlocal is_repeat
            is_repeat, lock = True, self._describe().lock
            if lock is None or lock.reason != reason:
                return False
            self._lock, self._is_behind = lock, False
            return True

        try:
            document = self._act("lock", is_ours, {"reason": reason})
            if document is not None and not (self._lock and self._lock.reason == reason):
                self._lock, self._is_behind = read_workspace(f"lock {self.name}", document).lock, False
        except Unanswered as error:
            raise maybe_taken(error, self._id) from None
        except Error:  # a proxy may have spoilt only the reply
            with suppress(Error):
                if is_ours():
                    return
            raise
        if document is None:
            self._lock, self._is_behind = self._reclaimed(about["Operation"], is_repeat), True

    def _reclaimed(self, operation: str, is_repeat: bool) -> Lock:
        """The lock that a failed save kept, for the run that can store the state. Raises for any other."""
        lock = self._describe().lock or Lock("", "")
        if lock == self._lock:  # a later pass of `watch`
            return lock
        self._lock = None
        way_out = f"If that run is dead, use:\n  trueup force-unlock {self._id}"
        if self._was_kept_here(lock):
            if operation == "state-push":
                return lock
            way_out = (
                'That run could not save its state. Store the file that it named with "trueup state push", '
                f"or give that up with:\n  trueup force-unlock {self._id}"
            )
        if is_repeat and not lock.reason:
            way_out = maybe_left(self._id)
        raise Locked(encode({"ID": self._id, "Who": lock.holder, "Info": lock.reason}), way_out)

    def _was_kept_here(self, lock: Lock) -> bool:
        try:
            return bool(lock.reason) and lock.reason.encode() == self._kept_lock.read_bytes()
        except OSError:
            return False

    def _release(self) -> None:
        if self._lock is None or self._is_behind:
            return
        ours = self._lock
        try:
            # The server lets any run with the same token unlock, so the reason is compared here.
            lock: Lock | None = ours
            with suppress(Error):
                lock = self._describe().lock
            if lock == ours:
                document = self._act("unlock", lambda: self._describe().lock != ours)
                lock = self._describe().lock if document is None else None
            if lock == ours:
                raise failure(f"unlock {self.name}", "HTTP 409")
        except Error as error:
            raise not_released(error, self._id) from None
        self._lock = None
        if lock is not None:
            raise taken_over(self.name)

    def force_unlock(self, id: str) -> None:
        if id != self._id:
            raise Error("Failed to unlock the state", f"The lock's id is {self._id}, not {id}.")
        lock = self._workspace.lock
        if self._act("force-unlock", lambda: self._describe().lock != lock) is None:
            raise Error("Failed to unlock the state", f"{self.name} is not locked.")

    def delete(self, force: bool) -> None:
        method, path = "DELETE", self._path
        if not force and self._workspace.has_safe_delete:
            self._release()  # the server refuses that for a locked workspace, and for one with objects
            method, path = "POST", f"{self._path}/actions/safe-delete"
        self._api.call(f"delete {self.name}", method, path, is_done=lambda: not self.exists())
        self._lock = None  # it went with the workspace
        self.journal.clear()
