"""A backend's settings: from its block, from -backend-config, and as `init` remembers them."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from trueup import TERRAFORM_LEVEL
from trueup.backends.table import BackendType, backend_type
from trueup.config.model import BackendBlock
from trueup.diagnostics import Error, Range, Source, did_you_mean
from trueup.environment import Environment
from trueup.hcl.body import content
from trueup.hcl.json import parse_json_file
from trueup.hcl.parser import parse_expression, parse_file
from trueup.hcl.source import read_source
from trueup.hcl.syntax import Body
from trueup.lang.evaluate import literal_value
from trueup.state.files import write_private
from trueup.values.convert import ConversionError, convert
from trueup.values.json import dumps, implied, loads, plain_json, to_json
from trueup.values.model import Value
from trueup.values.ops import is_null, type_text
from trueup.values.text import go_quote
from trueup.values.types import DYNAMIC, STRING, ObjectType, Primitive, Type


class BackendSettings(NamedTuple):
    type: str
    arguments: Mapping[str, Any]  # plain JSON, with no nulls

    def __repr__(self) -> str:  # the arguments may hold keys
        return f"Settings({self.type})"


IMPLICIT = BackendSettings("local", {})


def _argument(name: str, value: Value, backend: BackendType, range: Range | None = None) -> Any:
    within = backend.arguments
    if is_null(value):
        return None
    if name not in within.attributes:
        hint = backend.hints.get(name) or did_you_mean(name, within.attributes)
        raise Error("Unsupported argument", f'The backend takes no argument named "{name}".{hint}', range)
    type = within.attributes[name]
    if isinstance(type, ObjectType) and isinstance(value, dict):
        nested = backend._replace(arguments=type)
        return _without_nulls({key: _argument(key, item, nested, range) for key, item in value.items()})
    try:
        return plain_json(convert(value, type))
    except ConversionError:
        raise Error(
            "Invalid backend configuration", f'"{name}" must be a {type_text(type)}.', range
        ) from None


def _without_nulls(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in sorted(arguments.items()) if value is not None}


def from_value(name: str, arguments: Mapping[str, Value]) -> BackendSettings:
    backend = backend_type(name)
    return BackendSettings(name, _without_nulls({n: _argument(n, v, backend) for n, v in arguments.items()}))


def from_block(block: BackendBlock, overrides: Iterable[str] = ()) -> BackendSettings:
    backend = backend_type(block.type, block.range)
    arguments = _body(block.body, backend)
    for text in overrides:
        arguments |= _override(text, backend)
    return BackendSettings(block.type, _without_nulls(arguments))


def _body(body: Body, backend: BackendType) -> dict[str, Any]:
    attributes, blocks = content(body, dict.fromkeys(backend.blocks, 0))
    nested: dict[str, Any] = {}
    for block in blocks:
        type = backend.arguments.attributes.get(block.type)
        if block.type not in backend.blocks or not isinstance(type, ObjectType):
            hint = " Assign it with an equals sign." if type else ""
            raise Error(
                "Unsupported block type", f'The backend takes no "{block.type}" block.{hint}', block.range
            )
        if block.type in nested:
            raise Error("Duplicate block", f'The backend takes one "{block.type}" block.', block.range)
        nested[block.type] = _without_nulls(_body(block.body, backend._replace(arguments=type, blocks=())))
    return nested | {
        name: _argument(name, literal_value(a.expression), backend, a.range) for name, a in attributes.items()
    }


def _override(text: str, backend: BackendType) -> dict[str, Any]:
    name, equals, value = text.partition("=")
    if not text:
        return {}
    if not equals:
        # Under this name its lines, which may hold keys, are not quoted in errors.
        source = Source(f"<value of -backend-config={text}>", read_source(text).text)
        return _body((parse_json_file if text.endswith(".json") else parse_file)(source), backend)
    name = name.strip()
    if isinstance(backend.arguments.attributes.get(name, STRING), Primitive):
        return {name: _argument(name, value, backend)}
    expression = parse_expression(Source(f"<value for -backend-config {name}>", value))
    return {name: _argument(name, literal_value(expression), backend)}


_RECORD = "terraform.tfstate"  # in the data folder


class Remembered(NamedTuple):
    """What `init`, of any of the three tools, left in the data folder."""

    type: str
    config: Mapping[str, Any]
    hash: int  # of the block alone, without -backend-config

    def __repr__(self) -> str:
        return f"Remembered({self.type})"

    @property
    def settings(self) -> BackendSettings:
        return from_value(
            self.type, implied(_dynamics(self.config, backend_type(self.type).arguments, _bare))
        )

    def describes(self, block: BackendSettings) -> bool:
        """Whether the block is as it was then."""
        # The hash covers unset arguments too, so it differs between versions. The stored nulls name them.
        layouts = _layout(backend_type(block.type).arguments), self.config
        return self.type == block.type and any(
            _covers(layout, block.arguments) and self.hash == _hash(block, layout) for layout in layouts
        )


def _path(environment: Environment) -> Path:
    return Path(environment.path(environment.data_dir, _RECORD))


def recall(environment: Environment) -> Remembered | None:
    try:
        document = loads(_path(environment).read_bytes() or b"{}")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValueError:
        document = None
    match document:
        case {"backend": {"type": str(type), "config": dict(config), "hash": int(hash)}} if type:
            return Remembered(type, config, hash)
        case dict() if not any(document.get(name) for name in ("backend", "remote", "state_store")):
            return None
    raise Error(
        "The backend record is damaged",
        f"{Path(environment.data_dir, _RECORD)} does not say which backend was set up. "
        "Run: trueup init -reconfigure",
    )


def remember(environment: Environment, block: BackendSettings | None, settings: BackendSettings) -> None:
    """Unset arguments are left out, because each tool refuses the names that only the other has."""
    if block is None:
        _path(environment).unlink(missing_ok=True)
        return
    hash = _hash(block, _layout(backend_type(block.type).arguments))
    config = _dynamics(settings.arguments, backend_type(settings.type).arguments, _typed)
    backend = {"type": settings.type, "config": config, "hash": hash}
    _path(environment).parent.mkdir(parents=True, exist_ok=True)
    write_private(
        _path(environment),
        dumps({"version": 3, "terraform_version": TERRAFORM_LEVEL, "backend": backend}, 2).encode(),
    )


def _dynamics(data: Any, type: Type | None, change: Callable[[Any], Any]) -> Any:
    """Changes each argument that may have any type. The record holds those together with their types."""
    if isinstance(type, ObjectType) and isinstance(data, dict):
        return {name: _dynamics(item, type.attributes.get(name), change) for name, item in data.items()}
    return change(data) if type is DYNAMIC else data


def _typed(data: Any) -> Any:
    return to_json(implied(data), DYNAMIC)


def _bare(data: Any) -> Any:
    return data.get("value") if isinstance(data, dict) else data


def _layout(type: Type) -> Any:
    return {name: _layout(t) for name, t in type.attributes.items()} if isinstance(type, ObjectType) else None


def _covers(layout: Any, arguments: Mapping[str, Any]) -> bool:
    return isinstance(layout, dict) and all(
        name in layout
        and (not isinstance(value, dict) or layout[name] is None or _covers(layout[name], value))
        for name, value in arguments.items()
    )


def _hash(block: BackendSettings, layout: Any) -> int:
    text = _hashed(block.arguments, backend_type(block.type).arguments, layout)
    return zlib.crc32(f"<{go_quote(block.type)};{text};>".encode())


def _hashed(value: Any, type: Type | None, layout: Any) -> str:
    """The text that Terraform takes the checksum of."""
    if value is None:
        return "~"
    if isinstance(value, bool):
        return "T" if value else "F"
    if isinstance(value, str):
        return go_quote(value)
    if type is DYNAMIC and isinstance(value, list | dict):  # a tuple or an object, as it was written
        parts = value if isinstance(value, list) else [value[key] for key in sorted(value)]
        return "<" + "".join(f"{_hashed(part, DYNAMIC, None)};" for part in parts) + ">"
    if isinstance(value, list):
        return "[" + "".join(f"{_hashed(item, None, None)};" for item in value) + "]"
    if isinstance(type, ObjectType):
        layout = layout or _layout(type)
        items = (_hashed(value.get(name), type.attributes.get(name), layout[name]) for name in sorted(layout))
        return "<" + "".join(f"{item};" for item in items) + ">"
    if isinstance(value, dict):
        return "{" + "".join(f"{go_quote(k)}:{_hashed(value[k], None, None)};" for k in sorted(value)) + "}"
    return str(value)
