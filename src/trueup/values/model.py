"""Values: plain Python where that serves, and thin subclasses where a type must be remembered.

| Terraform | Python |
|---|---|
| string, bool | `str`, `bool` |
| number | `int`, or `Decimal` when it is not whole; never `float` |
| tuple, object | `tuple`, `dict` (never changed once built); `Object` is a `dict` that knows its type |
| list, set, map | `List` and `Set` (tuples), `Map` (a dict) |
| null | `None`; `Null` where nothing around it knows its type |

A container that knows its type holds its nulls as `None`, so providers never meet `Null`.
Python says `True == 1`: compare values of unlike types with `equal`, not `==`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from trueup.values.types import DYNAMIC, STRING, ObjectType, Type

Value: TypeAlias = Any
Path: TypeAlias = tuple[str | int, ...]
Marks: TypeAlias = int  # these bits, or 0 for none
SENSITIVE = 1
EPHEMERAL = 2  # must not be stored either


class Null:
    """A null that remembers its type."""

    __slots__ = ("type",)

    def __init__(self, type: Type) -> None:
        self.type = type

    def __eq__(self, other: object) -> bool:
        return other is None or isinstance(other, Null)

    def __hash__(self) -> int:
        return hash(None)

    def __repr__(self) -> str:
        return f"Null({self.type})"


class Origin(NamedTuple):
    """The attribute that an unknown waits for."""

    address: str
    attribute: str
    reason: str = ""  # set where an effect, not the object's own change, makes it unknown


class Unknown:
    """A value known only after apply. What is derived from unknowns joins their origins."""

    __slots__ = ("not_null", "origins", "type")

    def __init__(
        self, type: Type = DYNAMIC, origins: frozenset[Origin] = frozenset(), not_null: bool = False
    ) -> None:
        self.type = type
        self.origins = origins
        self.not_null = not_null

    def __repr__(self) -> str:
        return f"Unknown({self.type})"


class Sensitive:
    """Wraps a value that must not be shown, as it is sensitive, ephemeral or both.

    It may sit at any depth, but never directly in another.
    """

    __slots__ = ("marks", "value")

    def __init__(self, value: Value, marks: Marks = SENSITIVE) -> None:
        if isinstance(value, Sensitive):
            value, marks = value.value, marks | value.marks
        self.value: Value = value
        self.marks: Marks = marks

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sensitive) and bool(self.value == other.value)

    def __hash__(self) -> int:
        return hash(Sensitive)

    def __repr__(self) -> str:
        return "(sensitive value)"


class AbsentText(str):
    """An empty string that stands for something absent, or text with one built into it.

    It acts as its text. Selecting it keeps it, building text from it gives another, and choosing a
    fallback drops it. So whoever would publish it can tell.
    """

    cause: str  # such as: aws_instance.web is stopped, so it has no public_ip
    temporary: bool  # whether a value is expected to come back

    def __new__(cls, text: str, cause: str, temporary: bool) -> AbsentText:
        self = super().__new__(cls, text)
        self.cause = cause
        self.temporary = temporary
        return self


class List(tuple[Value, ...]):
    element: Type = STRING

    def __new__(cls, items: Iterable[Value], element: Type) -> List:
        self = tuple.__new__(cls, items)
        if element is not STRING:  # an attribute of its own costs a tuple some 180 bytes
            self.element = element
        return self


class Set(tuple[Value, ...]):
    """Distinct elements in Terraform's order. Build one with `make_set`, which sees to both."""

    element: Type = STRING

    def __new__(cls, items: Iterable[Value], element: Type) -> Set:
        self = tuple.__new__(cls, items)
        if element is not STRING:  # an attribute of its own costs a tuple some 180 bytes
            self.element = element
        return self


class Map(dict[str, Value]):
    __slots__ = ("element",)

    def __init__(self, items: Mapping[str, Value] | Iterable[tuple[str, Value]], element: Type) -> None:
        super().__init__(items)
        self.element = element


class Object(dict[str, Value]):
    """Has every attribute of its type. Where that says `DYNAMIC`, the attribute's value tells."""

    __slots__ = ("type",)

    def __init__(self, items: Mapping[str, Value] | Iterable[tuple[str, Value]], type: ObjectType) -> None:
        self.update(items)  # quicker than `super().__init__`, and a plan makes several for each resource
        self.type = type

    def replace(self, changes: Mapping[str, Value]) -> Object:
        return Object({**self, **changes}, self.type)
