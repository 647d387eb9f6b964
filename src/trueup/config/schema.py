"""What a provider says that a block may hold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from trueup.values.types import ListType, MapType, ObjectType, SetType, Type

Nesting: TypeAlias = Literal["single", "group", "list", "set", "map"]


class Field(NamedTuple):
    """An attribute. With `nested` (protocol 6), `type` is that of the nested schema."""

    type: Type
    required: bool = False
    optional: bool = False
    computed: bool = False
    sensitive: bool = False
    write_only: bool = False
    deprecated: bool = False
    nested: Nested | None = None


class Nested(NamedTuple):
    schema: Schema
    nesting: Nesting
    min_items: int = 0
    max_items: int = 0  # 0 for no limit
    computed: bool = False  # the provider may fill in blocks where the configuration has none

    @property
    def type(self) -> Type:
        inner = self.schema.type
        if self.nesting == "list":
            return ListType(inner)
        if self.nesting == "set":
            return SetType(inner)
        return MapType(inner) if self.nesting == "map" else inner


@dataclass(frozen=True, eq=False)
class Schema:
    fields: Mapping[str, Field]
    blocks: Mapping[str, Nested] = field(default_factory=dict)
    version: int = 0
    # For a copy of another provider's schema, which release that is. A later one may have added attributes.
    follows: str = ""

    @cached_property
    def has_secrets(self) -> bool:
        """Whether it declares any attribute sensitive, at any depth."""
        nested = (*(f.nested for f in self.fields.values() if f.nested), *self.blocks.values())
        return any(f.sensitive for f in self.fields.values()) or any(n.schema.has_secrets for n in nested)

    @cached_property
    def type(self) -> ObjectType:
        members: dict[str, Field | Nested] = {**self.fields, **self.blocks}
        return ObjectType({name: members[name].type for name in sorted(members)})
