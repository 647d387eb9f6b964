"""A table of plain data is read straight to its value. Its nodes would take several times the room."""

from __future__ import annotations

import re
from sys import intern

from trueup.hcl.simple import KEYWORDS, NAME, STRING
from trueup.patterns import lazy_pattern
from trueup.values.model import Value

_SEPARATOR = r"[ ]*+(?:[,\n]|(?=[}\#]))"
_ITEM = lazy_pattern(
    rf"""[ \t\n]*+(?:(?:\#|//)[^\n]*+[ \t\n]*+)*+(?:
        (?P<end>\}})
      | (?P<key>(?!for[ =]){NAME}|{STRING})[ ]*+=[ ]*+(?:
            (?P<object>\{{)
          | (?:
                (?P<string>{STRING})
              | (?P<number>[0-9]{{1,18}}+)
              | (?P<keyword>true|false|null)
              | (?P<strings>\[{STRING}(?:,[ ]*+{STRING})*+\])
            ){_SEPARATOR}
        )
    )""",
    re.VERBOSE,
)
_SEPARATOR_AFTER_OBJECT = lazy_pattern(_SEPARATOR)


def read_object(text: str, offset: int, levels: int) -> tuple[dict[str, Value], int] | None:
    """The value and the end of the object whose brace is just before `offset`.

    None leaves it to the parser: it holds something else, or a mistake, or needs more than `levels`.
    """
    result: dict[str, Value] = {}
    while levels >= 2 and (match := _ITEM.match(text, offset)):  # a list takes two
        form, offset = match.lastgroup or "", match.end()
        if form == "end":
            return result, offset
        key, written = intern(match["key"].strip('"')), match[form]
        if form == "string":
            result[key] = written[1:-1]
        elif form == "number":
            result[key] = int(written)
        elif form == "strings":
            result[key] = tuple(written.split('"')[1::2])
        elif form == "keyword":
            result[key] = KEYWORDS[written]
        elif (inner := read_object(text, offset, levels - 1)) and (
            after := _SEPARATOR_AFTER_OBJECT.match(text, inner[1])
        ):
            result[key], offset = inner[0], after.end()
        else:
            break
    return None
