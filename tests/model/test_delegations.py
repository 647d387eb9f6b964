"""Delegated zones appear, go, split and are replaced, and a run may fail at any write.

After every write, a resolver that starts at the top zone must find each name that is wanted before and after,
and no delegation that dangles. TRUEUP_TEST_SEED and TRUEUP_TEST_SCALE work as for the other series.
"""

from itertools import count
from random import Random
from typing import NamedTuple

import pytest

from tests.model.test_series import SCALE, SEED
from tests.support.resolver import World, watching
from tests.support.route53 import Block, Raw, record, resource, write

CUTS = ["a", "b", "x.a"]
NAMES = {
    f"{host}{cut}": f"192.0.2.{n}" for n, (host, cut) in enumerate((h, c) for h in ("", "www.") for c in CUTS)
}
WRITES = ["ChangeResourceRecordSets", "CreateHostedZone", "DeleteHostedZone"]


class Child(NamedTuple):
    creates_first: bool
    servers: int = 0  # which of its own delegation sets it uses, if any


def label(name):
    return "z_" + name.replace(".", "_")


def zone_of(name, children):
    above = [cut for cut in children if f".{name}".endswith(f".{cut}")]
    return Raw(f"aws_route53_zone.{label(max(above, key=len)) if above else 'main'}.zone_id")


def blocks(children, names):
    yield from (resource("aws_route53_delegation_set", f"{label(cut)}{n}") for cut in CUTS for n in (1, 2))
    for cut, (creates_first, servers) in children.items():
        yield resource(
            "aws_route53_zone",
            label(cut),
            name=f"{cut}.example.com",
            delegation_set_id=Raw(f"aws_route53_delegation_set.{label(cut)}{servers}.id")
            if servers
            else None,
            lifecycle=Block(create_before_destroy=creates_first),
        )
        parent, own = zone_of(cut.partition(".")[2], children), f"aws_route53_zone.{label(cut)}.name_servers"
        yield record(f"ns_{label(cut)}", f"{cut}.example.com", "NS", ttl=60, records=Raw(own), zone_id=parent)
    for name in sorted(names):
        yield record(label(name), f"{name}.example.com", "A", NAMES[name], zone_id=zone_of(name, children))


def edited(random, children, names):
    children = dict(children)
    for cut in random.sample(CUTS, random.choice([1, 1, 2])):
        if cut not in children:
            children[cut] = Child(random.random() < 0.7, random.randrange(3))
        elif random.random() < 0.5:
            del children[cut]
        else:
            children[cut] = children[cut]._replace(servers=(children[cut].servers + 1) % 3)
    return children, names ^ set(random.sample(sorted(NAMES), random.randrange(2)))


def deny_writes_after(aws, allowed):
    numbers = count()
    for operation in WRITES:
        aws.fault(operation, "AccessDenied", times=None, match=lambda _: next(numbers) >= allowed)


@pytest.mark.parametrize("number", range(3 * SCALE))
def test_names_answer_and_no_delegation_dangles(project, aws, number):
    random, children, names = Random(f"{SEED} {number}"), {}, set(NAMES)
    write(project, *blocks(children, names))
    project.apply()
    for _ in range(6):
        before = children, names
        children, names = edited(random, children, names)
        write(project, *blocks(children, names))
        allowed = random.choice([None, None, *range(6)])
        aws.log.clear()
        with watching(aws) as moments:
            if allowed is not None:
                deny_writes_after(aws, allowed)
            project.run("apply", "-auto-approve")
            aws.clear_faults()
            project.apply()

        sent = [f"{c.action} {c.record.name} {c.record.type}" for b in aws.log.batches for c in b.changes]
        story = f"From {before[0]} to {children}, failing after {allowed} writes: {sent}"
        lit = names & before[1]
        for world in moments:
            assert world.dangling() == [], story
            assert [n for n in lit if world.resolve(f"{n}.example.com") != [NAMES[n]]] == [], story
        answering = {name for name in NAMES if World(aws).resolve(f"{name}.example.com") == [NAMES[name]]}
        assert answering == names, story
