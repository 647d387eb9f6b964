"""What a state holds. Attributes stay as JSON until a provider reads them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from types import MappingProxyType
from typing import Any, NamedTuple

from trueup.config.addresses import Address, ProviderAddress
from trueup.values.model import Path, Value

DEFAULT_WORKSPACE = "default"
NOTHING: Mapping[str, Any] = MappingProxyType({})


class Stored(NamedTuple):
    """One object."""

    provider: ProviderAddress
    attributes: Mapping[str, Any] | None  # None where `extra` has the old `attributes_flat`
    schema_version: int = 0
    tainted: bool = False
    # As in the file: lists of get_attr and index steps. `sensitive_paths` gives them as paths.
    sensitive_attributes: tuple[Any, ...] = ()
    private: bytes = b""
    dependencies: tuple[str, ...] = ()
    create_before_destroy: bool = False
    identity: Mapping[str, Any] | None = None
    identity_schema_version: int = 0
    extra: Mapping[str, Any] = NOTHING  # fields that trueup does not know, kept as they came

    @property
    def sensitive_paths(self) -> tuple[Path, ...]:
        return tuple(map(_path, self.sensitive_attributes)) if self.sensitive_attributes else ()


def _path(steps: list[Any]) -> Path:
    """A step into a set has the element itself for its key, so the path ends at the set."""
    keys = (s["value"] if s["type"] == "get_attr" else s["value"]["value"] for s in steps)
    return tuple(takewhile(lambda key: type(key) in (str, int), keys))


class StoredOutput(NamedTuple):
    value: Value  # without marks
    sensitive: bool = False
    extra: Mapping[str, Any] = NOTHING


@dataclass
class State:
    lineage: str = ""  # empty until first written
    serial: int = 0
    objects: dict[Address, Stored] = field(default_factory=dict)
    outputs: dict[str, StoredOutput] = field(default_factory=dict)
    terraform_version: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict)
    resource_extra: Mapping[Address, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        return not self.objects and not self.outputs

    def set_extra(self, name: str, value: dict[str, Any] | None) -> None:
        """None drops the field. The mapping is replaced, as copies of the state may share it."""
        others = {other: kept for other, kept in self.extra.items() if other != name}
        self.extra = others if value is None else others | {name: value}

    def copy(self) -> State:
        return replace(self, objects=dict(self.objects), outputs=dict(self.outputs))
