"""Values, paths and diagnostics to and from a provider's messages."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from trueup.diagnostics import Diagnostic, Error, has_errors
from trueup.values.convert import ConversionError
from trueup.values.json import dumps, from_json, loads
from trueup.values.model import Path, Value
from trueup.values.types import ListType, MapType, ObjectType, SetType, Type

WARNING = 2


def pack(value: Value, type: Type) -> dict[str, bytes]:
    from trueup.values.msgpack import to_msgpack

    return {"msgpack": to_msgpack(value, type)}


def unpack(message: Any, type: Type) -> Value:
    from trueup.values.msgpack import from_msgpack

    try:
        if message.msgpack:
            return from_msgpack(message.msgpack, type)
        return from_json(loads(message.json), type) if message.json else None
    except (ConversionError, ValueError) as error:
        raise fault(f"It returned a value that does not fit its own schema: {error}.") from None


def raw_state(attributes: Mapping[str, Any] | None, flat: Mapping[str, str] | None = None) -> dict[str, Any]:
    return {"flatmap": flat} if attributes is None and flat else {"json": dumps(attributes or {}).encode()}


def without_removed(data: Any, type: Type) -> Any:
    """Stored JSON without the attributes that the schema has since dropped, which a provider refuses."""
    match type, data:
        case ObjectType(known), dict():
            return {key: without_removed(item, known[key]) for key, item in data.items() if key in known}
        case MapType(element), dict():
            return {key: without_removed(item, element) for key, item in data.items()}
        case ((ListType(element) | SetType(element)), list()):
            return [without_removed(item, element) for item in data]
    return data


def path_of(message: Any) -> Path:
    kinds = ((step, step.WhichOneof("selector")) for step in message.steps)
    return tuple(getattr(step, kind) for step, kind in kinds if kind)


def path_text(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")


def diagnostics_of(reply: Any) -> list[Diagnostic]:
    return [
        Diagnostic(
            found.summary,
            found.detail,
            severity="warning" if found.severity == WARNING else "error",
            path=path_of(found.attribute),
        )
        for found in reply.diagnostics
    ]


def checked(reply: Any) -> list[Diagnostic]:
    """A reply's warnings. Its errors are raised."""
    found = diagnostics_of(reply)
    if has_errors(found):
        raise Error.of(found)
    if has(reply, "deferred"):
        raise fault("It put the request off, which trueup had not allowed.")
    return found


def has(reply: Any, field: str) -> bool:
    """Old providers do not know every field."""
    return hasattr(reply, field) and bool(reply.HasField(field))


def fault(detail: str, path: Path = ()) -> Error:
    return Error(
        "Invalid answer from the provider",
        f"{detail} This is a bug in the provider; try another version of it.",
        path=path,
    )
