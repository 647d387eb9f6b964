"""Progress, as messages of Terraform's machine-readable UI."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime
from time import monotonic
from typing import Any

from trueup.config.addresses import Address
from trueup.durations import moment_text
from trueup.engine.runtime.events import Operation, Tally
from trueup.render.json.messages import resource_json
from trueup.render.json.state import Document

# What it is called while it runs, and when it is done.
_WORDS: dict[Operation, tuple[str, str]] = {
    "read": ("Refreshing", "Refresh"),
    "create": ("Creating", "Creation"),
    "update": ("Modifying", "Modifications"),
    "delete": ("Destroying", "Destruction"),
    "open": ("Opening", "Opening"),
    "renew": ("Renewing", "Renewal"),
    "close": ("Closing", "Closing"),
}
_REMINDER = 10  # seconds between the "Still ..." messages of one operation


class JsonProgress(Tally):
    def __init__(self, write: Callable[[Document], None], clock: Callable[[], float] = monotonic) -> None:
        super().__init__()
        self._write = write
        self._clock = clock
        self._ids: dict[Address, str] = {}  # of the objects that are being refreshed
        self._began: dict[tuple[Address, Operation], float] = {}
        self._reminded: dict[tuple[Address, Operation], float] = {}  # oldest first

    def started(self, address: Address, operation: Operation, id: str) -> None:
        super().started(address, operation, id)
        if operation == "refresh":
            self._begin_refresh(address, id)
        elif operation in _WORDS:
            self._began[address, operation] = self._reminded[address, operation] = self._clock()
            self._hook("apply_start", address, f"{_WORDS[operation][0]}...", id, action=operation)

    def finished(self, address: Address, operation: Operation, id: str) -> None:
        super().finished(address, operation, id)
        if operation == "import":  # the format has only the refresh that ends it
            self._begin_refresh(address, id)
        if operation in ("import", "refresh"):
            self._hook("refresh_complete", address, "Refresh complete", self._ids.pop(address, ""))
        elif operation in _WORDS:
            self._end("apply_complete", address, operation, "complete", id)

    def failed(self, address: Address, operation: Operation) -> None:
        super().failed(address, operation)
        if operation in _WORDS:
            self._end("apply_errored", address, operation, "errored")

    def provisioner_started(self, address: Address, type: str) -> None:
        self._hook("provision_start", address, f"Provisioning with '{type}'...", provisioner=type)

    def provisioner_output(self, address: Address, type: str, line: str) -> None:
        text = f"({type}): {line}"
        self._hook("provision_progress", address, text, provisioner=type, output=line)

    def provisioner_finished(self, address: Address, type: str, *, failed: bool) -> None:
        end = "errored" if failed else "complete"
        self._hook(f"provision_{end}", address, f"({type}) Provisioning {end}", provisioner=type)

    def draining(self, address: Address, cause: str, until: int | None) -> None:
        text = f"Waiting until {moment_text(until)}, as the old answer of {cause} may be cached"
        end = until and datetime.fromtimestamp(until, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        self._hook("drain_start", address, text, cause=cause, until=end)

    def waiting(self) -> None:
        now = self._clock()
        while self._reminded and now - self._reminded[key := next(iter(self._reminded))] >= _REMINDER:
            del self._reminded[key]
            self._reminded[key] = now
            (address, operation), seconds = key, int(now - self._began[key])
            text = f"Still {_WORDS[operation][0].lower()}... [{_duration(seconds)} elapsed]"
            self._hook("apply_progress", address, text, action=operation, elapsed_seconds=seconds)

    def _begin_refresh(self, address: Address, id: str) -> None:
        self._ids[address] = id
        self._hook("refresh_start", address, "Refreshing state...", id)

    def _end(self, type: str, address: Address, operation: Operation, verdict: str, id: str = "") -> None:
        now = self._clock()
        self._reminded.pop((address, operation), None)
        seconds = int(now - self._began.pop((address, operation), now))
        text = f"{_WORDS[operation][1]} {verdict} after {_duration(seconds)}"
        self._hook(type, address, text, id, action=operation, elapsed_seconds=seconds)

    def _hook(self, type: str, address: Address, text: str, id: str = "", **fields: Any) -> None:
        resource = resource_json(address)
        if address.mode == "ephemeral":
            type = type.replace("apply_", "ephemeral_op_")
        if id:
            text, fields = f"{text} [id={id}]", {**fields, "id_key": "id", "id_value": id}
        hook = {"resource": resource, **fields}
        self._write({"@message": f"{resource['addr']}: {text}", "hook": hook, "type": type})


def _duration(seconds: int) -> str:
    minutes, rest = divmod(seconds, 60)
    return f"{minutes}m{rest}s" if minutes else f"{rest}s"
