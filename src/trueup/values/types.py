"""Terraform's types."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import TypeAlias


class Primitive(Enum):
    STRING = "string"
    NUMBER = "number"
    BOOL = "bool"
    DYNAMIC = "dynamic"


STRING = Primitive.STRING
NUMBER = Primitive.NUMBER
BOOL = Primitive.BOOL
DYNAMIC = Primitive.DYNAMIC


@dataclass(frozen=True, slots=True)
class ListType:
    element: Type


@dataclass(frozen=True, slots=True)
class SetType:
    element: Type


@dataclass(frozen=True, slots=True)
class MapType:
    element: Type


@dataclass(frozen=True, slots=True)
class TupleType:
    elements: tuple[Type, ...]


@dataclass(frozen=True, slots=True)
class ObjectType:
    attributes: Mapping[str, Type]
    optional: frozenset[str] = frozenset()  # only in type constraints
    exact: bool = field(init=False, compare=False, repr=False)  # kept, as providers' types are large

    def __post_init__(self) -> None:
        object.__setattr__(self, "exact", not self.optional and all(map(is_exact, self.attributes.values())))

    def __hash__(self) -> int:
        return hash(frozenset(self.attributes.items()))


Type: TypeAlias = Primitive | ListType | SetType | MapType | TupleType | ObjectType
CollectionType: TypeAlias = ListType | SetType | MapType


def is_exact(type: Type) -> bool:
    """Whether it leaves nothing open: no `DYNAMIC` and no optional attribute at any depth."""
    if isinstance(type, Primitive):
        return type is not DYNAMIC
    if isinstance(type, ObjectType):
        return type.exact
    if isinstance(type, TupleType):
        return all(map(is_exact, type.elements))
    return is_exact(type.element)
