"""State format 4, laid out as Terraform writes it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

import orjson

from trueup import TERRAFORM_LEVEL
from trueup.config.addresses import Address, ModuleInstance, ProviderAddress, key_order, module_text
from trueup.config.parse_address import parse_module, parse_provider_address
from trueup.diagnostics import Error
from trueup.state.fields import InvalidField, field, rest
from trueup.state.instances import object_from_json, object_to_json
from trueup.state.limits import MAX_DEPTH, check_size, too_deep
from trueup.state.model import NOTHING, State, Stored, StoredOutput
from trueup.values.convert import ConversionError
from trueup.values.json import dumps, from_json, loads, to_json, type_from_json, type_to_json
from trueup.values.numbers import number_text
from trueup.values.ops import type_of

_FILE_FIELDS = frozenset({"version", "terraform_version", "serial", "lineage", "outputs", "resources"})
_OUTPUT_FIELDS = frozenset({"value", "type", "sensitive"})
_RESOURCE_FIELDS = frozenset({"module", "mode", "type", "name", "each", "provider", "instances"})
_GO_ESCAPES = [(character.encode(), b"\\u%04x" % ord(character)) for character in "<>&\u2028\u2029"]
_LARGE = 1 << 24  # characters. In a smaller state, sharing repeats saves too little to be worth its time.
_EMPTY: list[Any] = []  # nothing that is read from a state is added to


class Damaged(Error):
    """The bytes are no state of any version."""


def parse(data: bytes | None, name: str) -> State:
    """Only None, which says that nothing was ever stored, is taken for the empty state."""
    if data is None:
        return State()
    check_size(len(data), name)
    try:
        # Each form of a large state is let go as soon as the next exists.
        text = _text(data)
        del data
        document = _document(text, name)
        del text
        return _state(document)
    except InvalidField as damage:
        cause = damage.cause
    except RecursionError:
        cause = "it is nested too deeply"
    raise Damaged(
        "The state is damaged",
        f"{name} cannot be read: {cause}.\nRestore it from its backup or an earlier version of it.",
    )


def _text(data: bytes) -> str:
    if not data:
        raise InvalidField("it has 0 bytes")
    if too_deep(data):
        raise InvalidField(f"it is nested more than {MAX_DEPTH} levels deep")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidField("it is not valid UTF-8") from None


def _document(text: str, name: str) -> dict[str, Any]:
    try:
        document = loads(text, partial(_with_repeats_shared, {}) if len(text) > _LARGE else None)
    except (ValueError, ArithmeticError, Error) as exception:
        line = getattr(exception, "lineno", None)
        raise InvalidField("it is not valid JSON" + (f" (line {line})" if line else "")) from None
    if not isinstance(document, dict):
        raise InvalidField("it is not a JSON object")
    if "encrypted_data" in document or "encryption_version" in document:
        raise Error(
            "Encrypted state is not supported",
            f"{name} was encrypted by OpenTofu. Migrate it to unencrypted state with OpenTofu first.",
        )
    version = document.get("version")
    if type(version) is not int:
        raise InvalidField("it has no format version")
    if version != 4:
        way_out = "Apply once with Terraform 0.13 to upgrade it." if version < 4 else "Upgrade trueup."
        raise Error("Unsupported state version", f"{name} has format {version}; trueup reads 4. {way_out}")
    return document


def _with_repeats_shared(texts: dict[str, str], data: dict[str, Any]) -> dict[str, Any]:
    """Much of a large state is the same ids and empty lists, over and over."""
    for name, item in data.items():
        if type(item) is str:
            data[name] = texts.setdefault(item, item)
        elif type(item) is list and not item:
            data[name] = _EMPTY
    return data


def _drained(items: list[Any]) -> Iterator[Any]:
    items.reverse()
    while items:
        yield items.pop()


def _state(document: dict[str, Any]) -> State:
    state = State(
        lineage=field(document, "lineage", str, ""),
        serial=field(document, "serial", int, 0),
        terraform_version=field(document, "terraform_version", str, ""),
        extra=dict(rest(document, _FILE_FIELDS)),
    )
    if not 0 <= state.serial < 2**64:
        raise InvalidField("its serial is out of range")
    if not re.fullmatch(
        r"(v?\d+(\.\d+)*([-+~]?[0-9A-Za-z][-+.~0-9A-Za-z]*)?)?", state.terraform_version[:200]
    ):
        raise InvalidField('"terraform_version" is not a version')
    for name, output in field(document, "outputs", dict, {}).items():
        state.outputs[name] = _output(name, output)
    resource_extra: dict[Address, Mapping[str, Any]] = {}
    # Terraform takes a missing list for an empty one, but always writes it. So its absence is damage.
    for index, resource in enumerate(_drained(field(document, "resources", list))):
        try:
            _read_resource(resource, state.objects, resource_extra)
        except InvalidField as damage:
            raise InvalidField(f"in resources[{index}], {damage.cause}") from None
    state.resource_extra = resource_extra
    return state


def _output(name: str, data: Any) -> StoredOutput:
    try:
        value = from_json(data["value"], type_from_json(data["type"]))
    except (AttributeError, ConversionError, LookupError, TypeError, ValueError):
        raise InvalidField(f'the output "{name}" has no value that fits its type') from None
    return StoredOutput(value, field(data, "sensitive", bool, False), rest(data, _OUTPUT_FIELDS))


@lru_cache(maxsize=4096)
def _module(text: str) -> ModuleInstance:
    try:
        return parse_module(text) if text else ()
    except Error:
        raise InvalidField('"module" is not a module address') from None


@lru_cache(maxsize=256)
def _provider(text: str) -> ProviderAddress:
    try:
        return parse_provider_address(text)
    except Error:
        raise InvalidField('"provider" is not a provider address') from None


def _read_resource(
    data: Any, objects: dict[Address, Stored], extras: dict[Address, Mapping[str, Any]]
) -> None:
    if type(data) is not dict:
        raise InvalidField("the entry is not an object")
    mode = data.get("mode")
    if mode not in ("managed", "data"):
        raise InvalidField('"mode" is neither "managed" nor "data"')
    module = _module(field(data, "module", str, ""))
    type_, name = field(data, "type", str), field(data, "name", str)
    instances = field(data, "instances", list)
    if "provider" not in data and any(type(item) is dict and "provider" in item for item in instances):
        raise Error(
            "Providers with for_each are not supported",
            f"In the state, each instance of {type_}.{name} has a provider instance of its own, which only "
            "OpenTofu can use. Give these resources provider configurations with plain aliases first.",
        )
    provider = _provider(field(data, "provider", str))
    if extra := rest(data, _RESOURCE_FIELDS):
        extras[Address(module, mode, type_, name)] = extra
    for item in _drained(instances):
        stored = object_from_json(item, provider)
        key, deposed = item.get("index_key"), item.get("deposed") or ""
        if not (key is None or type(key) is str or (type(key) is int and key >= 0)):
            raise InvalidField('"index_key" is neither a string nor a whole number')
        if deposed and (type(deposed) is not str or len(deposed) != 8):
            raise InvalidField('"deposed" is not a key of eight characters')
        address = Address(module, mode, type_, name, key, deposed)
        if objects.setdefault(address, stored) is not stored:
            raise InvalidField(f"{address} appears twice")


def outputs_to_json(state: State) -> dict[str, Any]:
    outputs = {}
    for name, output in sorted(state.outputs.items()):
        type = type_of(output.value)
        data = {"value": to_json(output.value, type), "type": type_to_json(type)}
        outputs[name] = data | ({"sensitive": True} if output.sensitive else {}) | dict(output.extra)
    return outputs


def serialize(state: State) -> bytes:
    document = {
        "version": 4,
        "terraform_version": state.terraform_version or TERRAFORM_LEVEL,
        "serial": state.serial,
        "lineage": state.lineage,
        "outputs": outputs_to_json(state),
        "resources": _resources(state),
        "check_results": None,
        **state.extra,
    }
    data = encode(document, indent=True)
    for character, escape in _GO_ESCAPES:
        if character[:1] in data:  # a search for one byte is far quicker
            data = data.replace(character, escape)
    return data


def _resources(state: State) -> list[dict[str, Any]]:
    groups: dict[tuple[Any, ...], list[Address]] = {}
    for address in state.objects:
        groups.setdefault(address[:4], []).append(address)
    modules = {module: module_text(module) for module in {group[0] for group in groups}}
    providers: dict[ProviderAddress, str] = {}
    resources = []
    for group in sorted(groups, key=lambda group: (modules[group[0]], group[1:])):
        module, mode, type, name = group
        addresses = groups[group]
        if len(addresses) > 1:
            addresses.sort(key=lambda address: (key_order(address.key), address.deposed))
        provider = state.objects[addresses[0]].provider
        data: dict[str, Any] = {"module": modules[module]} if module else {}
        data["mode"], data["type"], data["name"] = mode, type, name
        data["provider"] = providers.get(provider) or providers.setdefault(provider, str(provider))
        data["instances"] = [object_to_json(state.objects[a], a.key, a.deposed) for a in addresses]
        if state.resource_extra:
            data.update(state.resource_extra.get(Address(*group), NOTHING))
        resources.append(data)
    return resources


def encode(data: Any, indent: bool = False) -> bytes:
    """JSON with exact numbers, and a final newline."""
    try:
        options = orjson.OPT_APPEND_NEWLINE | (orjson.OPT_INDENT_2 if indent else 0)
        return orjson.dumps(data, default=_plain, option=options)
    except TypeError:
        # orjson refuses integers past 64 bits, half a surrogate pair and very deep nesting.
        return (dumps(data, indent=2 if indent else None) + "\n").encode(errors="backslashreplace")


def _plain(value: object) -> object:
    if isinstance(value, Decimal):
        return orjson.Fragment(number_text(value))
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple):
        return list(value)
    raise TypeError(type(value).__name__)


def same_content(a: State, b: State) -> bool:
    # Outputs are compared as text, because Python takes `true` for 1 and a list for a set.
    return (
        a.objects == b.objects
        and {"check_results": None, **a.extra} == {"check_results": None, **b.extra}
        and a.resource_extra == b.resource_extra
        and encode(outputs_to_json(a)) == encode(outputs_to_json(b))
    )
