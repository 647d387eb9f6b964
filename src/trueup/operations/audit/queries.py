"""Asks name servers, as a resolver would, and compares their answers with the zones."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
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

from trueup.activity import counted
from trueup.aws.inventory.inventory import is_aws
from trueup.concurrency import map_counted, map_or_raise
from trueup.dns import lookup, names
from trueup.dns.recordset import RecordSet
from trueup.dns.rules.delegation import lacks_key
from trueup.dns.rules.name_servers import (
    ANSWER_DIFFERS,
    DELEGATION_MISMATCH,
    LAME_SERVER,
    STALE_PARENT_DS,
    hosts,
    listed,
)
from trueup.dns.rules.outside_names import DELEGATION_DANGLING
from trueup.dns.rules.rule import Finding
from trueup.dns.zone import Zone
from trueup.dns.zonefile.spelling import from_name, from_rdata, to_name, to_rdata
from trueup.operations.audit.result import Note
from trueup.operations.audit.scope import AuditScope

_TIMEOUT = 3  # seconds for one server to answer
_NOT_HOSTED = (dns.rcode.REFUSED, dns.rcode.NOERROR)  # the second with a referral, and no answer
# These hosts give the same servers to any of their customers.
_OPEN_HOST = re.compile(r"\.(?:awsdns-[0-9]+|azure-dns|googledomains|digitalocean|linode)\.").search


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
            return sorted(from_name(data.target) for data in self._resolver.resolve(zone, "NS"))
        except dns.exception.DNSException:
            raise NoAnswer(f"DNS did not say which servers are above {names.to_text(name)}.") from None

    def ask(self, servers: Iterable[str], name: str, type: str, *, as_parent: bool = False) -> Message:
        """The first answer. Name servers ignore the wish for recursion, but the sandbox tells sides by it."""
        query = dns.message.make_query(
            to_name(name), type, use_edns=0, flags=0 if as_parent else dns.flags.RD
        )
        for server in servers:
            with suppress(dns.exception.DNSException, OSError):
                address = "127.0.0.1" if self._is_sandbox else self._resolver.resolve(server, "A")[0].address
                return dns.query.udp_with_fallback(query, address, _TIMEOUT, self._port)[0]
        raise NoAnswer(f"No server answered for {names.to_text(name)} {type}.")


def check_by_queries(scope: AuditScope, earlier: Sequence[Finding]) -> list[Finding]:
    """Call it after the other checks. It takes the place of those that could not see a parent."""
    port = scope.engine.context.environment.sandbox_dns_port
    servers = Servers(port)
    mismatched = {finding.key for finding in earlier if finding.rule is DELEGATION_MISMATCH}
    findings: list[Finding] = []
    public = [zone for zone in scope.zones.values() if not zone.is_private]
    for zone in counted("Asking the servers of zones", public):
        apex = zone.get((zone.name, "NS", ""))
        assert apex is not None
        try:
            if not port and _is_emulated(scope, zone):
                raise NoAnswer("An emulator's zones are in no DNS.")
            findings += _check_answers(servers, zone)
            for finding in _check_parent(servers, zone, apex):
                if not (finding.rule is DELEGATION_MISMATCH and finding.key in mismatched):
                    findings.append(finding)
        except NoAnswer as failure:
            scope.not_checked.append(Note("answer", str(failure), zone, apex.key))
        else:
            settled = ("delegation", zone, apex.key)
            scope.not_checked[:] = [n for n in scope.not_checked if (n.kind, n.zone, n.key) != settled]
    return findings


def check_children(scope: AuditScope, is_elsewhere: Callable[[str], bool]) -> list[Finding]:
    """The delegations that were not checked, as their zones are not in sight."""
    port = scope.engine.context.environment.sandbox_dns_port
    cuts = {}
    for note in scope.not_checked:
        zone, key = note.zone, note.key
        if note.kind == "delegation" and zone and key and key[0] != zone.name and (cut := zone.get(key)):
            is_reachable = port or not _is_emulated(scope, zone)
            if is_reachable and not any(map(is_elsewhere, (cut.name, *cut.values))):
                cuts[note] = zone, cut
    outcomes = map_counted("Following delegations", partial(_check_child, Servers(port)), cuts.values())
    findings = {note: finding for note, finding in zip(cuts, outcomes, strict=True) if finding}
    scope.not_checked[:] = [note for note in scope.not_checked if note not in findings]
    return list(findings.values())


def _check_child(servers: Servers, delegation: tuple[Zone, RecordSet]) -> Finding | None:
    parent, cut = delegation
    for server in sorted(hosts(cut.values)):
        reply = _soa_reply(servers, server, cut.name)
        if not reply or reply.answer or reply.flags & dns.flags.AA or reply.rcode() not in _NOT_HOSTED:
            return None
    # Where the network answers in the place of every server, the parent's would look the same.
    if not _has_authority(servers, min(parent.servers()), parent.name):
        return None
    is_claimable = any(map(_OPEN_HOST, hosts(cut.values)))
    risk = " Until then, others may be able to make it on those servers." if is_claimable else ""
    finding = DELEGATION_DANGLING.finding(
        f"None of {listed(cut.values)} hosts the zone.\nDelete the record, or make the zone again.{risk}"
    )
    return finding._replace(is_claimable=is_claimable).about(parent, cut.key)


def _is_emulated(scope: AuditScope, zone: Zone) -> bool:
    return not is_aws(scope.account_of(zone).client.account, "route53")


def _sound(reply: Message, name: str) -> Message:
    """A failure or a refusal says nothing of what the name has."""
    if reply.rcode() not in (dns.rcode.NOERROR, dns.rcode.NXDOMAIN):
        raise NoAnswer(f"A server answered {reply.rcode().name} for {names.to_text(name)}.")
    return reply


def _values(reply: Message, name: str, type: str) -> list[str]:
    sections = (*reply.answer, *reply.authority)
    sets = (s for s in sections if s.name == to_name(name) and s.rdtype == dns.rdatatype.from_text(type))
    return sorted({from_rdata(data) for rrset in sets for data in rrset})


def _check_parent(servers: Servers, zone: Zone, apex: RecordSet) -> Iterator[Finding]:
    name, above = zone.name, servers.of_parent(zone.name)
    reply = _sound(servers.ask(above, name, "NS", as_parent=True), name)
    given, own = hosts(_values(reply, name, "NS")), hosts(apex.values)
    if not given and not reply.flags & dns.flags.AA:
        raise NoAnswer(f"The servers above {names.to_text(name)} only referred to others.")
    if given != own:
        gives = f"gives {listed(given)}" if given else "does not delegate it"
        yield DELEGATION_MISMATCH.finding(
            f"The parent {gives}, but the zone names {listed(own)}.\n"
            f"At the registrar, or in the parent zone, set the servers to {listed(own)}."
        ).about(zone, apex.key)
    elif lame := {server for server in given if not _has_authority(servers, server, name)}:
        if lame == given and not _soa_reply(servers, min(zone.servers()), name):
            raise NoAnswer("None of its servers answered, so this network may not allow DNS queries.")
        yield LAME_SERVER.finding(
            f"{listed(lame)} did not answer for the zone with authority.\n"
            "Have those servers host it, or take them out of both NS records."
        ).about(zone, apex.key)
    if keys := _values(_sound(servers.ask(above, name, "DS", as_parent=True), name), name, "DS"):
        yield from _check_keys(zone, RecordSet(name, "DS", values=tuple(keys)))


def _check_keys(zone: Zone, keys: RecordSet) -> Iterator[Finding]:
    signing = zone.signing()
    if signing.is_on is None:
        raise NoAnswer("The parent has a DS, and the zone's keys may not be read.")
    if not signing.is_on or lacks_key(signing, keys):
        lack = "none of the zone's active keys matches" if signing.is_on else "the zone is not signed"
        yield STALE_PARENT_DS.finding(
            f"The parent has the DS {', '.join(keys.values)}, and {lack}.\n"
            "Delete or replace the DS at the registrar."
        ).about(zone, keys.key, zone.owners.get((zone.name, "NS", "")))


def _soa_reply(servers: Servers, server: str, name: str) -> Message | None:
    try:
        return servers.ask([server], name, "SOA")
    except NoAnswer:
        return None


def _has_authority(servers: Servers, server: str, name: str) -> bool:
    reply = _soa_reply(servers, server, name)
    return bool(reply and reply.flags & dns.flags.AA and _values(reply, name, "SOA"))


def _check_answers(servers: Servers, zone: Zone) -> list[Finding]:
    """An alias or a routed set has no one right answer, and below a delegation the zone gives none."""
    if not _has_authority(servers, min(zone.servers()), zone.name):
        return []  # one finding about the delegation says more than one for each record
    plain = [
        rrset
        for rrset in zone.records.at_hand()
        if not (rrset.alias or rrset.policy or lookup.delegation(zone, rrset.name))
    ]
    return list(filter(None, map_or_raise(partial(_check_answer, servers, zone), plain)))


def _check_answer(servers: Servers, zone: Zone, rrset: RecordSet) -> Finding | None:
    try:
        held = {to_rdata(rrset.type, value) for value in rrset.values}
    except (dns.exception.DNSException, ValueError):
        return None  # a malformed value, which the rules report
    reply = _sound(servers.ask(sorted(zone.servers()), rrset.name, rrset.type), rrset.name)
    given = _values(reply, rrset.name, rrset.type)
    if {to_rdata(rrset.type, value) for value in given} == held:
        return None
    return ANSWER_DIFFERS.finding(
        f"The servers answer {', '.join(given) or 'nothing'}, and Route 53 has {', '.join(rrset.values)}.\n"
        "If it was changed in the last minute, ask again. If not, something answers in Route 53's place."
    ).about(zone, rrset.key)
