"""Holds the findings of `check` against the harms of one estate's edit."""

import re
from collections import Counter
from typing import NamedTuple

from tests.model.estates.change import Change
from tests.model.estates.judge import Harm, names_in
from tests.model.estates.world import is_within

DARK = ("dark-name", "zone-outage")
DANGLING = ("target-outage", "dangling-record", "dangling-delegation", "may-dangle", "stale-address")


class Outcome(NamedTuple):
    """What Terraform's apply of one estate's change can do."""

    change: Change
    names: dict  # as `claims` takes them
    order: list[str]  # that Terraform took
    moments: list[frozenset[str]]
    is_whole: bool  # whether those are all that it allows
    harms: list[Harm]  # at any of them
    met: list[Harm]  # in the order that it took


class Claim(NamedTuple):
    """One thing that a finding says will happen."""

    kind: str  # "dark", "dangling" or "refused", or "zone" for the first two anywhere in a zone
    subject: str  # a name, or the address of a resource


def claims(finding, names):
    """`names` has the old name of each record and zone, by address. Other findings are about the end."""
    rule, address, said = finding["rule"], finding.get("address"), finding["detail"].partition("\n")[0]
    if rule == "zone-outage":
        yield Claim("zone", names[address])
    elif rule == "dark-name":
        gap, _, other_order = said.partition(" In the other order ")
        for name in names_in(gap.partition("no answer for")[2]):
            yield Claim("dark", name.replace("*", "made-up"))
        if other_order:
            yield Claim("refused", re.search(r"before it \w+ (?:the \w+ )?(\S+)\. ", gap)[1])
    elif rule in DANGLING:
        named = re.search(r"In between, (\S+)|^(\S+) .*would go on pointing", said)
        yield Claim(
            "dangling", named[1] or named[2] if named else names.get(address) or names[address, "new"]
        )
    elif rule == "refused-request" or finding["severity"] == "error":
        yield Claim("refused", address)


def covers(claim, harm):
    """`check` names where an answer breaks, and not every name that leads there."""
    if claim.kind == "zone":
        return harm.kind != "refused" and any(is_within(name, claim.subject) for name in harm.path)
    if claim.kind == harm.kind == "dark":
        made_up = claim.subject.replace("made-up", "*")
        return not harm.path.isdisjoint((claim.subject, made_up))
    return (claim.kind, claim.subject) == (harm.kind, harm.name)


def comes_true(claim, harm):
    if claim.kind == "zone":
        return harm.kind != "refused" and is_within(harm.name, claim.subject)
    return (claim.kind, claim.subject) == (harm.kind, harm.name)


class Tally:
    def __init__(self):
        self.counts, self.faults = Counter(), []

    def add(self, outcome, findings):
        harms = outcome.harms
        said = {claim for finding in findings for claim in claims(finding, outcome.names)}
        missed = _distinct(harm for harm in harms if not any(covers(claim, harm) for claim in said))
        false = [claim for claim in said if not any(comes_true(claim, harm) for harm in harms)]
        self.counts.update(harm.kind for harm in _distinct(harms))
        self.counts.update(
            plans=1,
            edits=len(outcome.change.edits),
            harmful=bool(harms),
            moments=len(outcome.moments),
            sampled=not outcome.is_whole,
            met=len(_distinct(outcome.met)),
            foretold=len(_distinct(harms)) - len(missed),
            missed=len(missed),
            claims=len(said),
            false=len(false),
        )
        if missed or false:
            self.faults.append(_story(outcome, findings, missed, false))


def _distinct(harms):
    """A name counts once, however many of its types and places are harmed."""
    return list({(harm.kind, harm.name): harm for harm in harms}.values())


def _story(outcome, findings, missed, false):
    lines = [f"FALSE {claim}" for claim in false]
    lines += [f"MISSED {h.kind} {h.detail}, after {sorted(outcome.moments[h.moment])}" for h in missed]
    lines += [str(outcome.change), f"Terraform took: {', '.join(outcome.order)}"]
    lines += [f"{each['rule']} at {each.get('address')}: {each['detail']}" for each in findings]
    return "\n".join(lines).replace("aws_route53_", "")
