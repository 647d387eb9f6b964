"""The values of the root module's variables, from every place that can set them."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from trueup.config.arguments import Problems
from trueup.config.model import Module, Variable
from trueup.config.modules.files import parse, warn_of_carriage_returns
from trueup.config.variables import prepare
from trueup.diagnostics import Diagnostic, Error, Source, did_you_mean, has_errors
from trueup.environment import Environment
from trueup.hcl.body import content
from trueup.hcl.parser import parse_expression
from trueup.hcl.source import read_source
from trueup.hcl.syntax import Expression
from trueup.lang.evaluate import literal_value
from trueup.values.model import Value
from trueup.values.types import BOOL, NUMBER, STRING

VariableFlags: TypeAlias = Sequence[tuple[Literal["var", "var-file"], str]]


class _Given(NamedTuple):
    written: str | Expression
    origin: str


def root_values(
    module: Module,
    arguments: VariableFlags,
    environment: Environment,
    ask: Callable[[Variable], str] | None,
) -> tuple[dict[str, Value], list[Diagnostic]]:
    """The variables' values, not yet prepared, and the warnings. Later sources win.

    Only an ephemeral variable that nobody set is left out, as a saved plan must know which were set.
    """
    report = Problems()
    given = {
        name: _Given(environment.values[name], f"TF_VAR_{name}")
        for name in module.variables
        if name in environment.values
    }
    base = environment.directory
    for kind, text in [
        *(("var-file", path) for path in _automatic_files(module.directory, base)),
        *arguments,
    ]:
        with report.catching():
            given.update(
                _from_flag(module, text) if kind == "var" else _from_file(report, module, text, base)
            )
    if has_errors(report.diagnostics):  # what is missing may be in the file that could not be read
        raise Error.of(report.diagnostics)
    values = {}
    for name, variable in sorted(module.variables.items()):
        if name in given and variable.deprecated:
            report.warn("Deprecated variable got a value", variable.deprecated, variable.range)
        if name not in given and variable.required and ask:
            given[name] = _Given(ask(variable), "the prompt")
        if name not in given and variable.ephemeral and not variable.required:
            continue
        with report.catching():
            values[name] = _value(variable, given.get(name))
    if has_errors(report.diagnostics):
        raise Error.of(report.diagnostics)
    return values, report.diagnostics


def early_value(arguments: VariableFlags, environment: Environment, variable: Variable) -> Value:
    """Of one variable that a module's source needs, before the others have been read."""
    own = [(kind, text) for kind, text in arguments if kind != "var" or text.startswith(f"{variable.name}=")]
    alone = Module((), ".", variables={variable.name: variable})
    return root_values(alone, own, environment, None)[0].get(variable.name, variable.default)


def _automatic_files(directory: str, base: str) -> list[str]:
    names = sorted(os.listdir(os.path.join(base, directory)))
    first = [name for name in names if name in ("terraform.tfvars", "terraform.tfvars.json")]
    later = [name for name in names if name.endswith((".auto.tfvars", ".auto.tfvars.json"))]
    return [os.path.normpath(os.path.join(directory, name)) for name in first + later]


def _from_flag(module: Module, text: str) -> dict[str, _Given]:
    name, equals, value = text.partition("=")
    if not equals:
        raise Error("Invalid -var option", "It takes a name, an equals sign and a value: -var=NAME=VALUE.")
    if name not in module.variables:
        hint = did_you_mean(name, module.variables)
        detail = f'-var sets "{name}", but the root module declares no such variable.{hint}'
        raise Error("Value for undeclared variable", detail)
    return {name: _Given(value, "-var")}


def _from_file(report: Problems, module: Module, path: str, base: str) -> dict[str, _Given]:
    source = read_source(path, base)
    try:
        attributes, blocks = content(parse(source), {})
    except Error as error:
        if not any(variable.marks for variable in module.variables.values()):
            raise
        raise Error.of(_discreet(d, str(d.range or path)) for d in error.diagnostics) from None
    warn_of_carriage_returns(report, source)
    for block in blocks:
        detail = (
            f"{block.range} opens a block, but a variables file holds only lines of the form NAME = VALUE."
        )
        report.error("Unexpected block in a variables file", detail, None)
    for name in sorted(attributes.keys() - module.variables.keys()):
        hint = did_you_mean(name, module.variables)
        detail = f'{path} sets "{name}", but the root module declares no such variable.{hint}'
        report.warn("Value for undeclared variable", detail, None)
    return {
        name: _Given(attribute.expression, str(attribute.range)) for name, attribute in attributes.items()
    }


def _discreet(diagnostic: Diagnostic, origin: str) -> Diagnostic:
    """A parser's explanation may quote the text, and a range would show it."""
    detail = f"The fault is in {origin}. The text is not shown, as it may hold a sensitive value."
    return Diagnostic(diagnostic.title, detail)


def _value(variable: Variable, given: _Given | None) -> Value:
    if given is None:
        if variable.required:
            detail = f'Set "{variable.name}" with -var, -var-file, a .tfvars file or TF_VAR_{variable.name}.'
            raise Error("No value for required variable", detail, variable.range)
        return variable.default
    written = given.written
    try:
        if isinstance(written, str) and variable.typed and variable.type not in (STRING, NUMBER, BOOL):
            written = parse_expression(Source(f"<value for var.{variable.name}>", written))
        value = written if isinstance(written, str) else literal_value(written)
    except Error as error:
        if not variable.marks:
            raise
        origin = f"the value for var.{variable.name} from {given.origin}"
        raise Error.of(_discreet(d, origin) for d in error.diagnostics) from None
    try:
        prepare(variable, value, None)  # only here is it known where the value came from
    except Error as error:
        raise Error.of(
            d._replace(detail=f"{d.detail} It came from {given.origin}.") for d in error.diagnostics
        ) from None
    return value
