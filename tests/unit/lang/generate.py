"""Random expressions that use every kind of syntax, over known, null, unknown and sensitive values."""

from trueup.values.model import List, Map, Null, Origin, Sensitive, Set, Unknown
from trueup.values.types import BOOL, DYNAMIC, NUMBER, STRING, ListType, MapType, ObjectType

ORIGIN = frozenset({Origin("a.b", "c")})
SECRET = "hunter2"
NAMES = {
    "list": List(("a", "b"), STRING),
    "numbers": List((1, 2, None), NUMBER),
    "empty": List((), ObjectType({"a": STRING})),
    "set": Set(("a", "b"), STRING),
    "map": Map({"a": 1, "b": 2}, NUMBER),
    "rows": List(({"a": "x"}, {"a": "y"}), ObjectType({"a": STRING})),
    "null_text": Null(STRING),
    "null_list": Null(ListType(STRING)),
    "secret": Sensitive(SECRET),
    "secret_bool": Sensitive(True),
    "secret_map": Sensitive({SECRET: SECRET, "a": SECRET}),
    "unknown": Unknown(DYNAMIC, ORIGIN),
    "unknown_text": Unknown(STRING, ORIGIN),
    "unknown_bool": Unknown(BOOL, ORIGIN),
    "unknown_list": Unknown(ListType(STRING), ORIGIN),
    "unknown_map": Unknown(MapType(NUMBER), ORIGIN),
}
_LITERALS = ["0", "1", "2", "1.5", '"a"', '"1"', '"true"', '""', "true", "false", "null", "[]", "{}"]
_FORMS = [
    *(f"(@ {operator} @)" for operator in ("+", "-", "*", "%", "<", ">=", "==", "==", "!=", "&&", "||")),
    *("(!@)", "(-@)", "(@ ? @ : @)", "(true ? @ : @)", "(false ? @ : @)", "(unknown_bool ? @ : @)"),
    *("[@]", "[@, @]", "{a = @}", "{a = @, b = @}", "{(@) = @}"),
    *("(@).a", "(@)[@]", "(@)[0]", "(@)[*]", "(@)[*].a", "(@).*.a[0]"),
    *('"${@}"', '"x${@}"', '"%{if @}a%{else}${@}%{endif}"', '"%{for v in @}${v},%{endfor}"'),
    *("[for v in @ : v]", "[for k, v in @ : [k, @] if @]", "{for k, v in @ : v => k}"),
    *("{for v in @ : @ => v...}", "try(@, @)", "can(@)"),
]


def expression(random, depth):
    if depth == 0 or random.random() < 0.15:
        return random.choice(_LITERALS if random.random() < 0.55 else list(NAMES))
    first, *rest = random.choice(_FORMS).split("@")
    return first + "".join(expression(random, depth - 1) + part for part in rest)
