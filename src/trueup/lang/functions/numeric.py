"""Functions on numbers."""

from __future__ import annotations

import math
from functools import reduce

from trueup.lang.functions.function import FunctionError, Param, function, whole
from trueup.values.convert import convert
from trueup.values.model import List, Value
from trueup.values.numbers import Number, add, is_infinite, negate, normalize
from trueup.values.ops import is_null
from trueup.values.types import DYNAMIC, NUMBER, ListType

_MAX_RANGE = 1024  # Terraform's limit
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"


@function(NUMBER, returns=NUMBER)
def abs_(number: Number) -> Number:
    return negate(number) if number < 0 else number


@function(NUMBER, returns=NUMBER)
def ceil(number: Number) -> Number:
    return number if is_infinite(number) else math.ceil(number)


@function(NUMBER, returns=NUMBER)
def floor(number: Number) -> Number:
    return number if is_infinite(number) else math.floor(number)


@function(NUMBER, NUMBER, returns=NUMBER)
def log(number: Number, base: Number) -> Number:
    if number < 0 or base < 0:
        raise FunctionError("the logarithm of a negative number is not a number")
    above, below = (math.log(n) if n else -math.inf for n in (number, base))
    return normalize(above / below if below else above * math.inf)


@function(NUMBER, NUMBER, returns=NUMBER)
def pow_(number: Number, power: Number) -> Number:
    if not isinstance(power, int):
        return normalize(math.pow(number, power))
    # Squaring rounds at each step, as Go does. The C library's last digit is often another.
    result, square = 1.0, float(number)
    for bit in reversed(f"{abs(power):b}"):
        result *= square if bit == "1" else 1
        square *= square
    if power < 0:
        result = 1 / result if result else math.inf
    return int(result) if result.is_integer() else normalize(result)


@function(NUMBER, rest=NUMBER, returns=NUMBER)
def max_(*numbers: Number) -> Number:
    return max(numbers)


@function(NUMBER, rest=NUMBER, returns=NUMBER)
def min_(*numbers: Number) -> Number:
    return min(numbers)


@function(DYNAMIC, NUMBER, returns=NUMBER)
def parseint(text: Value, base: Number) -> int:
    if not isinstance(text, str):
        raise FunctionError("first argument must be a string", 0)
    radix = whole(base, 1)
    if not 2 <= radix <= len(_DIGITS):
        raise FunctionError("base must be a whole number between 2 and 62 inclusive", 1)
    digits = text[1:] if text.startswith(("+", "-")) else text
    found = [_DIGITS.find(c) for c in (digits.lower() if radix <= 36 else digits)]
    if not 0 < len(found) <= 2000 or not all(0 <= digit < radix for digit in found):
        raise FunctionError("cannot parse the string as an integer in that base", 0, f'"{text}"')
    number = reduce(lambda total, digit: total * radix + digit, found)
    return -number if text.startswith("-") else number


@function(rest=NUMBER, returns=ListType(NUMBER))
def range_(*numbers: Number) -> List:
    if not 1 <= len(numbers) <= 3:
        raise FunctionError("must have one, two, or three arguments")
    start, end = numbers[:2] if len(numbers) > 1 else (0, numbers[0])
    step = numbers[2] if len(numbers) == 3 else -1 if end < start else 1
    if (end > start and step < 0) or (end < start and step >= 0):
        raise FunctionError("the step must lead from the start towards the end", len(numbers) - 1)
    found: list[Number] = []
    while start > end if step < 0 else start < end:
        if len(found) == _MAX_RANGE:
            raise FunctionError(f"more than {_MAX_RANGE} values were generated; use a larger step")
        found.append(start)
        start = add(start, step)
    return List(found, NUMBER)


@function(NUMBER, returns=NUMBER)
def signum(number: Number) -> int:
    return (whole(number, 0) > 0) - (number < 0)


@function(Param(DYNAMIC, unknown="nowhere"), returns=NUMBER)
def sum_(items: Value) -> Number:
    if not isinstance(items, tuple) or any(map(is_null, items)):
        raise FunctionError("argument must be list, set, or tuple of number values", 0)
    if not items:
        raise FunctionError("cannot sum an empty list", 0)
    numbers: list[Number] = [convert(item, NUMBER) for item in items]
    return reduce(add, numbers)
