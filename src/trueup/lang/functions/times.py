"""Functions on RFC 3339 timestamps."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta

from trueup.durations import nanoseconds
from trueup.lang.functions.function import FunctionError, Undecided, function
from trueup.lang.scope import Scope
from trueup.values.types import NUMBER, STRING

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:[0-5]\d)", re.ASCII)
_TOKEN = re.compile(r"''|'(?:[^']|'')*+'|'|([a-zA-Z])\1*")
# Not strftime's, which follow the locale.
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


def _parse(text: str, index: int) -> datetime:
    try:
        if _TIMESTAMP.fullmatch(text):
            return datetime.fromisoformat(text)
    except ValueError:
        pass
    raise FunctionError("not a valid RFC 3339 timestamp, like 2006-01-02T15:04:05Z", index, f'"{text}"')


def _text(time: datetime) -> str:
    return time.isoformat(timespec="seconds").replace("+00:00", "Z")


@function(returns=STRING, scoped=True)
def timestamp(scope: Scope) -> str:
    if not scope.host.applying:
        raise Undecided
    return _text(datetime.now(UTC))


@function(returns=STRING, scoped=True)
def plantimestamp(scope: Scope) -> str:
    if scope.host.plan_time is None:
        raise Undecided
    return scope.host.plan_time


@function(STRING, STRING, returns=STRING)
def timeadd(time: str, duration: str) -> str:
    start = _parse(time, 0)
    total = nanoseconds(duration)
    if total is None:
        raise FunctionError("not a duration, like 1h30m; the units go from ns to h", 1, f'"{duration}"')
    if not -(2**63) <= total < 2**63:
        raise FunctionError("the duration is longer than 292 years", 1)
    return _text(start + timedelta(microseconds=total // 1000))


@function(STRING, STRING, returns=NUMBER)
def timecmp(first: str, second: str) -> int:
    a, b = _parse(first, 0), _parse(second, 1)
    return (a > b) - (a < b)


@function(STRING, STRING, returns=STRING)
def formatdate(layout: str, time: str) -> str:
    fields = _fields(_parse(time, 1))

    def token_text(token: re.Match[str]) -> str:
        if token[0] in fields:
            return fields[token[0]]
        if token[1]:
            raise FunctionError("invalid date format verb", 0, token[0])
        if token[0] == "'":
            raise FunctionError("unterminated literal '", 0)
        return token[0][1:-1].replace("''", "'")

    return _TOKEN.sub(token_text, layout)


def _fields(time: datetime) -> dict[str, str]:
    month, day = _MONTHS.split()[time.month - 1], _DAYS.split()[time.weekday()]
    zone, half = time.isoformat()[-6:], "AM" if time.hour < 12 else "PM"
    numbers = (time.month, time.day, time.hour, time.hour % 12 or 12, time.minute, time.second)
    return {
        **{c * n: f"{number:0{n}}" for c, number in zip("MDhHms", numbers, strict=True) for n in (1, 2)},
        "''": "'",
        "YYYY": f"{time.year:04}",
        "YY": f"{time.year % 100:02}",
        "MMMM": month,
        "MMM": month[:3],
        "EEEE": day,
        "EEE": day[:3],
        "AA": half,
        "aa": half.lower(),
        "ZZZZZ": zone,
        "ZZZZ": zone.replace(":", ""),
        "ZZZ": zone.replace(":", "") if time.utcoffset() else "UTC",
        "Z": zone if time.utcoffset() else "Z",
    }
