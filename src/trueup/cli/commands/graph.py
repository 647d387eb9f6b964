"""The graph command."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from trueup.cli import options
from trueup.cli.flags import command
from trueup.cli.running import new_run
from trueup.cli.terminal import say

_ONE_KIND = "There is one kind of graph: that of the resources in the configuration."


@command(lacking=dict.fromkeys(("-plan", "-type", "-draw-cycles", "-module-depth"), _ONE_KIND))
@options.variables
def graph(**flags: Any) -> None:
    """Print which resources depend on which, in Graphviz's DOT language."""
    with new_run(**flags).engine({}) as engine:
        needs = engine.graph()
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
    say("\n".join([*lines, "}"]))
