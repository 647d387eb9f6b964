"""Records whose values are absent, such as the address of a stopped instance."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, TypeAlias

from trueup.config.addresses import Address
from trueup.diagnostics import Diagnostic, Error, warning
from trueup.dns.rules.report import as_diagnostics
from trueup.dns.rules.rule import Finding
from trueup.dns.rules.settings import Settings
from trueup.patterns import lazy_pattern
from trueup.values.absent import has_absent
from trueup.values.model import AbsentText, Object, Set, Value
from trueup.values.ops import find, is_known, make_set, rebuild
from trueup.values.types import STRING

# "auto" removes a record whose address the run takes away itself, and holds any other.
OnEmpty: TypeAlias = Literal["auto", "hold", "remove", "error"]
_PATH = ("records",)
_ADDRESS = lazy_pattern(r"\d+(?:\.\d+){3}|ec2-[\w.-]+\.amazonaws\.com(?:\.cn)?")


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


def has_other_values(config: Object) -> bool:
    """Whether some of its values are absent, and nothing else is."""
    return bool(_present(config)) and not without_absent(without_absent_values(config), "hold")[1]


def without_absent_values(config: Object) -> Object:
    return config.replace({"records": Set(_present(config), STRING)})


def with_live_values(config: Object, prior: Object) -> Object | None:
    """The configuration with the live value in place of each absent one. None if there is no such value."""
    filled = config
    if has_absent(config["alias"]) and prior["alias"]:
        live = {name: prior["alias"][0][name] for name in ("name", "zone_id")}
        filled = config.replace({"alias": rebuild(config["alias"], lambda block: block.replace(live))})
    elif has_absent(config["records"]) and prior["records"] and is_known(config["records"]):
        values = [*_present(config), *_live_values(config, prior)]
        filled = config.replace({"records": make_set(values, STRING)})
    return None if has_absent(filled) else filled


def _present(config: Object) -> list[Value]:
    members = config["records"] if isinstance(config["records"], tuple) else ()
    return [item for item in members if not isinstance(item, AbsentText)]


def _live_values(config: Object, prior: Object) -> list[str]:
    """Those that the absent ones stand for: the same text but for its addresses, or else any with one."""
    present = _present(config)
    if not present:
        return list(prior["records"])
    texts = {_ADDRESS.sub("", item) for item in find(config["records"], AbsentText)}
    candidates = [item for item in prior["records"] if item not in present and _ADDRESS.search(item)]
    matching = [item for item in candidates if _ADDRESS.sub("", item) in texts]
    return matching if len(matching) >= len(texts) else candidates


def notices(
    findings: Iterable[Finding], rules: Settings, address: Address, *, applying: bool
) -> list[Diagnostic]:
    """During apply the address is gone already, and an error would only keep the record on it."""
    graded = as_diagnostics(findings, rules, address)
    return [each._replace(severity="warning") for each in graded] if applying else graded
