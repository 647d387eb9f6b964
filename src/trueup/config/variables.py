"""Variable blocks, and what a value goes through on its way into one."""

from __future__ import annotations

from trueup.config.arguments import Arguments, Problems, check_name
from trueup.config.model import Variable
from trueup.diagnostics import Error, Range
from trueup.hcl.syntax import Block, Expression
from trueup.lang.evaluate import literal_value
from trueup.lang.references import references
from trueup.lang.type_constraints import conform, read_type
from trueup.values.convert import ConversionError
from trueup.values.marks import is_ephemeral, wrap
from trueup.values.model import Value
from trueup.values.ops import is_null
from trueup.values.types import DYNAMIC

_NAMES = ("type", "default", "description", "sensitive", "nullable", "ephemeral", "deprecated", "const")
_RESERVED = (
    "source",
    "version",
    "provider",
    "providers",
    "count",
    "for_each",
    "lifecycle",
    "depends_on",
    "locals",
    "_",
)


def prepare(variable: Variable, value: Value, range: Range | None) -> Value:
    """What `var.NAME` gives. Where no value was set, pass the variable's default."""
    if is_null(value) and not variable.nullable:
        if variable.required:
            detail = f"var.{variable.name} is not nullable and has no default, so it cannot be set to null."
            raise Error("Required variable not set", detail, range or variable.range)
        value = variable.default
    if not variable.ephemeral and is_ephemeral(value):
        detail = (
            f"var.{variable.name} could reach the state. Set ephemeral = true on it, at {variable.range}."
        )
        raise Error("Ephemeral value not allowed", detail, range or variable.range)
    try:
        return conform(wrap(value, variable.marks), variable.type, variable.optional_defaults)
    except ConversionError as error:
        detail = f"The value is not suitable for var.{variable.name}, declared at {variable.range}: {error}."
        # The line that sets a secret may spell it out.
        place = variable.range if variable.marks else range or variable.range
        raise Error("Invalid value for input variable", detail, place) from None


def read_variable(report: Problems, block: Block) -> Variable:
    name = block.labels[0]
    check_name(name, "variable", block.range)
    if name in _RESERVED:
        report.error("Invalid variable name", f'"{name}" has its own meaning in a module block.', block.range)
    arguments = Arguments(report, block, _NAMES, {"validation": 0})
    written_type, default = arguments.get("type"), arguments.get("default")
    variable = Variable(
        name,
        block.range,
        DYNAMIC,
        typed=written_type is not None,
        required=default is None,
        description=arguments.text("description"),
        sensitive=arguments.flag("sensitive"),
        nullable=arguments.flag("nullable", True),
        validations=arguments.conditions("validation"),
        deprecated=arguments.text("deprecated"),
        ephemeral=arguments.flag("ephemeral"),
    )
    arguments.flag("const")
    for condition, _ in variable.validations:
        if (found := references(condition)) and all(steps[:2] != ("var", name) for steps, _ in found):
            detail = f"The condition must refer to var.{name}, which it is there to check."
            report.forbid("Invalid variable validation condition", detail, condition.range)
    with report.catching():
        if written_type:
            type, defaults = read_type(written_type)
            variable = variable._replace(type=type, optional_defaults=defaults)
        if default:
            variable = variable._replace(default=_default(variable, default))
    return variable


def _default(variable: Variable, expression: Expression) -> Value:
    title = "Invalid default value for variable"
    place = variable.range if variable.marks else expression.range
    try:
        value = conform(literal_value(expression), variable.type, variable.optional_defaults)
    except ConversionError as error:
        cause = error.reason if variable.marks else error
        raise Error(title, f"The default does not fit the variable's type: {cause}.", place) from None
    if is_null(value) and not variable.nullable:
        raise Error(title, "The default cannot be null when nullable = false.", place)
    return value
