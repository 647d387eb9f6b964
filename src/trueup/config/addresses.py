"""The names of modules, resources, instances and provider configurations."""

from __future__ import annotations

from functools import lru_cache
from json.encoder import encode_basestring
from typing import Literal, NamedTuple, TypeAlias

Key: TypeAlias = str | int | None
Mode: TypeAlias = Literal["managed", "data", "ephemeral"]
ModulePath: TypeAlias = tuple[str, ...]  # the calls from the root, with no instance keys
ModuleInstance: TypeAlias = tuple[tuple[str, Key], ...]

_MODE_PREFIXES = {"managed": "", "data": "data.", "ephemeral": "ephemeral."}


def key_text(key: Key) -> str:
    if key is None:
        return ""
    if isinstance(key, int):
        return f"[{key}]"
    return "[" + encode_basestring(key).replace("${", "$${").replace("%{", "%%{") + "]"


def key_order(key: Key) -> tuple[int, int, str]:
    """No key, then numbers, then strings."""
    if key is None:
        return 0, 0, ""
    return (1, key, "") if isinstance(key, int) else (2, 0, key)


def module_text(module: ModuleInstance) -> str:
    return ".".join(f"module.{name}{key_text(key)}" for name, key in module)


def module_path(module: ModuleInstance) -> ModulePath:
    return tuple(name for name, _ in module) if module else ()


def unkeyed(path: ModulePath) -> ModuleInstance:
    """The instance of a module that no count or for_each repeats."""
    return tuple((name, None) for name in path)


class ResourceAddress(NamedTuple):
    """A block in the configuration, as `dependencies` in the state names it."""

    module: ModulePath
    mode: Mode
    type: str
    name: str

    def __str__(self) -> str:
        prefix = "".join(f"module.{name}." for name in self.module)
        return f"{prefix}{_MODE_PREFIXES[self.mode]}{self.type}.{self.name}"


class Address(NamedTuple):
    """One instance of a resource, or with `deposed` one of its old objects."""

    module: ModuleInstance
    mode: Mode
    type: str
    name: str
    key: Key = None
    deposed: str = ""

    @property
    def resource(self) -> ResourceAddress:
        return _resource(self[:4])

    @property
    def order(self) -> tuple[object, ...]:
        module = tuple((name, key_order(key)) for name, key in self.module) if self.module else ()
        return len(module), module, self.mode, self.type, self.name, key_order(self.key), self.deposed

    def __str__(self) -> str:
        prefix = f"{module_text(self.module)}." if self.module else ""
        return f"{prefix}{_MODE_PREFIXES[self.mode]}{self.type}.{self.name}{key_text(self.key)}"


@lru_cache(maxsize=256)  # asked many times for each instance of a block
def _resource(parts: tuple[ModuleInstance, Mode, str, str]) -> ResourceAddress:
    module, mode, type, name = parts
    return ResourceAddress(module_path(module), mode, type, name)


class Target(NamedTuple):
    """What `-target`, `moved` or `state rm` names: a module, a resource or an instance.

    A missing key on the last step stands for every instance.
    """

    module: ModuleInstance
    resource: tuple[Mode, str, str] | None = None
    key: Key = None

    def contains(self, address: Address) -> bool:
        if self.resource:
            return (self.module, *self.resource) == address[:4] and self.key in (None, address.key)
        *outer, (name, key) = self.module
        depth = len(outer)
        return (
            len(address.module) > depth
            and address.module[:depth] == self.module[:depth]
            and address.module[depth][0] == name
            and key in (None, address.module[depth][1])
        )

    def __str__(self) -> str:
        return (
            str(Address(self.module, *self.resource, self.key)) if self.resource else module_text(self.module)
        )


PUBLIC_REGISTRIES = ("registry.terraform.io", "registry.opentofu.org")


class ProviderSource(NamedTuple):
    host: str  # empty where the configuration names none
    namespace: str
    name: str

    @property
    def identity(self) -> ProviderSource:
        """Equal for both public registries' names of one provider."""
        return self._replace(host=PUBLIC_REGISTRIES[0]) if self.host in ("", PUBLIC_REGISTRIES[1]) else self

    def __str__(self) -> str:
        return f"{self.host or PUBLIC_REGISTRIES[0]}/{self.namespace}/{self.name}"


BUILT_IN = ProviderSource("terraform.io", "builtin", "terraform")


class ProviderAddress(NamedTuple):
    """A provider configuration, as the state names it."""

    module: ModulePath
    source: ProviderSource
    alias: str = ""

    @property
    def identity(self) -> ProviderAddress:
        return ProviderAddress(self.module, self.source.identity, self.alias)

    def __str__(self) -> str:
        prefix = "".join(f"module.{name}." for name in self.module)
        return f'{prefix}provider["{self.source}"]{"." + self.alias if self.alias else ""}'
