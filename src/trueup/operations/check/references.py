"""What each argument is computed from, as far as the `configuration` of a JSON plan tells."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from trueup.config.addresses import Mode, ModulePath, ProviderAddress, ProviderSource, ResourceAddress
from trueup.engine.engine import BlockSummary

AWS = ProviderSource("", "hashicorp", "aws").identity
_STEP = re.compile(r'\["(?:[^"\\]|\\.)*"\]|\[\d+\]|[^.\[]+')
_NONE: frozenset[object] = frozenset()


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
        self._reads: dict[tuple[ResourceAddress, tuple[str | int, ...]], set[Read]] = {}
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
        if (resource, path) not in self._reads:
            self._reads[resource, path] = self._of(resource, path)
        return self._reads[resource, path]

    def needs(self) -> dict[ResourceAddress, set[ResourceAddress]]:
        """What each block waits for. The files say more than the plan, which also lacks dynamic blocks."""
        return {
            resource: set(self._blocks[resource].needs) if resource in self._blocks else self._needs(resource)
            for resource in self._resources
        }

    def _needs(self, resource: ResourceAddress) -> set[ResourceAddress]:
        needs = {read.resource for read in self.of(resource)}
        calls = (resource.module[: depth + 1] for depth in range(len(resource.module)))
        around = [(path[:-1], self._calls[path]) for path in calls]
        for module, block in ((resource.module, self._resources[resource]), *around):
            awaited = block.get("depends_on", [])
            expressions = [block.get("count_expression"), block.get("for_each_expression")]
            expressions += ({"references": [name]} for name in awaited)
            needs.update(
                filter(None, (r and r.resource for r in self._follow(module, {}, expressions, _NONE)))
            )
            for kind, name, *_ in map(_STEP.findall, awaited):
                inner = (*module, name)
                if kind == "module":
                    needs.update(other for other in self._resources if other.module[: len(inner)] == inner)
        return needs - {resource}

    def _of(self, resource: ResourceAddress, path: tuple[str | int, ...]) -> set[Read]:
        block = self._resources.get(resource, {})
        expression = block.get("expressions", {})
        for step in path:
            if isinstance(expression, list):
                expression = expression[step] if isinstance(step, int) and step < len(expression) else {}
            elif "references" not in expression:
                expression = expression.get(step, {})
        reads = set(self._follow(resource.module, block, expression, _NONE))
        if None in reads and resource in self._blocks:
            reads.update(Read(*read) for read in self._blocks[resource].reads)
        return {read for read in reads if read}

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
