"""One entry of a resource's `instances`, in format 4."""

from __future__ import annotations

import base64
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from trueup.config.addresses import ProviderAddress, key_order
from trueup.state.fields import InvalidField, field, rest
from trueup.state.model import Stored
from trueup.values.model import Path
from trueup.values.types import DYNAMIC, ListType, MapType, ObjectType, SetType, TupleType, Type

_OBJECT_FIELDS = frozenset(
    {
        "index_key",
        "status",
        "deposed",
        "schema_version",
        "attributes",
        "sensitive_attributes",
        "identity_schema_version",
        "identity",
        "private",
        "dependencies",
        "create_before_destroy",
    }
)


def object_from_json(data: Any, provider: ProviderAddress) -> Stored:
    if type(data) is not dict:
        raise InvalidField("an instance is not an object")
    get = data.get
    attributes, status, identity = get("attributes"), get("status"), get("identity")
    if type(attributes) is not dict and (attributes is not None or type(get("attributes_flat")) is not dict):
        raise InvalidField('an instance has no "attributes"')
    if status not in (None, "", "tainted"):
        raise InvalidField('"status" is not "tainted"')
    if identity is not None and type(identity) is not dict:
        raise InvalidField('"identity" is not an object')
    dependencies, sensitive = (
        field(data, "dependencies", list, ()),
        field(data, "sensitive_attributes", list, ()),
    )
    if dependencies and set(map(type, dependencies)) != {str}:
        raise InvalidField('"dependencies" is not a list of addresses')
    if sensitive and not all(type(steps) is list and all(map(_is_step, steps)) for steps in sensitive):
        raise InvalidField('"sensitive_attributes" is not a list of paths')
    return Stored(
        provider,
        attributes,
        field(data, "schema_version", int, 0),
        bool(status),
        tuple(sensitive),
        _private(field(data, "private", str, "")) if "private" in data else b"",
        _shared(tuple(dependencies)),
        "create_before_destroy" in data and field(data, "create_before_destroy", bool, False),
        identity,
        field(data, "identity_schema_version", int, 0),
        rest(data, _OBJECT_FIELDS),
    )


@lru_cache(maxsize=64)  # most objects of a type have the same
def _private(text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise InvalidField('"private" is not base64') from None


@lru_cache(maxsize=64)
def _shared(dependencies: tuple[str, ...]) -> tuple[str, ...]:
    """The instances of a block have the same."""
    return dependencies


def _is_step(step: Any) -> bool:
    match step:
        case {"type": "get_attr", "value": str()} | {"type": "index", "value": {"value": _}}:
            return True
    return False


def encode_paths(paths: Iterable[Path], type: Type) -> tuple[Any, ...]:
    """Paths into a value of this type, as `sensitive_attributes` has them.

    Below a dynamic attribute only the value can tell a map from an object, so pass the value's own type
    where there is one: otherwise a name is taken for an attribute.
    """
    return tuple(_steps(path, type) for path in sorted(set(paths), key=lambda p: [key_order(s) for s in p]))


def _steps(path: Path, type: Type) -> list[Any]:
    steps: list[Any] = []
    for step in path:
        if isinstance(step, str) and not isinstance(type, MapType):
            steps.append({"type": "get_attr", "value": step})
            type = type.attributes.get(step, DYNAMIC) if isinstance(type, ObjectType) else DYNAMIC
            continue
        steps.append(
            {
                "type": "index",
                "value": {"value": step, "type": "string" if isinstance(step, str) else "number"},
            }
        )
        if isinstance(type, TupleType) and isinstance(step, int) and step < len(type.elements):
            type = type.elements[step]
        else:
            type = type.element if isinstance(type, ListType | MapType | SetType) else DYNAMIC
    return steps


def object_to_json(stored: Stored, key: str | int | None = None, deposed: str = "") -> dict[str, Any]:
    data: dict[str, Any] = {} if key is None else {"index_key": key}
    if stored.tainted:
        data["status"] = "tainted"
    if deposed:
        data["deposed"] = deposed
    data["schema_version"] = stored.schema_version
    if stored.attributes is not None:
        data["attributes"] = stored.attributes
    data["sensitive_attributes"] = list(stored.sensitive_attributes)
    data["identity_schema_version"] = stored.identity_schema_version
    if stored.identity is not None:
        data["identity"] = stored.identity
    if stored.private:
        data["private"] = base64.b64encode(stored.private).decode()
    if stored.dependencies:
        data["dependencies"] = list(stored.dependencies)
    if stored.create_before_destroy:
        data["create_before_destroy"] = True
    if stored.extra:
        data.update(stored.extra)
        if stored.attributes is not None:
            data.pop("attributes_flat", None)
    return data
