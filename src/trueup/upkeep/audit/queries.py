"""Asks name servers, as a resolver would, and compares their answers with the zones."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

import dns.exception
import dns.flags
import dns.message
import dns.name
import dns.query
import dns.rcode
import dns.rdatatype
import dns.resolver
from dns.message import Message

from trueup.aws.route53.api.dnssec import read_signing
from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.recordset import RecordSet
from trueup.aws.route53.rules.meaning.delegation import lacks_key
from trueup.aws.route53.rules.zone_states import Signing
from trueup.aws.route53.zone_files.spelling import from_name, from_rdata, to_name, to_rdata
from trueup.concurrency import map_or_raise
from trueup.upkeep.audit.report import Item, Subject
from trueup.upkeep.audit.scope import AuditedZone, AuditScope, lineage

_TIMEOUT = 3  # seconds for one server to answer


class NoAnswer(Exception):
    """The question could not be put, which says nothing of the zone."""


class Servers:
    """Reaches name servers by their names. With a sandbox's port, that one port stands for them all."""

    def __init__(self, sandbox_port: str) -> None:
        self._port = int(sandbox_port or 53)
        self._resolver = dns.resolver.Resolver(configure=not sandbox_port)
        self._resolver.cache, self._is_sandbox = dns.resolver.Cache(), bool(sandbox_port)
        if sandbox_port:
            self._resolver.nameservers, self._resolver.port = ["127.0.0.1"], self._port

    def of_parent(self, name: str) -> list[str]:
        parent = to_name(name).parent()
        try:
            zone = dns.resolver.zone_for_name(parent, resolver=self._resolver, lifetime=5 * _TIMEOUT)
            return sorted(from_name(found.target) for found in self._resolver.resolve(zone, "NS"))
        except dns.exception.DNSException:
            raise NoAnswer(f"DNS did not say which servers are above {name[:-1]}.") from None

    def ask(self, servers: Iterable[str], name: str, type: str, *, as_parent: bool = False) -> Message:
        """The first answer. Name servers ignore the wish for recursion, but the sandbox tells sides by it."""
        query = dns.message.make_query(
            to_name(name), type, use_edns=0, flags=0 if as_parent else dns.flags.RD
        )
        for server in servers:
            with suppress(dns.exception.DNSException, OSError):
                address = "127.0.0.1" if self._is_sandbox else self._resolver.resolve(server, "A")[0].address
                return dns.query.udp_with_fallback(query, address, _TIMEOUT, self._port)[0]
        raise NoAnswer(f"No server answered for {names.shown(name)} {type}.")


def check_by_queries(scope: AuditScope) -> None:
    """Call it after the other checks. It takes the place of those that could not see a parent."""
    port = scope.engine.context.environment.sandbox_dns_port
    servers, report = Servers(port), scope.report
    for zone in (zone for zone in scope.zones.values() if not zone.live.private):
        apex = zone.live.get((zone.live.name, "NS", ""))
        assert apex is not None
        subject = zone.subject(apex)
        try:
            if (
                not port
                and ".amazonaws." not in zone.account.client.account.client("route53").meta.endpoint_url
            ):
                raise NoAnswer("An emulator's zones are in no DNS.")
            hosts = sorted(map(names.canonical, apex.values))
            report.findings += _answers(scope, servers, zone, [f"{s}." for s in zone.live.assigned])
            found = list(_delegation(servers, zone, subject, hosts))
            said = {(item.kind, item.subject.name) for item in report.findings}
            report.findings += [item for item in found if (item.kind, item.subject.name) not in said]
            report.not_checked[:] = [
                i for i in report.not_checked if (i.kind, i.subject) != ("delegation", subject)
            ]
        except NoAnswer as failure:
            report.not_checked.append(Item("answer", subject, str(failure)))


def _values(reply: Message, name: str, type: str) -> list[str]:
    sections = (*reply.answer, *reply.authority)
    sets = (s for s in sections if s.name == to_name(name) and s.rdtype == dns.rdatatype.from_text(type))
    return sorted({from_rdata(data) for found in sets for data in found})


def _delegation(servers: Servers, zone: AuditedZone, subject: Subject, own: Sequence[str]) -> Iterable[Item]:
    name, above = zone.live.name, servers.of_parent(zone.live.name)
    reply = servers.ask(above, name, "NS", as_parent=True)
    if reply.rcode() not in (dns.rcode.NOERROR, dns.rcode.NXDOMAIN):
        raise NoAnswer(f"The servers above {name[:-1]} answered {reply.rcode().name}.")
    given = sorted(map(names.canonical, _values(reply, name, "NS")))
    fix = f"At the registrar, or in the parent zone, set the servers to {_listed(own)}."
    if given != list(own):
        gives = f"gives {_listed(given)}" if given else "does not delegate it"
        yield Item("delegation", subject, f"The parent {gives}, but the zone names {_listed(own)}.", fix)
    elif lame := [server for server in given if not _hosts(servers, server, name)]:
        if lame == given and not _hosts(servers, f"{zone.live.assigned[0]}.", name, strictly=False):
            raise NoAnswer("None of its servers answered, so this network may not allow DNS queries.")
        evidence = f"{_listed(lame)} did not answer for the zone with authority."
        yield Item(
            "lame", subject, evidence, "Have those servers host it, or take them out of both NS records."
        )
    keys = RecordSet(
        name, "DS", values=tuple(_values(servers.ask(above, name, "DS", as_parent=True), name, "DS"))
    )
    if keys.values:
        signing = Signing(*(read_signing(zone.account.client, zone.live.id) or ()))
        if signing.is_on is None:
            raise NoAnswer("The parent has a DS, and the zone's keys may not be read.")
        if not signing.is_on or lacks_key(signing, keys):
            lack = "none of the zone's active keys matches" if signing.is_on else "the zone is not signed"
            evidence = f"The parent has the DS {', '.join(keys.values)}, and {lack}."
            yield Item(
                "ds", subject._replace(type="DS"), evidence, "Delete or replace the DS at the registrar."
            )


def _hosts(servers: Servers, server: str, name: str, *, strictly: bool = True) -> bool:
    """Without `strictly`, any reply will do."""
    try:
        reply = servers.ask([server], name, "SOA")
    except NoAnswer:
        return False
    return not strictly or bool(reply.flags & dns.flags.AA and _values(reply, name, "SOA"))


def _answers(scope: AuditScope, servers: Servers, zone: AuditedZone, hosts: Sequence[str]) -> list[Item]:
    """An alias or a routed set has no one right answer, and below a delegation the zone gives none."""
    top = zone.live.name
    cuts = {found.name for found in zone.sets if found.type == "NS"} - {top}
    plain = [s for s in zone.sets if not (s.alias or s.policy) and cuts.isdisjoint(lineage(s.name, top))]
    if not _hosts(servers, hosts[0], top):
        return []  # one finding about the delegation says more than one for each record
    return list(filter(None, map_or_raise(partial(_answer, scope, servers, zone, hosts), plain)))


def _answer(
    scope: AuditScope, servers: Servers, zone: AuditedZone, hosts: Sequence[str], found: RecordSet
) -> Item | None:
    try:
        held = {to_rdata(found.type, value) for value in found.values}
    except (dns.exception.DNSException, ValueError):
        return None  # a malformed value, which the rules report
    given = _values(servers.ask(hosts, found.name, found.type), found.name, found.type)
    if {to_rdata(found.type, value) for value in given} == held:
        return None
    evidence = (
        f"The servers answer {', '.join(given) or 'nothing'}, and Route 53 has {', '.join(found.values)}."
    )
    if scope.is_sensitive(zone, found):
        evidence = "The servers answer otherwise than Route 53 has it."
    fix = "If it was changed in the last minute, ask again. If not, something answers in Route 53's place."
    return Item("answer", zone.subject(found), evidence, fix)


def _listed(servers: Iterable[str]) -> str:
    return ", ".join(map(names.shown, servers))
