"""Records whose values are absent, such as the address of a stopped instance."""

from __future__ import annotations

from typing import Literal, TypeAlias

from trueup.diagnostics import Diagnostic, Error, warning
from trueup.values.model import AbsentText, Object, Set
from trueup.values.ops import find
from trueup.values.types import STRING

OnEmpty: TypeAlias = Literal["hold", "remove", "error"]
_PATH = ("records",)


def without_absent(config: Object, on_empty: OnEmpty) -> tuple[Object, str, list[Diagnostic]]:
    """The configuration without absent members, why it cannot be published if so, and warnings."""
    members = config["records"] if isinstance(config["records"], tuple) else ()
    parts = *members, config["name"], config["set_identifier"], *find(config["alias"] or None, AbsentText)
    absent = [part for part in parts if isinstance(part, AbsentText)]
    check = config["health_check_id"]
    unchecked = check.cause if isinstance(check, AbsentText) else ""  # its health check is not created yet
    if not absent:
        return config, unchecked, []
    if lasting := [item.cause for item in absent if not item.temporary]:
        detail = f"{lasting[0]}.\nGive it one, use another attribute, or give a fallback with coalesce."
        raise Error("A record value is empty", detail, path=_PATH)
    why = "; ".join(sorted({item.cause for item in absent}))
    left = [item for item in members if not isinstance(item, AbsentText)]
    if config["type"] in ("A", "AAAA") and left and len(left) + len(absent) == len(members):
        note = warning(
            "An absent address is left out", f"{why}. The record keeps its other values.", path=_PATH
        )
        return config.replace({"records": Set(left, STRING)}), unchecked, [note]
    if on_empty == "error":
        detail = f"{why}.\nStart it, give a fallback with coalesce, or pass -on-empty=hold or remove."
        raise Error("A record value is absent", detail, path=_PATH)
    return config, why, []


def lacks_only_its_check(config: Object) -> bool:
    """Whether all that holds a record is a health check that is held. That is no reason to withdraw it."""
    return not without_absent(config.replace({"health_check_id": None}), "hold")[1]


def notice(why: str, exists: bool, withdrawn: bool = False) -> Diagnostic:
    if withdrawn:
        return warning(
            "A record is withdrawn", f"{why}. The record is deleted until there is a value.", path=_PATH
        )
    if not exists:
        return warning(
            "A record is held", f"{why}. The record is not created until there is a value.", path=_PATH
        )
    return warning(
        "A record is held",
        f"{why}. The record keeps its live value, and AWS may give that address to someone else.\n"
        "To delete such records meanwhile, pass -on-empty=remove.",
        path=_PATH,
    )
