"""Reading the blocks whose arguments the language itself defines."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from trueup.config.model import Condition
from trueup.diagnostics import Diagnostic, Error, Range, Source, did_you_mean, warning
from trueup.hcl.body import content
from trueup.hcl.lexer import is_identifier
from trueup.hcl.parser import parse_expression
from trueup.hcl.static import as_keyword, as_list, as_steps, as_traversal
from trueup.hcl.syntax import Attribute, Block, Expression, JsonString, Literal, Steps
from trueup.lang.evaluate import literal_value
from trueup.lang.references import references
from trueup.lang.scope import Reference
from trueup.values.convert import ConversionError, convert
from trueup.values.model import Value
from trueup.values.ops import type_text
from trueup.values.types import BOOL, STRING, Type


class Problems:
    """Gathers diagnostics, so that one run names every fault."""

    def __init__(self, is_saved: bool = False) -> None:
        self.diagnostics: list[Diagnostic] = []
        self._is_saved = is_saved

    def error(self, title: str, detail: str, range: Range | None) -> None:
        self.diagnostics.append(Diagnostic(title, detail, range))

    def forbid(self, title: str, detail: str, range: Range | None) -> None:
        """An error that an earlier release let pass, so the files in a saved plan are spared it."""
        if not self._is_saved:
            self.error(title, detail, range)

    def warn(self, title: str, detail: str, range: Range | None) -> None:
        self.diagnostics.append(warning(title, detail, range))

    def refuse(self, what: str, way_out: str, range: Range | None) -> None:
        self.error("Unsupported feature", f"trueup does not support {what}. {way_out}", range)

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except Error as error:
            self.diagnostics += error.diagnostics


KEEP_IN_TERRAFORM = "Keep that part in a configuration that Terraform runs."
TERRAFORM_ONLY = "It is OpenTofu's own syntax, and trueup follows Terraform's."

# Names that mean something to Terraform or OpenTofu, by the block that they appear in.
_REFUSED: Mapping[tuple[str, str], tuple[str, str]] = {
    ("", "action"): ("actions", KEEP_IN_TERRAFORM),
    ("", "language"): ("the language block", TERRAFORM_ONLY),
    ("lifecycle", "action_trigger"): ("actions", KEEP_IN_TERRAFORM),
    ("lifecycle", "enabled"): ("lifecycle.enabled", f"{TERRAFORM_ONLY} Use count."),
    ("terraform", "encryption"): ("state encryption", "Decrypt the state with OpenTofu first."),
    ("terraform", "experiments"): ("language experiments", "Remove the argument."),
    ("terraform", "state_store"): ("state stores", 'Use the "s3" or the "local" backend.'),
    ("module", "lifecycle"): ("lifecycle blocks in a module call", TERRAFORM_ONLY),
}


def unexpected(report: Problems, parent: str, item: Attribute | Block, known: Collection[str]) -> None:
    name = item.name if isinstance(item, Attribute) else item.type
    hint = did_you_mean(name, known)
    if (parent, name) in _REFUSED:
        report.refuse(*_REFUSED[parent, name], item.range)
    elif isinstance(item, Attribute):
        hint = f' "{name}" is a block: leave out the equals sign.' if name in known else hint
        report.error(
            "Unsupported argument", f'An argument named "{name}" is not expected here.{hint}', item.range
        )
    else:
        hint = f' "{name}" is an argument: assign it with an equals sign.' if name in known else hint
        report.error(
            "Unsupported block type", f'Blocks of type "{name}" are not expected here.{hint}', item.range
        )


def has_labels(report: Problems, block: Block, count: int) -> bool:
    if len(block.labels) != count:
        wanted = ("no labels", "one label", "two labels, a type and a name")[count]
        report.error("Wrong number of block labels", f'A "{block.type}" block takes {wanted}.', block.range)
    return len(block.labels) == count


def check_name(name: str, kind: str, range: Range) -> None:
    if not is_identifier(name):
        detail = (
            "A name starts with a letter or underscore, and holds letters, digits, underscores and dashes."
        )
        raise Error(f"Invalid {kind} name", detail, range)


def check_provider_name(report: Problems, name: str, range: Range) -> None:
    if name != name.lower() or not re.fullmatch(r"[^\W_]+(-[^\W_]+)*", name):
        detail = (
            f'"{name}" cannot name a provider. Use lower-case letters and digits, and single dashes inside.'
        )
        report.forbid("Invalid provider local name", detail, range)


def forbid_blocks(report: Problems, block: Block, reserved: Collection[str]) -> None:
    for inner in block.body.blocks:
        if inner.type in reserved:
            detail = f'A "{inner.type}" block cannot be used in a {block.type} block. Move it out.'
            report.forbid("Reserved block type name", detail, inner.range)


def constant(expression: Expression, type: Type) -> Value:
    """The value of something that is needed before anything can be evaluated."""
    try:
        value = convert(literal_value(expression), type)
    except ConversionError:
        value = None
    if not isinstance(value, str | bool):
        raise Error("Unsuitable value type", f"A literal {type_text(type)} is required.", expression.range)
    return value


def unquoted(report: Problems, expression: Expression) -> Expression:
    """Terraform 0.11 wrote references and keywords in quotes, and they are still accepted."""
    if not isinstance(expression, Literal) or not isinstance(expression.value, str):
        return expression
    if isinstance(expression, JsonString):
        return expression
    try:
        inner = parse_expression(Source(expression.range.source.name, expression.value))
    except Error:
        return expression
    report.warn("Quoted references are deprecated", "Remove the quotes.", expression.range)
    return inner


def bare_steps(report: Problems, expression: Expression) -> Steps:
    steps = as_steps(unquoted(report, expression))
    if steps is None:
        detail = "A single reference is required here, with no calculation and only literal keys."
        raise Error("Invalid expression", detail, expression.range)
    return steps


def _whole_object(report: Problems, expression: Expression) -> Steps:
    expression = unquoted(report, expression)
    steps = bare_steps(report, expression)
    _, accesses = as_traversal(expression) or ("", ())
    names = sum(isinstance(access, str) for access in accesses)
    if names > (2 if steps[0] in ("data", "ephemeral", "module", "resource") else 1):
        detail = "It must name a whole object, not one of its attributes."
        raise Error("Invalid depends_on reference", detail, expression.range)
    return steps


def provider_name(report: Problems, expression: Expression) -> tuple[str, str]:
    """The local name and alias in `aws` or `aws.west`."""
    # Read as text, because `null` names a provider here, and the parser takes it for a value.
    name, dot, alias = expression.range.text.strip('"').partition(".")
    if not is_identifier(name) or (dot and not is_identifier(alias)):
        detail = "Name a provider, as in aws or aws.west. Instance keys are not supported."
        raise Error("Invalid provider configuration reference", detail, expression.range)
    if not isinstance(expression, JsonString) and expression.range.text.startswith('"'):
        report.warn("Quoted references are deprecated", "Remove the quotes.", expression.range)
    check_provider_name(report, name, expression.range)
    return name, alias


class Arguments:
    """A block's content. What is wrong goes in the report, and reads as if it were absent.

    With `open`, other arguments and blocks are allowed, and are kept in `rest` and `rest_blocks`.
    """

    def __init__(
        self,
        report: Problems,
        block: Block,
        names: Collection[str],
        labels: Mapping[str, int] | None = None,
        open: bool = False,
    ) -> None:
        labels = labels or {}
        attributes, blocks = content(block.body, labels)
        self.report = report
        self.range = block.range
        self.attributes = {name: attributes[name] for name in names if name in attributes}
        self.blocks = [b for b in blocks if b.type in labels and has_labels(report, b, labels[b.type])]
        self.rest = {name: a for name, a in attributes.items() if name not in names}
        self.rest_blocks = [b for b in blocks if b.type not in labels]
        if not open:
            for attribute in self.rest.values():
                unexpected(report, block.type, attribute, [*names, *labels])
            for other in self.rest_blocks:
                unexpected(report, block.type, other, [*names, *labels])

    def get(self, name: str) -> Expression | None:
        return self.attributes[name].expression if name in self.attributes else None

    def unless_null(self, name: str) -> Expression | None:
        expression = self.get(name)
        return None if isinstance(expression, Literal) and expression.value is None else expression

    def require(self, name: str) -> Expression:
        if name not in self.attributes:
            detail = f'The argument "{name}" is required, but no definition was found.'
            raise Error("Missing required argument", detail, self.range)
        return self.attributes[name].expression

    def text(self, name: str) -> str:
        return str(self._constant(name, STRING, ""))

    def flag(self, name: str, default: bool = False) -> bool:
        return bool(self._constant(name, BOOL, default))

    def keyword(self, name: str, choices: tuple[str, str]) -> str:
        """The first choice is the default."""
        expression = self.get(name)
        word = as_keyword(unquoted(self.report, expression)) if expression else choices[0]
        if expression and word not in choices:
            self.report.error(
                "Invalid keyword", f'"{name}" must be {" or ".join(choices)}.', expression.range
            )
        return word or choices[0]

    def items(self, name: str) -> list[Expression]:
        expression = self.get(name)
        items = as_list(expression) if expression else []
        if expression and items is None:
            self.report.error("Invalid expression", f'"{name}" must be a list in brackets.', expression.range)
        return list(items or ())

    def depends_on(self) -> tuple[Reference, ...]:
        found = []
        for item in self.items("depends_on"):
            with self.report.catching():
                found.append(Reference(_whole_object(self.report, item), item.range))
        return tuple(found)

    def repetition(self) -> tuple[Expression | None, Expression | None]:
        count, for_each = self.get("count"), self.get("for_each")
        if count and for_each:
            title = 'Invalid combination of "count" and "for_each"'
            self.report.error(title, "Use one or the other.", for_each.range)
        return count, for_each

    def all(self, type: str) -> list[Block]:
        return [block for block in self.blocks if block.type == type]

    def one(self, type: str) -> Block | None:
        found = self.all(type)
        for extra in found[1:]:
            self.report.error(
                f"Duplicate {type} block", f"There is already one at {found[0].range}.", extra.range
            )
        return found[0] if found else None

    def conditions(self, type: str) -> tuple[Condition, ...]:
        found = []
        for block in self.all(type):
            with self.report.catching():
                inner = Arguments(self.report, block, ("condition", "error_message"))
                condition = inner.require("condition")
                if not references(condition):
                    detail = "The condition refers to nothing, so it checks nothing. Refer to a value."
                    self.report.forbid(f"Invalid {type} expression", detail, condition.range)
                found.append(Condition(condition, inner.require("error_message")))
        return tuple(found)

    def _constant(self, name: str, type: Type, default: Value) -> Value:
        if name in self.attributes:
            with self.report.catching():
                return constant(self.attributes[name].expression, type)
        return default
