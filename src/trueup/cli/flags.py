"""Terraform's way with flags, on click: `-flag`, `-flag=false`, `-flag value` and `--flag`."""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, TypeVar

import click

from trueup.cli import process, status
from trueup.cli.command_table import COMMANDS
from trueup.cli.views import current_view
from trueup.diagnostics import Error, did_you_mean
from trueup.durations import nanoseconds
from trueup.environment import Environment, split_arguments
from trueup.interrupts import postponement_listeners
from trueup.logs import start_logging

F = TypeVar("F", bound=Callable[..., Any])

GIVEN = "trueup.given"  # in the context's `meta`: each flag with its value, in the order written
_HELP = ("-help", "-h")


class Command(click.Command):
    """`lacking` maps each flag that only Terraform has to what the user can do instead."""

    def __init__(self, *args: Any, lacking: Mapping[str, str] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.lacking = lacking or {}

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {name: p for p in self.params if isinstance(p, click.Option) for name in p.opts}
        given = ctx.meta[GIVEN] = []
        positional: list[str] = []
        words = iter(_from_environment(ctx) + args)
        for word in words:
            if word == "--":
                positional.extend(words)
                continue
            if word == "-" or not word.startswith("-"):
                positional.append(word)
                continue
            name, equals, value = word.removeprefix("-" if word.startswith("--") else "").partition("=")
            if name in _HELP:
                return super().parse_args(ctx, [_HELP[0]])
            if name == "-no-color":
                process.turn_color_off()
            elif name not in options:
                raise self._refusal(ctx, name, list(options))
            elif equals:
                given.append((name, value))
            elif isinstance(options[name], Switch):
                given.append((name, "true"))
            elif (following := next(words, None)) is not None:
                given.append((name, following))
            else:
                raise click.UsageError(f"The option {name} needs a value.", ctx)
        return super().parse_args(ctx, [*(word for pair in given for word in pair), "--", *positional])

    def _refusal(self, ctx: click.Context, name: str, known: list[str]) -> Exception:
        if name in self.lacking:
            detail = f'"{ctx.command_path}" does not support {name}. {self.lacking[name]}'
            return Error("Unsupported option", detail.strip())
        if name == "-chdir":
            return click.UsageError("-chdir goes before the command, as in: trueup -chdir=DIR plan", ctx)
        return click.UsageError(f"There is no option {name}.{did_you_mean(name, known)}", ctx)


class Group(click.Group):
    command_class = Command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "-no-color" in args:
            process.turn_color_off()
        return super().parse_args(ctx, [_HELP[0] if a == "--help" else a for a in args if a != "-no-color"])

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """click would cut each summary off at the end of its line."""
        rows = [(name, command.get_short_help_str(200)) for name, command in sorted(self.commands.items())]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


class Switch(click.Option):
    """True when named alone. It takes a value only after an equals sign."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        return self.opts[0] + ("=false" if self.default else ""), self.help or ""


class Duration(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """Seconds, from text such as 30s or 1m30s."""

    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if not isinstance(value, str):
            return float(value)
        total = nanoseconds(value)
        if total is None or total < 0:
            self.fail(f'"{value}" is not a duration such as 30s or 5m.', param, ctx)
        return total / 10**9


class WholeNumber(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """click's `IntRange` would put notation such as x>=1 in the help and in errors."""

    name = "number"

    def __init__(self, least: int, most: int | None = None) -> None:
        self._least, self._most = least, most

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        least, most = self._least, self._most
        try:
            number = int(value)
        except ValueError:
            number = None
        if number is None or number < least or (most is not None and number > most):
            limits = f"of {least} or more" if most is None else f"from {least} to {most}"
            self.fail(f'"{value}" is not a whole number {limits}.', param, ctx)
        return number


def command(
    name: str | None = None, lacking: Mapping[str, str] | None = None
) -> Callable[[Callable[..., int | None]], Command]:
    """The function returns its exit code, or None for 0."""
    return click.command(name, cls=Command, lacking=lacking)


def group(name: str | None = None, **settings: Any) -> Callable[[Callable[..., Any]], Group]:
    return click.group(name, cls=Group, **settings)


def switch(*names: str, help: str, default: bool = False, **settings: Any) -> Callable[[F], F]:
    return click.option(*names, cls=Switch, type=click.BOOL, default=default, help=help, **settings)


def load(name: str) -> click.Command:
    module, function = COMMANDS[name][0].split(":")
    loaded: click.Command = getattr(import_module(f"trueup.cli.commands.{module}"), function)
    return loaded


def run(name: str, arguments: list[str]) -> int:
    # As exceptions, these signals too release the lock and end the providers.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    postponement_listeners[:] = [lambda: current_view().interrupted()]
    _start_log(process.environment())
    try:
        with status.showing(name):
            loaded = load(name)
            with loaded.make_context(f"trueup {name}", arguments, help_option_names=list(_HELP)) as context:
                return int(loaded.invoke(context) or 0)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
        return 1
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else f"trueup {name}"
        detail = f'{error.format_message()}\nRun "{path} -help" to see what it takes.'
        raise Error("Invalid command line", detail) from None


def _start_log(environment: Environment) -> None:
    path = environment.log_path and os.path.join(environment.started_in, environment.log_path)
    for fault in start_logging(environment.log, environment.log_provider, path):
        click.echo(f"Warning: {fault}", err=True)


def _from_environment(context: click.Context) -> list[str]:
    name = re.sub("[ -]", "_", context.command_path.removeprefix("trueup "))
    # What is meant for all of Terraform's commands is not meant for the sandbox around them.
    variables = [f"TF_CLI_ARGS_{name}"] + ([] if name == "sandbox" else ["TF_CLI_ARGS"])
    words = []
    for variable in variables:
        if text := process.environment().cli_args.get(variable):
            words += split_arguments(variable, text)
    return words
