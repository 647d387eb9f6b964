"""The ephemeral resources that are open, to be renewed in time and closed in the end."""

from __future__ import annotations

import time
from dataclasses import dataclass

from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic, Error
from trueup.engine.graph.nodes import EphemeralNode
from trueup.engine.runtime.error_context import as_warnings, placed
from trueup.engine.runtime.events import Observer
from trueup.providers.protocol import Lease, Provider


@dataclass(eq=False)
class OpenResource:
    block: EphemeralNode
    address: Address
    provider: Provider
    lease: Lease


class Leases:
    def __init__(self) -> None:
        self.open: list[OpenResource] = []  # oldest first
        self._renewable: set[OpenResource] = set()

    def add(self, resource: OpenResource) -> None:
        self.open.append(resource)
        self.renewed(resource, resource.lease)

    def take_due(self) -> list[OpenResource]:
        """Each is given once, until it has been `renewed`."""
        due = [each for each in self._renewable if (each.lease.renew_at or 0) <= time.time()]
        self._renewable.difference_update(due)
        return due

    def renewed(self, resource: OpenResource, lease: Lease) -> None:
        resource.lease = lease
        if lease.renew_at is not None:
            self._renewable.add(resource)

    def close(self, observer: Observer, keep: int = 0) -> list[Diagnostic]:
        """All but the oldest `keep`. The newest goes first, as its provider may be using an older one."""
        found: list[Diagnostic] = []
        while len(self.open) > keep:
            resource = self.open.pop()
            self._renewable.discard(resource)
            address = resource.address
            observer.started(address, "close", "")
            try:
                said = resource.provider.close_ephemeral(address, resource.lease)
                observer.finished(address, "close", "")
            except Error as error:
                said = error.diagnostics
                observer.failed(address, "close")
            found += as_warnings(placed(said, resource.block, address))  # the work itself is done
        return found
