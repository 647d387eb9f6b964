"""The graph of resources, in Graphviz's DOT language or for Mermaid."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from itertools import groupby

from trueup.config.addresses import ResourceAddress


def graph_dot(needs: Mapping[ResourceAddress, Collection[ResourceAddress]]) -> str:
    lines = ["digraph G {", '  rankdir = "RL";', '  node [shape = rect, fontname = "sans-serif"];']
    for path, group in groupby(sorted(needs), key=lambda resource: resource.module):
        nodes = [f'  "{resource}" [label="{resource._replace(module=())}"];' for resource in group]
        if module := ".".join(f"module.{name}" for name in path):
            inner = [f'  label = "{module}"', '  fontname = "sans-serif"', *nodes]
            nodes = [f'  subgraph "cluster_{module}" {{', *(f"  {line}" for line in inner), "  }"]
        lines += nodes
    lines += (
        f'  "{resource}" -> "{other}";' for resource in sorted(needs) for other in sorted(needs[resource])
    )
    return "\n".join([*lines, "}"])


def graph_mermaid(needs: Mapping[ResourceAddress, Collection[ResourceAddress]]) -> str:
    lines = ["flowchart LR"]
    for path, group in groupby(sorted(needs), key=lambda resource: resource.module):
        nodes = [f'  {resource}["{resource._replace(module=())}"]' for resource in group]
        if module := ".".join(f"module.{name}" for name in path):
            nodes = [f"  subgraph {module}", *(f"  {line}" for line in nodes), "  end"]
        lines += nodes
    lines += (f"  {resource} --> {other}" for resource in sorted(needs) for other in sorted(needs[resource]))
    return "\n".join(lines)
