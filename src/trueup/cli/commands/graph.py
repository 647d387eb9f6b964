"""The graph command."""

from __future__ import annotations

from typing import Any

import click

from trueup.cli import options
from trueup.cli.flags import command
from trueup.cli.running import open_project
from trueup.cli.terminal import say
from trueup.render.graph import graph_dot, graph_mermaid

_ONE_KIND = "There is one kind of graph: that of the resources in the configuration."


@command(lacking=dict.fromkeys(("-plan", "-type", "-draw-cycles", "-module-depth"), _ONE_KIND))
@options.variables
@click.option("-format", type=click.Choice(["dot", "mermaid"]), default="dot", help="The graph's language.")
def graph(format: str, **flags: Any) -> None:
    """Print which resources depend on which, in Graphviz's DOT language or for Mermaid."""
    with open_project(**flags).engine({}) as engine:
        needs = engine.graph()
    say(graph_mermaid(needs) if format == "mermaid" else graph_dot(needs))
