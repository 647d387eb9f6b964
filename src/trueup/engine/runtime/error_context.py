"""Gives errors their place in the source, and takes secrets out of them."""

from __future__ import annotations

from collections.abc import Iterable

from trueup.diagnostics import Diagnostic, Error, Range, in_order
from trueup.engine.graph.nodes import BlockNode
from trueup.engine.runtime.scheduler import CallFailed
from trueup.hcl.body import find_range
from trueup.hcl.syntax import Body
from trueup.secrets import Secrets


def placed(
    found: Error | Iterable[Diagnostic], block: BlockNode | None, address: object = ""
) -> list[Diagnostic]:
    if isinstance(found, CallFailed):
        return found.diagnostics
    diagnostics = found.diagnostics if isinstance(found, Error) else found
    if block:
        diagnostics = within(diagnostics, block.resource.body, block.range, block.context)
    return [d._replace(address=d.address or str(address)) for d in diagnostics]


def within(diagnostics: Iterable[Diagnostic], body: Body, whole: Range, context: str) -> list[Diagnostic]:
    """Providers name an argument, or nothing. This finds it in the block."""
    found = []
    for diagnostic in diagnostics:
        range = diagnostic.range or (find_range(body, diagnostic.path) if diagnostic.path else None) or whole
        inside = range == whole or (
            range.source is body.range.source and whole.start <= range.start <= body.range.end
        )
        found.append(diagnostic._replace(range=range, context=context if inside else ""))
    return found


def as_warnings(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [diagnostic._replace(severity="warning") for diagnostic in diagnostics]


def tidy(diagnostics: Iterable[Diagnostic], secrets: Iterable[str]) -> list[Diagnostic]:
    """In order, without secrets, and with what many instances of a block say alike said once."""
    alike: dict[Diagnostic, list[str]] = {}
    for diagnostic in in_order(diagnostics):
        alike.setdefault(diagnostic._replace(address=""), []).append(diagnostic.address)
    hidden = Secrets(secrets if alike else ())
    found = []
    for diagnostic, addresses in alike.items():
        first, *others = [address for address in addresses if address] or [""]
        title, detail = hidden.hide(diagnostic.title), hidden.hide(diagnostic.detail)
        if others:
            more = f" and {len(others) - 3:,} more" if len(others) > 3 else ""
            detail = f"{detail}\nThe same holds for {', '.join(others[:3])}{more}.".lstrip()
        found.append(diagnostic._replace(title=title, detail=detail, address=first))
    return found
