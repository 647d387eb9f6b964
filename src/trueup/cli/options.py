"""Options that several commands share. Each decorator's comment names the parameters that it passes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

from trueup.cli import process
from trueup.cli.flags import GIVEN, Duration, F, switch
from trueup.cli.views import choose_view
from trueup.diagnostics import Error

JSON = "trueup.json"  # in the context's `meta`: whether the output is a stream of JSON

# What the commands that edit a state lack.
REMOTE_ONLY = {"-ignore-remote-version": "It is for HCP Terraform."}


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _in_order(context: click.Context, _option: click.Parameter, _value: object) -> list[tuple[str, str]]:
    # The last of -var and -var-file wins, so they make one list.
    return [(name[1:], value) for name, value in context.meta[GIVEN] if name in ("-var", "-var-file")]


def _if_given(context: click.Context, option: click.Parameter, value: bool) -> bool | None:
    return value if any(name in option.opts for name, _ in context.meta.get(GIVEN, ())) else None


def _unless_ruled_out(context: click.Context, _option: click.Parameter, value: bool) -> bool:
    return value and process.environment().input and not context.meta.get(JSON)


def _begin_json(context: click.Context, _option: click.Parameter, value: bool) -> None:
    context.meta[JSON] = value
    if value:
        choose_view(as_json=True)


def _begin_format(context: click.Context, _option: click.Parameter, value: str | None) -> None:
    if value and context.meta.get(JSON):
        raise Error("Incompatible options", "-json and -format cannot be used together.")
    choose_view(format=value or "")


# lock: bool, lock_timeout: float
locking = together(
    switch("-lock", default=True, help="Do not lock the state. Unsafe if others may run at the same time."),
    click.option("-lock-timeout", type=Duration(), default="0s", help="How long to wait for the lock."),
)

# state_path: str | None
state_path = together(
    click.option("-state", "state_path", metavar="PATH", help="Use this local state file."),
)

# backup_path: str | None
backup_path = together(
    click.option(
        "-backup", "backup_path", metavar="PATH", help='Where to back up a local state; "-" for none.'
    ),
)

# variables: list[tuple["var" | "var-file", str]]
variables = together(
    click.option(
        "-var", "variables", multiple=True, metavar="NAME=VALUE", callback=_in_order, help="Set a variable."
    ),
    click.option("-var-file", multiple=True, metavar="FILE", expose_value=False, help="Read variables."),
)

# Passes nothing. Terraform needs them to find the modules, which an edit of the state does not read here.
unused_variables = together(
    click.option("-var", multiple=True, metavar="NAME=VALUE", expose_value=False, help="No effect."),
    click.option("-var-file", multiple=True, metavar="FILE", expose_value=False, help="No effect."),
)

# interactive: bool
interactive = together(
    switch("-input", "interactive", default=True, callback=_unless_ruled_out, help="Never ask for input."),
)

# Passes nothing. It is read first, so that an error in another option's value is JSON too.
json_stream = together(
    switch(
        "-json",
        is_eager=True,
        expose_value=False,
        callback=_begin_json,
        help="Print one JSON message to a line, and never ask for input.",
    ),
)

# Passes nothing.
plan_format = together(
    click.option(
        "-format",
        type=click.Choice(["dns", "markdown"]),
        expose_value=False,
        callback=_begin_format,
        help="Show the plan by zone and name, as text or for a pull request.",
    ),
)

# parallelism: int
parallelism = together(
    click.option(
        "-parallelism",
        type=click.IntRange(min=1),
        metavar="N",
        default=10,
        help="How many calls a provider plugin gets at once.",
    ),
)

# grades: tuple[str, ...], strict: bool | None
rules = together(
    click.option(
        "-rule", "grades", multiple=True, metavar="ID=GRADE", help="Make a rule an error, a warning or off."
    ),
    switch("-strict", callback=_if_given, help="Make every rule's warning an error."),
)

# on_empty: str, name_servers: str | None, and those of `rules`
dns = together(
    click.option(
        "-on-empty",
        type=click.Choice(["hold", "remove", "error"]),
        default="hold",
        help="What becomes of a record whose instance has no address. The default is hold.",
    ),
    click.option(
        "-name-servers",
        type=click.Choice(["assigned", "apex"]),
        help="Whether a zone's name_servers are those AWS assigned, or those of its apex NS record.",
    ),
    rules,
)
