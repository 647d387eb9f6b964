"""An object that is read whole has the attributes that the team's release of its provider would give it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from trueup.config.addresses import Address, ProviderAddress
from trueup.providers.protocol import Shape
from trueup.state.model import Stored
from trueup.values.model import Object
from trueup.values.types import ObjectType


class ReadShape:
    """As the shape in the state, but an attribute that the files may ask for by name stays readable.

    Their text decides that, as a name can be applied to an object far from the reference that gave it.
    """

    def __init__(self, shape: Shape, texts: Iterable[str]) -> None:
        self._shape, self._texts = shape, list(texts)
        self._droppable: dict[tuple[object, ...], set[str]] = {}  # by provider, mode and type

    def fit(self, provider: ProviderAddress, address: Address, value: Object) -> Object:
        kind = provider.source, address.mode, address.type
        if kind not in self._droppable:
            lacking = self._left_out(provider, address, dict.fromkeys(value))
            self._droppable[kind] = {name for name in lacking if not self._is_named(name)}
        if not self._droppable[kind]:
            return value
        dropped = self._droppable[kind] & self._left_out(provider, address, value)
        types = {name: type for name, type in value.type.attributes.items() if name not in dropped}
        return Object({name: value[name] for name in types}, ObjectType(types))

    def _left_out(
        self, provider: ProviderAddress, address: Address, attributes: dict[str, object]
    ) -> set[str]:
        stored = self._shape(address, Stored(provider, attributes))
        return attributes.keys() - (stored.attributes or ())

    def _is_named(self, name: str) -> bool:
        pattern = re.compile(rf'[."]{name}\b')
        return any(name in text and pattern.search(text) for text in self._texts)
