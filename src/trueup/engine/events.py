"""What the engine tells whoever shows progress. Every call comes from the deciding thread."""

from __future__ import annotations

from typing import Literal, TypeAlias

from trueup.config.addresses import Address
from trueup.values.model import Object

Operation: TypeAlias = Literal["refresh", "import", "read", "create", "update", "delete"]


class Observer:
    """Shows nothing. Values come with sensitive top-level attributes wrapped, so `id` is safe to print."""

    def started(self, address: Address, operation: Operation, value: Object | None) -> None: ...

    def finished(self, address: Address, operation: Operation, value: Object | None) -> None: ...

    def failed(self, address: Address, operation: Operation) -> None: ...

    def provisioner_output(self, address: Address, line: str) -> None: ...

    def waiting(self) -> None:
        """The engine has nothing to do until a call returns. Repeated about once a second."""
