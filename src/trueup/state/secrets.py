"""The sensitive texts that a state holds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from trueup.secrets import SecretName, Secrets
from trueup.state.model import State, StoredOutput
from trueup.values.json import implied
from trueup.values.model import Path, Set, Value
from trueup.values.ops import find
from trueup.values.paths import at


def stored_secrets(state: State) -> Iterator[str]:
    yield from stored_names(state)
    for stored in state.objects.values():
        if stored.sensitive_attributes:
            value = implied(stored.attributes)
            # In JSON a dynamic attribute is wrapped, beside its type.
            for path in filter(None, stored.sensitive_paths):
                whole = at(value, path[:1])
                is_wrapped = isinstance(whole, dict) and whole.keys() == {"type", "value"}
                yield from find(at(whole["value"] if is_wrapped else whole, path[1:]), str)


def stored_names(state: State) -> Iterator[SecretName]:
    for stored in state.objects.values():
        if stored.sensitive_attributes:
            yield from secret_names(stored.attributes, stored.sensitive_paths)


def secret_names(attributes: Mapping[str, Any] | None, paths: Iterable[Path]) -> Iterator[SecretName]:
    """What gives away the sensitive name or id of a zone or a record, and carries no mark.

    A record's `fqdn` and `id` cannot be marked: Terraform would plan to take the mark off again, and an
    output or a `for_each` that reads them would be refused. So they are hidden wherever they are shown.
    """
    if not attributes or "zone_id" not in attributes:
        return
    marked = {path[0] for path in paths if path}
    telling = []
    if "name" in marked and attributes.get("name"):
        telling.append("fqdn" if "fqdn" in attributes else "name")
    if "zone_id" in marked:
        telling.append("zone_id")
    if "fqdn" in attributes and marked & {"name", "zone_id", "type", "set_identifier"}:
        telling.append("id")
    yield from (SecretName(text) for name in telling if isinstance(text := attributes.get(name), str))


def names_in(state: State) -> Secrets:
    return Secrets(stored_names(state))


def shown_outputs(state: State, names: Secrets | None = None) -> dict[str, StoredOutput]:
    """Those that hold a sensitive name are marked."""
    names = names or names_in(state)
    return {
        name: output._replace(sensitive=output.sensitive or has_name(output.value, names))
        for name, output in state.outputs.items()
    }


def paths_naming(value: Value, names: Secrets, path: Path = ()) -> Iterator[Path]:
    if not names:
        return
    if isinstance(value, dict) and not (path and any(map(names.are_in, value))):
        for key, item in value.items():
            yield from paths_naming(item, names, (*path, key))
    elif isinstance(value, tuple) and not isinstance(value, Set):
        for index, item in enumerate(value):
            yield from paths_naming(item, names, (*path, index))
    elif isinstance(value, dict) or any(map(names.are_in, find(value, str))):
        yield path


def has_name(value: Value, names: Secrets) -> bool:
    return any(paths_naming(value, names, ("value",)))
