"""What the state already holds, or an `import` block is about to bring into it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.resources import records
from trueup.aws.route53.spelling import bare_id
from trueup.aws.route53.types import DELEGATION_SET, RECORD, ZONE
from trueup.config.addresses import Address
from trueup.diagnostics import Error
from trueup.dns.recordset import RecordKey
from trueup.engine.engine import Engine
from trueup.operations.native import key_of
from trueup.state.model import State


class ManagedObjects:
    def __init__(self, engine: Engine, state: State) -> None:
        self._engine = engine
        stored = {address: item.attributes or {} for address, item in state.objects.items()}
        self._objects: dict[Address, Mapping[str, Any]] = dict(self._coming(engine, state)) | stored

    def _coming(self, engine: Engine, state: State) -> Iterator[tuple[Address, Mapping[str, Any]]]:
        for request in engine.wanted_imports(state, (RECORD, ZONE, DELEGATION_SET)):
            if request.address.type == RECORD:
                with suppress(Error):  # a plan will report it
                    yield request.address, records.wanted_by(request)
            elif request.id or isinstance(request.identity, dict):
                yield request.address, {"id": request.id or request.identity.get("zone_id")}

    def holder(self, type: str, id: str) -> Address | None:
        return next((a for a in self._with_id(type, id) if a.mode == "managed"), None)

    def reference(self, address: Address | None, attribute: str) -> str:
        """Nothing where the root module cannot refer to it."""
        if address and not (address.module or address.deposed) and address.resource in self._engine.blocks:
            return f"{address}.{attribute}"
        return ""

    def is_read(self, type: str, id: str, attribute: str) -> bool:
        reads = {
            (address.resource, name) for address in self._with_id(type, id) for name in (attribute, None)
        }
        return any(reads & block.reads for block in self._engine.blocks.values())

    def records(self, zone: LiveZone) -> set[RecordKey]:
        return {
            key_of(attributes, zone.name)
            for address, attributes in self._objects.items()
            if address.type == RECORD and bare_id(attributes.get("zone_id") or "") == zone.id
        }

    def labels(self, type: str) -> set[str]:
        """Those in use in the root module, or that a `moved` or `removed` block there names."""
        root = self._engine.root
        targets = [*(moved.source for moved in root.moved), *(removed.target for removed in root.removed)]
        used = [resource[2:] for resource in root.resources]
        used += [(address.type, address.name) for address in self._objects if not address.module]
        used += [target.resource[1:] for target in targets if target.resource]
        return {label for its_type, label in used if its_type == type}

    def _with_id(self, type: str, id: str) -> Iterator[Address]:
        for address, attributes in self._objects.items():
            if address.type == type and bare_id(attributes.get("id") or "") == id:
                yield address
