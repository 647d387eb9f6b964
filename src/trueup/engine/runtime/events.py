"""What the engine tells whoever shows progress. Every call comes from the deciding thread."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, TypeAlias

from trueup.config.addresses import Address
from trueup.secrets import Secrets
from trueup.state.model import Stored
from trueup.values.json import implied
from trueup.values.model import Path, Value
from trueup.values.ops import find
from trueup.values.paths import at

Operation: TypeAlias = Literal[
    "refresh", "import", "read", "create", "update", "delete", "open", "renew", "close"
]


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
