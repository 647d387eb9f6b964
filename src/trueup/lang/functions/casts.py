"""Functions that change a value's type or its marks."""

from __future__ import annotations

from trueup.lang.functions.function import Function, FunctionError, Param, function
from trueup.values.convert import ConversionError, convert
from trueup.values.marks import is_ephemeral, unwrap, wrap
from trueup.values.model import EPHEMERAL, SENSITIVE, Null, Sensitive, Unknown, Value
from trueup.values.ops import rebuild, type_of, type_text
from trueup.values.types import BOOL, DYNAMIC, NUMBER, STRING, ListType, MapType, SetType, Type

_AS_IT_IS = Param(DYNAMIC, null=True, unknown="anywhere", marked="anywhere")


def _cast(type: Type) -> Function:
    @function(_AS_IT_IS, selects=True)
    def cast(value: Value) -> Value:
        try:
            return convert(value, type)
        except ConversionError as error:
            message = f"cannot convert {type_text(type_of(value))} to {type_text(type)}: {error.reason}"
            raise FunctionError(message, 0, f'got "{value}"' if isinstance(value, str) else "") from None

    return cast


tobool = _cast(BOOL)
tonumber = _cast(NUMBER)
tostring = _cast(STRING)
tolist = _cast(ListType(DYNAMIC))
toset = _cast(SetType(DYNAMIC))
tomap = _cast(MapType(DYNAMIC))


@function(_AS_IT_IS, selects=True)
def sensitive(value: Value) -> Value:
    return Sensitive(value)


@function(_AS_IT_IS, selects=True)
def nonsensitive(value: Value) -> Value:
    value, marks = unwrap(value)
    return wrap(value, marks & ~SENSITIVE)


@function(_AS_IT_IS)
def issensitive(value: Value) -> Value:
    return Unknown(BOOL, value.origins) if isinstance(value, Unknown) else bool(unwrap(value)[1] & SENSITIVE)


@function(_AS_IT_IS, selects=True)
def ephemeralasnull(value: Value) -> Value:
    return _nulled(value)


def _nulled(value: Value) -> Value:
    inner, marks = unwrap(value)
    if marks & EPHEMERAL:
        return wrap(Null(type_of(inner)), marks & ~EPHEMERAL)
    return wrap(rebuild(inner, _nulled), marks) if is_ephemeral(inner) else value
