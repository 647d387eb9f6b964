"""The providers that are needed, as a tree of modules."""

from __future__ import annotations

from collections.abc import Iterator

from trueup.config.model import Module
from trueup.config.versions import normal_form
from trueup.operations.providers import NeededProviders


def providers_text(needed: NeededProviders) -> str:
    lines = ["", "Providers required by configuration:", ".", *_tree(needed.root), ""]
    if needed.in_state:
        lines.append("Providers required by state:\n")
        lines += [f"    provider[{name}]\n" for name in needed.in_state]
    for source in needed.native:
        lines.append(f"trueup itself serves every type used from {source}, so it need not be installed.")
    return "\n".join(lines)


def _tree(module: Module) -> Iterator[str]:
    branches: list[tuple[str, list[str]]] = [
        (f"provider[{r.source}] {normal_form(', '.join(r.constraints))}".rstrip(), [])
        for r in sorted(module.requirements.values(), key=lambda r: str(r.source))
    ]
    branches += [(f"module.{name}", list(_tree(child))) for name, child in sorted(module.children.items())]
    for position, (label, lines) in enumerate(branches, 1):
        fork, stem = ("└── ", "    ") if position == len(branches) else ("├── ", "│   ")
        yield fork + label
        yield from (stem + line for line in lines)
