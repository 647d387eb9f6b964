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

    __hash__ = object.__hash__  # that of `Enum` is written in Python, and slow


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
    exact: bool = field(init=False, compare=False, repr=False)
    _hash: int = field(default=0, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "exact", all(map(is_exact, self.elements)))

    def __hash__(self) -> int:
        if not self._hash:
            object.__setattr__(self, "_hash", hash(self.elements))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            type(other) is TupleType and hash(self) == hash(other) and self.elements == other.elements
        )


@dataclass(frozen=True, slots=True)
class ObjectType:
    attributes: Mapping[str, Type]
    optional: frozenset[str] = frozenset()  # only in type constraints
    exact: bool = field(init=False, compare=False, repr=False)  # kept, as providers' types are large
    _hash: int = field(default=0, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "exact", not self.optional and all(map(is_exact, self.attributes.values())))

    def __hash__(self) -> int:
        if not self._hash:
            object.__setattr__(self, "_hash", hash(frozenset(self.attributes.items())))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            type(other) is ObjectType
            and hash(self) == hash(other)
            and (self.attributes, self.optional) == (other.attributes, other.optional)
        )


Type: TypeAlias = Primitive | ListType | SetType | MapType | TupleType | ObjectType
CollectionType: TypeAlias = ListType | SetType | MapType


def is_exact(type: Type) -> bool:
    """Whether it leaves nothing open: no `DYNAMIC` and no optional attribute at any depth."""
    if isinstance(type, Primitive):
        return type is not DYNAMIC
    if isinstance(type, ObjectType | TupleType):
        return type.exact
    return is_exact(type.element)
