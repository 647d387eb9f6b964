"""Asks this machine's resolver whether a name outside the audited zones has anything."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from trueup.diagnostics import Error
from trueup.dns import names

if TYPE_CHECKING:
    from dns.message import Message
    from dns.resolver import Resolver


class Absence(NamedTuple):
    """A name's own servers say that it has nothing of the types that were asked for."""

    name: str  # at the end of any CNAMEs
    zone: str  # whose servers say so
    exists: bool  # with other types


class Unserved(Error):
    """The sandbox has no zone for the name, or the account is an emulator's, which has no DNS at all."""

    def __init__(self) -> None:
        super().__init__("DNS is not asked", "The DNS of an emulated account does not have this name.")


class PublicDns:
    def __init__(self, sandbox_port: str, *, is_emulated: bool) -> None:
        self._port, self._is_emulated = sandbox_port, is_emulated
        self._ask = cache(self._ask_once)

    def absence(self, name: str, types: Sequence[str]) -> Absence | Error | None:
        """None if it has any of the types. An error where DNS does not tell."""
        for type in types:
            answer = self._ask(name, type)
            if not (isinstance(answer, Absence) and answer.exists):
                break
        return answer

    @cached_property
    def _resolver(self) -> Resolver:
        from dns.resolver import Resolver

        resolver = Resolver(configure=not self._port)
        if self._port:
            resolver.nameservers, resolver.port = ["127.0.0.1"], int(self._port)
        return resolver

    def _ask_once(self, name: str, type: str) -> Absence | Error | None:
        import dns.exception
        import dns.resolver

        from trueup.dns.zonefile.spelling import to_name

        if self._is_emulated and not self._port:
            return Unserved()
        try:
            answer = self._resolver.resolve(to_name(name), type, raise_on_no_answer=False)
        except dns.resolver.NXDOMAIN as denial:
            return _absence(denial.kwargs["responses"][to_name(name)], exists=False)
        except dns.resolver.NoNameservers:
            return Unserved() if self._port else _no_answer()
        except dns.exception.DNSException:
            return _no_answer()
        return None if answer.rrset else _absence(answer.response, exists=True)


def _absence(reply: Message, *, exists: bool) -> Absence | Error:
    """A resolver that filters names gives no SOA, and the root's only shows that the name is not public."""
    import dns.rdatatype

    from trueup.dns.zonefile.spelling import from_name

    zones = [from_name(each.name) for each in reply.authority if each.rdtype == dns.rdatatype.SOA]
    if not zones or zones[0] in (names.ROOT, "."):
        return _no_answer()
    return Absence(from_name(reply.canonical_name()), zones[0], exists)  # type: ignore[attr-defined]


def _no_answer() -> Error:
    return Error("DNS gave no answer", "DNS did not say whether the name exists.")
