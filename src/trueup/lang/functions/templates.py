"""Functions that render a template."""

from __future__ import annotations

from functools import lru_cache

from trueup.diagnostics import Error, Range, Source
from trueup.hcl.parser import parse_template
from trueup.hcl.syntax import Expression
from trueup.lang.evaluate import evaluate
from trueup.lang.functions.encoding import BOM
from trueup.lang.functions.files import read_text
from trueup.lang.functions.function import FunctionError, Param, composed, function
from trueup.lang.references import references
from trueup.lang.scope import Host, Reference, Scope
from trueup.values.absent import built_from
from trueup.values.convert import convert
from trueup.values.model import Value
from trueup.values.ops import element, is_null
from trueup.values.types import DYNAMIC, STRING

_VARIABLES = Param(DYNAMIC, marked="inside")


class _TemplateScope:
    """A template sees its own variables and functions, but not the configuration."""

    def __init__(self, outer: Scope) -> None:
        self.outer = outer

    @property
    def host(self) -> Host:
        return self.outer.host

    def lookup(self, reference: Reference) -> tuple[Value, int]:
        raise _undefined(reference)

    def call(self, name: str, arguments: list[Value], range: Range) -> Value:
        return self.outer.call(name, arguments, range)


def _undefined(reference: Reference) -> Error:
    return Error("Unknown variable", f'vars map does not contain key "{reference.steps[0]}"', reference.range)


@lru_cache(maxsize=64)
def _parse(name: str, text: str) -> Expression:
    return parse_template(Source(name, composed(text.removeprefix(BOM))))


def _render(scope: Scope, name: str, text: str, variables: Value) -> Value:
    if isinstance(scope, _TemplateScope):
        raise FunctionError("a template cannot call templatefile or templatestring")
    if not isinstance(variables, dict):
        raise FunctionError("the template's variables must be a map or an object", 1)
    for key in variables:
        if not key[:1].isidentifier() or not key.replace("-", "_").isidentifier():
            raise FunctionError("a template variable's name must be an identifier", 1, f'"{key}"')
    names = {key: element(variables, key) for key in variables}
    try:
        template = _parse(name, text)
        for reference in references(template, frozenset(variables)):
            raise _undefined(reference)
        result = evaluate(template, _TemplateScope(scope), names)
    except Error as error:
        place = error.diagnostics[0].range
        raise FunctionError("the template has an error", None, f"{place or name}: {error}") from None
    if is_null(result):
        raise FunctionError("the template's result is null")
    return result


@function(STRING, _VARIABLES, selects=True, scoped=True)
def templatefile(scope: Scope, path: str, variables: Value) -> Value:
    return _render(scope, path, read_text(scope, path), variables)


@function(STRING, _VARIABLES, returns=STRING, selects=True, scoped=True)
def templatestring(scope: Scope, text: str, variables: Value) -> Value:
    return built_from(convert(_render(scope, "the template", text, variables), STRING), text)
