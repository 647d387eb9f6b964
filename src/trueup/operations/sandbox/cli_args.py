"""Carries TF_CLI_ARGS and its like into a rehearsal, so that the plan inside is the real one."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from trueup.diagnostics import Diagnostic, warning
from trueup.environment import split_arguments

# Inside there is one local state, which these would lead away from.
_STATE_FLAGS = ("state", "state-out", "backup", "backup-out", "backend-config")
_WITH_VALUE = (*_STATE_FLAGS, "var", "var-file")


class CarriedArguments(NamedTuple):
    variables: dict[str, str]  # of the environment inside
    warnings: list[Diagnostic]


class _Argument(NamedTuple):
    flag: str
    value: str
    words: list[str]


def carry(cli_args: Mapping[str, str]) -> CarriedArguments:
    carried = CarriedArguments({}, [])
    for name in sorted(cli_args.keys() - {"TF_CLI_ARGS_init", "TF_CLI_ARGS_sandbox"}):
        kept = []
        for argument in _arguments(name, cli_args[name]):
            if argument.flag in _STATE_FLAGS:
                detail = (
                    f"-{argument.flag} in {name} is left out. The rehearsal has only a copy of the backend's "
                    "state, so its plan may differ from the real one."
                )
                carried.warnings.append(warning("An option is not rehearsed", detail))
            else:
                kept += argument.words
        carried.variables[name] = shlex.join(kept)
    return carried


def input_variables(cli_args: Mapping[str, str]) -> list[tuple[Literal["var", "var-file"], str]]:
    """The -var and -var-file that `plan` would get, or `apply` if only that has some of its own."""

    def given_in(name: str) -> list[tuple[Literal["var", "var-file"], str]]:
        return [
            ("var" if argument.flag == "var" else "var-file", argument.value)
            for argument in _arguments(name, cli_args.get(name, ""))
            if argument.flag in ("var", "var-file")
        ]

    return (given_in("TF_CLI_ARGS_plan") or given_in("TF_CLI_ARGS_apply")) + given_in("TF_CLI_ARGS")


def _arguments(name: str, text: str) -> Iterator[_Argument]:
    words = iter(split_arguments(name, text))
    for word in words:
        flag, equals, value = word.lstrip("-").partition("=")
        if not word.startswith("-"):
            yield _Argument("", "", [word])
        elif flag in _WITH_VALUE and not equals and (following := next(words, None)) is not None:
            yield _Argument(flag, following, [word, following])
        else:
            yield _Argument(flag, value, [word])
