"""What the engine tells whoever shows progress. Every call comes from the deciding thread."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from trueup import activity
from trueup.activity import Count
from trueup.config.addresses import Address
from trueup.providers.changes import Change
from trueup.secrets import Secrets
from trueup.state.model import Stored
from trueup.values.json import implied
from trueup.values.model import Path, Value
from trueup.values.ops import find
from trueup.values.paths import at

Operation: TypeAlias = Literal[
    "refresh", "import", "read", "create", "update", "delete", "open", "renew", "close"
]
_READING = "Reading objects"


class Observer:
    """Shows nothing. An `id` is safe to print, and empty where there is none."""

    def started(self, address: Address, operation: Operation, id: str) -> None: ...

    def finished(self, address: Address, operation: Operation, id: str) -> None: ...

    def failed(self, address: Address, operation: Operation) -> None: ...

    def provisioner_started(self, address: Address, type: str) -> None: ...

    def provisioner_output(self, address: Address, type: str, line: str) -> None: ...

    def provisioner_finished(self, address: Address, type: str, *, failed: bool) -> None: ...

    def draining(self, address: Address, cause: str, until: int | None) -> None:
        """Its step waits, as resolvers may still use the old answer of the resource `cause`.

        `until` is None if the time is sensitive.
        """

    def waiting(self) -> None:
        """The engine has nothing to do until a call returns. Repeated about once a second."""


class Tally(Observer):
    """Counts the operations for a status display, which calls `counts` and `under_way` on its own thread."""

    def __init__(self) -> None:
        self._reading = Count(_READING, 0, is_even=False)
        self._applying: Count | None = None
        self._unfinished: dict[Address, bool] = {}  # whether each change writes

    def started(self, address: Address, operation: Operation, id: str) -> None:
        self._reading.total += 1

    def finished(self, address: Address, operation: Operation, id: str) -> None:
        self._count(address, operation)

    def failed(self, address: Address, operation: Operation) -> None:
        self._count(address, operation)

    def expect(self, changes: Sequence[Change], seconds: float) -> None:
        """These are about to be applied, and should take so long."""
        self._unfinished = {change.address: change.writes for change in changes}
        self._applying = Count("Applying changes", len(changes), seconds, is_even=False)

    def pause(self) -> None:
        """Ends one stage of a run, such as its plan."""
        self._reading, self._applying = Count(_READING, 0, is_even=False), None

    def counts(self) -> list[Count]:
        if applying := self._applying:
            return [applying]
        reading = self._reading
        # Route 53 answers a whole list at once, and meanwhile has a count of its own that moves.
        return [reading] if reading.done < reading.total and not activity.counts() else []

    def under_way(self) -> list[str]:
        """Rows to show below the count."""
        return []

    def _count(self, address: Address, operation: Operation) -> None:
        """A replacement counts once, when its new object is made."""
        self._reading.advance()
        is_change = operation in ("create", "update", "delete")
        if self._applying and is_change and self._unfinished.get(address) == (operation != "delete"):
            del self._unfinished[address]
            self._applying.advance()


def shown_id(value: Value, sensitive: Iterable[Path], names: Secrets) -> str:
    """Providers build ids from arguments, so one can hold a secret without being marked."""
    id = value.get("id") if value else None
    if not isinstance(id, str) or names.are_in(id):
        return ""
    secrets = [text for path in sensitive for text in find(at(value, path), str) if text]
    return "" if secrets and Secrets(secrets, shortest=1).are_in(id) else id


def stored_id(stored: Stored, names: Secrets) -> str:
    """The same before a provider has read the object. In JSON, a path holds only up to its attribute."""
    if not stored.sensitive_attributes:
        return shown_id(stored.attributes, (), names)
    return shown_id(implied(stored.attributes), (path[:1] for path in stored.sensitive_paths), names)
