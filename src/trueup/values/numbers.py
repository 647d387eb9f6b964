"""Numbers. Terraform computes with 512-bit binary floats and prints the shortest decimal that names one.

We hold that decimal, and go through the binary form only for arithmetic that is not on small integers.
Every failure is a `ValueError` whose message can be shown.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from trueup.patterns import lazy_pattern

Number: TypeAlias = int | Decimal

INFINITY = Decimal("Infinity")
_BITS = 512
_MAX_EXPONENT = 4000  # Python refuses to print much longer integers
_SYNTAX = lazy_pattern(r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,9})?|[iI]nf)")


def parse_number(text: str) -> Number:
    if len(text) < 100 and text.isascii() and text.isdigit():
        return int(text)
    if not _SYNTAX.fullmatch(text):
        raise ValueError("a number is required")
    number = normalize(Decimal(text))
    if len(text) <= 150:
        return number
    # Far fewer digits decide the float, and a fraction of millions of them would take minutes.
    return _shortest(_binary(Context(prec=_MAX_EXPONENT).create_decimal(number)))


def normalize(number: Decimal | float) -> Number:
    """The form that values hold: an `int` if it is whole."""
    if isinstance(number, float):
        number = Decimal(repr(number))
    if number.is_nan():
        raise ValueError("the result is not a number")
    if number.is_infinite():
        return number
    if number and abs(number.adjusted()) > _MAX_EXPONENT:
        raise ValueError(f"a number's exponent must be between -{_MAX_EXPONENT} and {_MAX_EXPONENT}")
    whole = int(number)
    return whole if whole == number else number


def is_infinite(number: Number) -> bool:
    return isinstance(number, Decimal) and number.is_infinite()


def number_text(number: Number) -> str:
    if isinstance(number, int):
        return str(number)
    if number.is_infinite():
        return "+Inf" if number > 0 else "-Inf"
    text = format(number, "f")
    return text.rstrip("0").rstrip(".") if "." in text else text


def binary_decimal(number: Number) -> Decimal:
    """Every digit of the binary float. They decide which way a number such as 2.675 is rounded."""
    binary = _binary(number)
    digits = binary.numerator.bit_length() + binary.denominator.bit_length()
    return Context(prec=digits).divide(binary.numerator, binary.denominator)


def negate(a: Number) -> Number:
    return -a if isinstance(a, int) else a.copy_negate()


def add(a: Number, b: Number) -> Number:
    return _compute(operator.add, a, b)


def subtract(a: Number, b: Number) -> Number:
    return _compute(operator.sub, a, b)


def multiply(a: Number, b: Number) -> Number:
    return _compute(operator.mul, a, b)


def divide(a: Number, b: Number) -> Number:
    if (a == 0 and b == 0) or (is_infinite(a) and is_infinite(b)):
        raise ValueError("can't divide zero by zero or infinity by infinity")
    if b == 0:
        return INFINITY if a > 0 else -INFINITY
    if is_infinite(a) or is_infinite(b):
        return normalize(Decimal(a) / Decimal(b))
    return _shortest(_round(_binary(a) / _binary(b)))


def modulo(a: Number, b: Number) -> Number:
    """The remainder has the sign of `a`, and is `a` itself when `b` is zero."""
    if is_infinite(a) or is_infinite(b):
        return multiply(a, b)
    if b == 0:
        return a
    if isinstance(a, int) and isinstance(b, int) and max(abs(a), abs(b)) < 2**64:  # then nothing is rounded
        return abs(a) % abs(b) * (-1 if a < 0 else 1)
    x, y = _binary(a), _binary(b)
    return _shortest(_round(x - _round(y * math.trunc(_round(x / y)))))


def _compute(operation: Callable[[Any, Any], Any], a: Number, b: Number) -> Number:
    if isinstance(a, int) and isinstance(b, int):
        result: int = operation(a, b)
        if result.bit_length() <= _BITS:
            return result
    if is_infinite(a) or is_infinite(b):
        return normalize(operation(*(float(n if is_infinite(n) else (n > 0) - (n < 0)) for n in (a, b))))
    return _shortest(_round(operation(_binary(a), _binary(b))))


def _binary(number: Number) -> Fraction:
    return _round(Fraction(number))


def _round(exact: Fraction) -> Fraction:
    if not exact:
        return exact
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    if abs(exact) >= Fraction(2) ** exponent:
        exponent += 1
    unit = Fraction(2) ** (exponent - _BITS)
    return round(exact / unit) * unit


def _shortest(binary: Fraction) -> Number:
    if binary.denominator == 1 and binary.numerator.bit_length() <= _BITS:
        return binary.numerator
    # 512 bits hold 153 decimal digits, so anything shorter shows as trailing zeros at that length.
    for digits in range(153, 158):
        context = Context(prec=digits)
        decimal = context.divide(binary.numerator, binary.denominator).normalize(context)
        if _round(Fraction(decimal)) == binary:
            break
    return normalize(decimal)
