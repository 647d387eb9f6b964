"""Addresses from text (the command line, a state) and from expressions (`moved`, `import`)."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

from trueup.config.addresses import (
    BUILT_IN,
    Address,
    Key,
    Mode,
    ModuleInstance,
    ProviderAddress,
    ProviderSource,
    Target,
)
from trueup.diagnostics import Error, Range
from trueup.hcl.static import as_traversal
from trueup.hcl.syntax import Expression
from trueup.patterns import lazy_pattern

_Parts: TypeAlias = list[tuple[str, Key]]  # each name, with the key that follows it

_NAME = r"[^\W\d][\w-]*"
_PART = lazy_pattern(rf'({_NAME})(?:\[\s*(?:([0-9]{{1,18}})|("(?:[^"\\]|\\.)*"))\s*\])?(\.(?!\Z)|\Z)', re.S)
_LONG_ESCAPE = lazy_pattern(r"\\(?:\\|U([0-9a-fA-F]{8}))")
_PROVIDER = lazy_pattern(rf'((?:module\.{_NAME}\.)*)provider(?:\["([^"]*)"\]|\.({_NAME}))(?:\.({_NAME}))?')
_LABEL = r"[a-z0-9]+(?:-[a-z0-9]+)*"
_NAMESPACE = r"[a-z0-9]+(?:[-_][a-z0-9]+)*"
_SOURCE = lazy_pattern(rf"(?:(?:(\w[\w.-]*(?::[0-9]+)?)/)?({_NAMESPACE}|-)/)?({_LABEL})")

_FORMS = 'An address looks like aws_route53_record.www, data.aws_ami.base or module.dns["a"].TYPE.NAME[0].'


def parse_target(text: str) -> Target:
    target = _target(_parts(text.strip()))
    if target is None:
        hint = " Quote the address, or the shell removes the quotes around its key." if "[" in text else ""
        raise Error("Invalid address", f"Cannot read {text!r} as an address. {_FORMS}{hint}")
    return target


def parse_address(text: str) -> Address:
    target = parse_target(text)
    if target.resource is None:
        raise Error("Invalid address", f"{text} names a module, but a resource is needed here. {_FORMS}")
    return Address(target.module, *target.resource, target.key)


@lru_cache(maxsize=4096)
def parse_module(text: str) -> ModuleInstance:
    if not text:
        return ()
    target = parse_target(text)
    if target.resource:
        raise Error("Invalid address", f"{text} names a resource, but a module is needed here.")
    return target.module


def target_of(expression: Expression, key_of: Callable[[Expression], Key]) -> Target:
    """The address that an expression spells. `key_of` gives the value of each key in it."""
    traversal = as_traversal(expression)
    parts: _Parts = []
    for step in (traversal[0], *traversal[1]) if traversal else ():
        if isinstance(step, str):
            parts.append((step, None))
        elif parts[-1][1] is None:
            parts[-1] = parts[-1][0], key_of(step)
        else:
            raise Error("Invalid address", "A name takes only one key.", expression.range)
    target = _target(parts)
    if target is None:
        raise Error("Invalid address", f"This must name a resource or a module. {_FORMS}", expression.range)
    return target


def implied_source(name: str) -> ProviderSource:
    """The provider that a local name means when `required_providers` gives it no source."""
    return BUILT_IN if name == "terraform" else ProviderSource("", "hashicorp", name)


def parse_provider_source(text: str, range: Range | None = None) -> ProviderSource:
    match = _SOURCE.fullmatch(text.lower())
    if not match:
        raise Error(
            "Invalid provider source",
            f"Cannot read {text!r} as [HOST/]NAMESPACE/NAME. The last two hold letters, digits and dashes.",
            range,
        )
    host, namespace, name = match.groups("")
    if namespace in ("", "-"):  # "-" is how Terraform 0.13 wrote a namespace that it did not know yet
        return implied_source(name)
    return ProviderSource(host.removesuffix(":443"), namespace, name)


@lru_cache(maxsize=1024)
def parse_provider_address(text: str) -> ProviderAddress:
    """Reads `module.a.provider["HOST/NAMESPACE/NAME"].ALIAS`, or the older `provider.NAME.ALIAS`."""
    match = _PROVIDER.fullmatch(text)
    if not match:
        raise Error("Invalid provider address", f'Cannot read {text!r} as provider["HOST/NAMESPACE/NAME"].')
    modules, source, name, alias = match.groups("")
    return ProviderAddress(
        tuple(modules.split(".")[1::2]),
        implied_source(name) if name else parse_provider_source(source),
        alias,
    )


def _parts(text: str) -> _Parts:
    """Empty if the text is not names and keys from end to end."""
    parts: _Parts = []
    position = 0
    while position < len(text):
        match = _PART.match(text, position)
        if not match:
            return []
        name, number, string, _ = match.groups()
        try:
            parts.append((name, int(number) if number else _unquote(string) if string else None))
        except (ValueError, OverflowError):
            return []
        position = match.end()
    return parts


def _unquote(string: str) -> str:
    if "\\" in string:
        string = _LONG_ESCAPE.sub(lambda m: json.dumps(chr(int(m[1], 16)))[1:-1] if m[1] else m[0], string)
        text: str = json.loads(string, strict=False)
    else:
        text = string[1:-1]
    return text.replace("$${", "${").replace("%%{", "%{")


def _target(parts: _Parts) -> Target | None:
    module = []
    while len(parts) > 1 and parts[0] == ("module", None):
        module.append(parts[1])
        parts = parts[2:]
    if not parts:
        return Target(tuple(module)) if module else None
    mode: Mode = "data" if parts[0] == ("data", None) else "managed"
    if mode == "data" or (len(parts) == 3 and parts[0] == ("resource", None)):
        parts = parts[1:]
    if len(parts) != 2 or parts[0][1] is not None:
        return None
    return Target(tuple(module), (mode, parts[0][0], parts[1][0]), parts[1][1])
