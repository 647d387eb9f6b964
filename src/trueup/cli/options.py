"""Options that several commands share. Each decorator's comment names the parameters that it passes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

from trueup.cli import process
from trueup.cli.flags import GIVEN, Duration, F, WholeNumber, switch
from trueup.cli.views import choose_view
from trueup.diagnostics import Error

JSON = "trueup.json"  # in the context's `meta`: whether the output is a stream of JSON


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

# ignore_remote_version: bool
remote_version = together(
    switch("-ignore-remote-version", help="Go on even if the HCP workspace runs another Terraform version."),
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


def variables_with(var_help: str, file_help: str) -> Callable[[F], F]:
    return together(
        click.option(
            "-var", "variables", multiple=True, metavar="NAME=VALUE", callback=_in_order, help=var_help
        ),
        click.option("-var-file", multiple=True, metavar="FILE", expose_value=False, help=file_help),
    )


# variables: list[tuple["var" | "var-file", str]]
variables = variables_with("Set a variable.", "Read variables from a file.")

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
        type=WholeNumber(1),
        metavar="N",
        default=10,
        help="How many calls a provider plugin gets at once. The default is 10.",
    ),
)

# grades: tuple[str, ...], strict: bool | None
rules = together(
    click.option(
        "-rule", "grades", multiple=True, metavar="ID=GRADE", help="Make a rule an error, a warning or off."
    ),
    switch("-strict", callback=_if_given, help="Make every rule's warning an error."),
)

# drain: str | None
drain = together(
    click.option(
        "-drain",
        metavar="DURATION",
        help="The longest to wait for cached answers before a delete, or off. The default is 5m.",
    ),
)

# on_empty: str, name_servers: str | None, and those of `rules`
dns = together(
    click.option(
        "-on-empty",
        type=click.Choice(["auto", "hold", "remove", "error"]),
        default="auto",
        help="What becomes of a record whose instance has no address. The default, auto, "
        "removes it if this run takes the address away, and otherwise holds it.",
    ),
    click.option(
        "-name-servers",
        type=click.Choice(["assigned", "apex"]),
        help="Whether a zone's name_servers are those AWS assigned, or those of its apex NS record.",
    ),
    rules,
)


provider = click.option(
    "-provider", metavar="aws.ALIAS", default="aws", help="The provider configuration to use."
)
