"""The resolver, beside a real name server on generated zones.

Parents are on one server and their children on another, so that a referral is seen and has to be followed.
"""

import os
from collections import Counter
from random import Random

import dns.flags
import dns.rcode
import pytest

from tests.support.nsd import serving
from trueup.dns import names
from trueup.dns.records import ListedRecords
from trueup.dns.recordset import RecordSet
from trueup.dns.resolver import Query, Resolver, Status
from trueup.dns.zone import Zone

SEEDS = range(int(os.environ.get("RESOLVER_SEEDS", 20)))
LABELS = ("a.", "b.", "c.", names.WILDCARD)
TYPES = ("A", "TXT", "CNAME", "NS", "DS")
PARENTS, CHILDREN, STRANGERS = "ns.parents.invalid.", "ns.children.invalid.", "ns.strangers.invalid."


def name_in(chance, apex, labels=LABELS):
    return "".join(chance.choices(labels, k=chance.choice([1, 1, 2, 2, 3]))) + apex


def generated_zone(chance, apex, server, tops, child=None):
    sets = {}

    def add(name, type, value):
        sets[name, type] = RecordSet(name, type, ttl=60, values=(value,))

    add(apex, "SOA", f"{server} admin.invalid. 1 2 3 4 5")
    add(apex, "NS", server)
    if child:
        add(child, "NS", CHILDREN)
    for number in range(chance.randint(4, 14)):
        name = name_in(chance, apex)
        present = {type for owner, type in sets if owner == name}
        type = chance.choice(["A", "A", "TXT", "CNAME", "CNAME", "CNAME", "NS"])
        if "CNAME" in present or (present and type in ("CNAME", "NS")):
            continue
        if type == "CNAME":
            earlier = [owner for owner, type in sets if type == "CNAME"]
            target = name_in(chance, chance.choice([apex, *tops]))
            add(name, type, chance.choice([target, target, name, "away.invalid.", *earlier[-2:]]))
        elif type != "NS":
            add(name, type, f"192.0.2.{number}" if type == "A" else f'"{apex}{number}"')
        elif not name.startswith(names.WILDCARD):  # RFC 4592, 4.2, leaves that undefined
            has_glue = chance.random() < 0.5
            add(name, type, f"ns.{name}" if has_glue else STRANGERS)
            if has_glue:
                add(f"ns.{name}", "A", "192.0.2.53")
    for name, type in list(sets):
        if type == "NS" and name != apex and chance.random() < 0.5:
            add(name, "DS", "1 13 2 " + "ab" * 32)
    return Zone(apex, apex, ListedRecords(sets.values()), servers=lambda: {server})


def generated_world(seed):
    """Two zones with a child each, whose CNAMEs point at one another."""
    chance, tops = Random(seed), [f"one{seed}.test.", f"two{seed}.test."]
    parents, children = [], []
    for top in tops:
        child = chance.choice(["a.", "b.", "a.c."]) + top
        parents.append(generated_zone(chance, top, PARENTS, tops, child))
        children.append(generated_zone(chance, child, CHILDREN, tops))
    return parents, children


def spelled(text):
    return text.replace(names.WILDCARD, "*.")


def zone_files(zones):
    def line(rrset):
        return spelled(f"{rrset.name} 60 IN {rrset.type} {rrset.values[0]}\n")

    return {zone.name: "".join(map(line, zone.records.at_hand())) for zone in zones}


def iterate(servers, name, type):
    """The end of a query by the servers' replies alone: what it is, its values, and the CNAMEs on the way."""
    chain, server = [], PARENTS
    while name not in chain:
        reply = servers[server](name, type)
        if reply.rcode() == dns.rcode.REFUSED:
            return "elsewhere", [], chain
        own = [rrset for rrset in reply.answer if rrset.name.to_text() == name]
        if own:
            value = own[0][0].to_text()
            if own[0].rdtype.name == type:
                return "answer", [value], chain
            chain.append(name)
            name, server = value, PARENTS
        elif reply.flags & dns.flags.AA:
            return "no name" if reply.rcode() == dns.rcode.NXDOMAIN else "no data", [], chain
        elif (server := reply.authority[0][0].to_text()) not in servers:
            return "elsewhere", [], chain
    return "loop", [], chain


def resolve(resolver, name, type):
    resolution = resolver.resolve(Query(name, type))
    chain = [spelled(query.name) for query, step in resolution.steps.items() if step.next]
    *_, last = resolution.steps.values()
    assert resolution.can_fail == (resolution.loops or last.status in (Status.NO_DATA, Status.NO_NAME))
    values = [spelled(value) for rrset in resolution.answers for value in rrset.values]
    return "loop" if resolution.loops else last.status.value, values, chain


@pytest.fixture
def servers(tmp_path):
    worlds = [generated_world(seed) for seed in SEEDS]
    with (
        serving(tmp_path / "parents", zone_files(z for zones, _ in worlds for z in zones)) as parents,
        serving(tmp_path / "children", zone_files(z for _, zones in worlds for z in zones)) as children,
    ):
        yield {PARENTS: parents, CHILDREN: children}


def test_the_resolver_finds_what_the_servers_answer(servers):
    seen = Counter()
    for seed in SEEDS:
        chance, (parents, children) = Random(seed), generated_world(seed)
        resolver = Resolver([*parents, *children])
        for zone in resolver.zones.values():
            existing = {above for name in zone.names_at_hand for above in names.ancestors(name, "test.")}
            others = {name_in(chance, zone.name, (*LABELS, "x.")) for _ in range(12)}
            for name in sorted(existing | others):
                for type in chance.sample(TYPES, 2):
                    expected = iterate(servers, spelled(name), type)
                    assert resolve(resolver, name, type) == expected, (seed, name, type)
                    step = resolver.step(Query(name, type))
                    seen.update(["queries", expected[0]])
                    seen["chain"] += len(expected[2]) > 1
                    seen["wildcard"] += any(rrset.name != name for rrset in step.sets)
                    seen["only below"] += step.status is Status.NO_DATA and not step.zone.at(name)
                    seen["in a child"] += step.zone in children
                    seen["DS"] += type == "DS" and expected[0] == "answer"
    print(dict(seen))
    assert len(seen) == 11 and min(seen.values()) >= 10, seen
