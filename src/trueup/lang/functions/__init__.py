"""Terraform's built-in functions. A family's module is imported when one of them is first called."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

from trueup.lang.functions.function import Function, FunctionError
from trueup.lang.scope import Scope
from trueup.values.model import Value

__all__ = ["FunctionError", "UnknownFunction", "call_function", "function_names", "is_pure"]

_FAMILIES = {
    "casts": "ephemeralasnull issensitive nonsensitive sensitive tobool tolist tomap tonumber toset tostring",
    "crypto": "base64sha256 base64sha512 bcrypt md5 rsadecrypt sha1 sha256 sha512 uuid uuidv5",
    "csv": "csvdecode",
    "encoding": "base64decode base64encode base64gzip jsondecode jsonencode textdecodebase64"
    " textencodebase64 urlencode",
    "files": "abspath basename dirname file filebase64 filebase64sha256 filebase64sha512 fileexists filemd5"
    " fileset filesha1 filesha256 filesha512 pathexpand",
    "formats": "format formatlist",
    "lists": "alltrue anytrue chunklist coalesce coalescelist compact concat contains distinct element"
    " flatten index length matchkeys one reverse slice sort",
    "maps": "keys lookup merge transpose values zipmap",
    "networks": "cidrhost cidrnetmask cidrsubnet cidrsubnets",
    "numeric": "abs ceil floor log max min parseint pow range signum sum",
    "patterns": "regex regexall replace",
    "sets": "setintersection setproduct setsubtract setunion",
    "strings": "chomp endswith indent join lower split startswith strcontains strrev substr title trim"
    " trimprefix trimspace trimsuffix upper",
    "templates": "templatefile templatestring",
    "times": "formatdate plantimestamp timeadd timecmp timestamp",
    "yaml": "yamldecode yamlencode",
}
_FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in names.split()}
_SPECIAL_FORMS = ("can", "convert", "try")  # they take expressions, so the evaluator has them
_loaded: dict[str, Function] = {}


class UnknownFunction(Exception):
    pass


def function_names() -> list[str]:
    return sorted([*_FAMILY_OF, *_SPECIAL_FORMS])


def call_function(name: str, arguments: Sequence[Value], scope: Scope) -> Value:
    return (_loaded.get(name) or _load(name)).call(arguments, scope)


def is_pure(name: str) -> bool:
    """Whether a call's result depends on its arguments alone."""
    if name.removeprefix("core::") not in _FAMILY_OF:
        return not name.startswith("provider::")
    return not (_loaded.get(name) or _load(name)).scoped


def _load(name: str) -> Function:
    short = name.removeprefix("core::")
    if short not in _FAMILY_OF:
        raise UnknownFunction(name)
    members = vars(import_module(f"{__name__}.{_FAMILY_OF[short]}"))
    _loaded[name] = members.get(f"{short}_") or members[short]  # the underscore spares Python's own names
    return _loaded[name]
