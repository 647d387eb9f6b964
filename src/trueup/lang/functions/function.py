"""How a function is declared, and all that happens around its body."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from trueup.lang.scope import Scope
from trueup.values.absent import built_from
from trueup.values.convert import ConversionError, convert
from trueup.values.marks import is_sensitive, marks_in, plain, wrap
from trueup.values.memo import Remembered, is_large
from trueup.values.model import Null, Sensitive, Unknown, Value
from trueup.values.numbers import Number
from trueup.values.ops import LEAVES, is_known, origins, rebuild
from trueup.values.types import DYNAMIC, Type

MAX_TEXT = 1 << 24  # characters that a width or count may ask for
MAX_LENGTH = 1 << 26  # of any text: a few lines that each double one would fill any memory


class FunctionError(Exception):
    """`message` quotes no argument. Whatever does goes in `detail`, which is dropped for a secret."""

    def __init__(self, message: str, index: int | None = None, detail: object = "") -> None:
        self.summary = message
        self.message = f"{message}: {detail}" if detail != "" else message
        self.index = index
        super().__init__(self.message)


class Undecided(Exception):
    """Raised by a body whose result depends on an unknown."""


class Param(NamedTuple):
    type: Type
    null: bool = False
    # Where the body can take unknowns. With one anywhere else, the result is unknown.
    unknown: Literal["nowhere", "inside", "anywhere"] = "inside"
    # Where the body can take marks. One anywhere else moves to the result as a whole.
    marked: Literal["nowhere", "inside", "anywhere"] = "nowhere"


@dataclass(eq=False, repr=False)
class Function:
    body: Callable[..., Value]
    params: tuple[Param, ...]
    rest: Param | None
    returns: Type | Callable[..., Type]
    selects: bool
    nullable: bool
    scoped: bool

    def __post_init__(self) -> None:
        self._remembered = Remembered(lambda *arguments: self._run(arguments, None))

    def call(self, given: Sequence[Value], scope: Scope) -> Value:
        arguments = []
        marks, undecided = 0, False
        for index, (param, value) in enumerate(zip(self._params(len(given)), given, strict=True)):
            value = _converted(value, param.type, index)
            if value is None or type(value) not in LEAVES:
                if param.marked == "nowhere" and is_sensitive(value):
                    value, marks = plain(value), marks | marks_in(value)
                elif param.marked == "inside" and isinstance(value, Sensitive):
                    value, marks = value.value, marks | value.marks
                if not param.null and (value is None or isinstance(value, Null)):
                    raise FunctionError("argument must not be null", index)
                undecided = undecided or _waits(value, param)
            arguments.append(value)
        try:
            if undecided:
                result = self._unknown(arguments)
            elif self.scoped or not any(map(is_large, arguments)) or scope.host.on_call:
                result = self._run(arguments, scope)  # whoever hears the calls needs each one's own strings
            else:
                result = self._remembered(*arguments)
        except FunctionError as error:
            if is_sensitive(tuple(given)):
                raise FunctionError(error.summary, error.index) from None
            raise
        return wrap(result, marks)

    def _params(self, count: int) -> tuple[Param, ...]:
        extra = count - len(self.params)
        if extra == 0:
            return self.params
        if extra > 0 and self.rest:
            return self.params + (self.rest,) * extra
        least = "at least " if self.rest else ""
        raise FunctionError(f"it takes {least}{len(self.params)} argument(s), but has {count}")

    def _run(self, arguments: Sequence[Value], scope: Scope | None) -> Value:
        try:
            result = self.body(scope, *arguments) if self.scoped else self.body(*arguments)
        except Undecided:
            return self._unknown(arguments)
        except ConversionError as error:
            raise FunctionError(error.reason, None, error.place.removesuffix(": ")) from None
        except (ValueError, OverflowError) as error:
            raise FunctionError("invalid argument", None, error) from None
        return result if self.selects else built_from(composed(result), tuple(arguments))

    def _unknown(self, arguments: Sequence[Value]) -> Value:
        type = self.returns(*arguments) if callable(self.returns) else self.returns
        return Unknown(type, origins(tuple(arguments)), not self.nullable and type is not DYNAMIC)


def function(
    *params: Param | Type,
    rest: Param | Type | None = None,
    returns: Type | Callable[..., Type] = DYNAMIC,
    selects: bool = False,
    nullable: bool = False,
    scoped: bool = False,
) -> Callable[[Callable[..., Value]], Function]:
    """Declares a function.

    `returns` is the type of an unknown result, or works it out from the arguments. A function that
    `selects` hands on strings as it got them, or sees to `AbsentText` itself; what any other returns counts
    as built from all its arguments. A `scoped` body takes the scope first; any other must depend on
    its arguments alone, as its results are remembered.
    """

    def param(p: Param | Type) -> Param:
        return p if isinstance(p, Param) else Param(p)

    fixed, others = tuple(map(param, params)), None if rest is None else param(rest)
    return lambda body: Function(body, fixed, others, returns, selects, nullable, scoped)


def whole(number: Number, index: int) -> int:
    if not isinstance(number, int) or not -(2**63) <= number < 2**63:
        raise FunctionError("value must be a whole number that fits in 64 bits", index)
    return number


def _converted(value: Value, type: Type, index: int) -> Value:
    try:
        return convert(value, type)
    except ConversionError as error:
        raise FunctionError(str(error), index) from None


def _waits(value: Value, param: Param) -> bool:
    if param.unknown == "nowhere":
        return not is_known(value)
    return param.unknown == "inside" and isinstance(value, Unknown)


def composed(value: Value) -> Value:
    """Terraform keeps every string in Unicode's composed form."""
    if isinstance(value, str):
        return value if value.isascii() else unicodedata.normalize("NFC", value)
    if type(value) is dict:
        return {composed(key): composed(item) for key, item in value.items()}
    return rebuild(value, composed) if isinstance(value, tuple | dict) else value


def check_length(characters: int) -> None:
    if characters > MAX_LENGTH:
        raise FunctionError(f"the result is too long; a text may have at most {MAX_LENGTH:,} characters")
