"""What each argument is computed from, as far as the `configuration` of a JSON plan tells."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from trueup.config.addresses import Mode, ModulePath, ProviderAddress, ProviderSource, ResourceAddress
from trueup.engine.engine import BlockSummary

AWS = ProviderSource("", "hashicorp", "aws").identity
_STEP = re.compile(r'\["(?:[^"\\]|\\.)*"\]|\[\d+\]|[^.\[]+')


class Read(NamedTuple):
    resource: ResourceAddress
    attribute: str | None
    key: str = ""  # as written, with its brackets, where the reference names one instance


class References:
    def __init__(
        self, configuration: Mapping[str, Any], blocks: Mapping[ResourceAddress, BlockSummary]
    ) -> None:
        """The plan does not say what a local reads. `blocks` does, where the files are at hand."""
        self._blocks, self._providers = blocks, configuration.get("provider_config", {})
        self._modules: dict[ModulePath, Any] = {}
        self._calls: dict[ModulePath, Any] = {}
        self._resources: dict[ResourceAddress, Any] = {}
        self._add((), configuration.get("root_module", {}))

    def _add(self, path: ModulePath, module: Mapping[str, Any]) -> None:
        self._modules[path] = module
        for block in module.get("resources", ()):
            self._resources[ResourceAddress(path, block["mode"], block["type"], block["name"])] = block
        for name, call in module.get("module_calls", {}).items():
            self._calls[(*path, name)] = call
            self._add((*path, name), call.get("module", {}))

    def provider(self, resource: ResourceAddress) -> ProviderAddress | None:
        """Nothing for a resource whose block is gone."""
        if resource not in self._resources:
            return None
        block = self._providers.get(self._resources[resource].get("provider_config_key"), {})
        return ProviderAddress(
            tuple(block.get("module_address", "").split(".")[1::2]), AWS, block.get("alias", "")
        )

    def is_set(self, resource: ResourceAddress, argument: str) -> bool:
        return argument in self._resources.get(resource, {}).get("expressions", {})

    def of(self, resource: ResourceAddress, *path: str | int) -> set[Read]:
        """Of the argument at that path, or with none of the whole block."""
        block = self._resources.get(resource, {})
        expression = block.get("expressions", {})
        for step in path:
            if isinstance(expression, list):
                expression = expression[step] if isinstance(step, int) and step < len(expression) else {}
            elif "references" not in expression:
                expression = expression.get(step, {})
        found = set(self._follow(resource.module, block, expression, frozenset()))
        if None in found and resource in self._blocks:
            found.update(Read(*read) for read in self._blocks[resource].reads)
        return {read for read in found if read}

    def _follow(
        self, module: ModulePath, block: Mapping[str, Any], expression: Any, seen: frozenset[object]
    ) -> Iterator[Read | None]:
        """Gives None for a local."""
        for root, *rest in _references(expression):
            names = [step for step in rest if not step.startswith("[")]
            if (place := (module, root, *names[:2])) in seen or not names:
                continue
            further = seen | {place}
            if root == "local":
                yield None
            elif root == "each":
                yield from self._follow(module, block, block.get("for_each_expression"), further)
            elif root == "var" and module:
                call = self._calls[module]
                yield from self._follow(module[:-1], call, call.get("expressions", {}).get(names[0]), further)
            elif root == "module":
                outputs = self._modules.get(inner := (*module, names[0]), {}).get("outputs", {})
                for name in names[1:2] or outputs:
                    yield from self._follow(inner, {}, outputs.get(name, {}).get("expression"), further)
            elif root not in ("count", "path", "self", "terraform", "var"):
                mode: Mode = "data" if root == "data" else "managed"
                type, name, *attributes = names if root == "data" else (root, *names)
                after = rest[2 if root == "data" else 1 :]
                key = after[0] if after and after[0].startswith("[") else ""
                yield Read(ResourceAddress(module, mode, type, name), next(iter(attributes), None), key)


def _references(expression: Any) -> Iterator[list[str]]:
    """The plan lists each reference, and after it every shorter one that it starts with."""
    if isinstance(expression, list):
        for item in expression:
            yield from _references(item)
    elif isinstance(expression, dict) and isinstance(expression.get("references"), list):
        last: list[str] = []
        for steps in map(_STEP.findall, expression["references"]):
            if steps != last[: len(steps)]:
                yield steps
            last = steps
    elif isinstance(expression, dict) and "constant_value" not in expression:
        yield from _references(list(expression.values()))
