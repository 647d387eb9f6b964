"""Which of a zone's planned changes go together, and which wait for others, so that no name goes dark."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from trueup.aws.route53.dns import names
from trueup.aws.route53.dns.batching import alias_depths
from trueup.aws.route53.dns.recordset import PENDING, RecordSet
from trueup.aws.route53.review.claims import Claim
from trueup.aws.route53.review.planned_zone import PlannedZone
from trueup.aws.route53.rules import conflicts
from trueup.providers.changes import Action, Half, Review, delete_of, write_of

_Place: TypeAlias = tuple[str, str]  # a name and a type


def group(plan: PlannedZone, review: Review) -> None:
    unsent = review.forget | review.hold.keys()
    for unit in plan.units:
        claims: list[Claim] = [edit.owner for edit in unit]
        mine = [claim for claim in claims if claim.mine and claim.change.address not in unsent]
        if not mine:
            continue
        first = mine[0]
        if fault := conflicts.too_large(unit):
            review.diagnostics.append((first.change.address, fault))
        replaced_here = first.change.action is Action.REPLACE and first.before and first.after
        if replaced_here or (len(mine) > 1 and any(claim.before for claim in mine)):
            review.together.append([claim.change.address for claim in mine])
        # Another provider configuration sends its own batches, so all that can be done is to follow it.
        deletes = [other for other in claims if not other.mine and not other.after]
        _wait(review, _writes(claim for claim in mine if claim.wants), _ends(deletes))
        if not (plan.unplaced or (len(mine) > 1 and any(claim.before for claim in mine))):
            # Nothing here relies on this half of a move, whatever group its other zone puts it in.
            review.apart.update(half for claim in mine for half in _half_of_move(claim))

    # A name that is not known yet may turn out to be one that is being deleted.
    unplaced = [claim for claim in plan.unplaced if claim.mine]
    leaving = [
        claim
        for claim in (plan.acting if unplaced else ())
        if claim.mine and claim.change.deletes and plan.own(claim)
    ]
    if leaving:
        review.together_if_possible.append([claim.change.address for claim in (*unplaced, *leaving)])
    _group_new_chains(plan, review)
    aliased = _group_aliases(plan, review)
    for claim in () if plan.is_partial else plan.acting:
        if claim.mine and claim not in aliased and _leaves_name_and_host(claim, plan):
            review.separable.add(claim.change.address)


def _group_new_chains(plan: PlannedZone, review: Review) -> None:
    """New aliases to new aliases go in one call, which orders them, and not in a batch for each link."""
    new = {
        claim: claim.wants
        for claim in plan.acting
        if claim.mine and claim.wants and claim.change.action is Action.CREATE and claim.is_fully_known
    }
    depths = alias_depths(found for found in new.values() if plan.after.target(found))
    if max(depths.values(), default=0) > 1:
        links = (claim for claim, found in new.items() if found.name_and_type in depths)
        review.together_if_possible.append([claim.change.address for claim in links])


def _half_of_move(claim: Claim) -> list[Half]:
    """For a record that is replaced by one in another zone, the half that is in this zone."""
    if claim.change.action is not Action.REPLACE or (claim.before and claim.after):
        return []
    return [delete_of(claim.change) if claim.before else write_of(claim.change)]


def _leaves_name_and_host(claim: Claim, plan: PlannedZone) -> bool:
    """Whether it is replaced by a record that points elsewhere, and nothing takes its place."""
    had, wants = claim.had, claim.wants
    if not (had and claim.change.action is Action.REPLACE):
        return False
    if wants and (set(wants.values), wants.alias) == (set(had.values), had.alias):
        return False
    return not _is_succeeded(had, plan)


def _group_aliases(plan: PlannedZone, review: Review) -> set[Claim]:
    """An alias answers nothing once its old target is gone, so that goes in the batch that redirects it.

    Gives those targets.
    """
    vacating: dict[_Place, list[Claim]] = defaultdict(list)
    for claim in plan.acting:
        if (had := claim.had) and claim.mine and all(s.type != had.type for s in plan.after.at(had.name)):
            vacating[had.name_and_type].append(claim)
    redirected: dict[_Place, list[Claim]] = defaultdict(list)
    for claim in plan.acting if vacating else ():
        if (had := claim.had) and claim.mine and (claim.after or _is_succeeded(had, plan)):
            redirected[plan.before.target(had) or "", had.type].append(claim)
    for target, aliases in redirected.items():
        if target in vacating:
            review.together_if_possible.append([c.change.address for c in (*vacating[target], *aliases)])
    return {claim for target in redirected for claim in vacating.get(target, ())}


def _is_succeeded(had: RecordSet, plan: PlannedZone) -> bool:
    return any(s.type == had.type or "CNAME" in (s.type, had.type) for s in plan.after.at(had.name))


def order(plan: PlannedZone, review: Review) -> None:
    """What a set points at in the zone is created before it, and deleted after it has let go."""
    coming: dict[_Place, list[Claim]] = defaultdict(list)
    going: dict[_Place, list[Claim]] = defaultdict(list)
    turning: dict[_Place, list[Claim]] = defaultdict(list)  # aliases that may point back until they change
    for claim in plan.acting:
        if claim.wants and not plan.before.get(claim.wants.key):
            coming[claim.wants.name_and_type].append(claim)
        if claim.had and not claim.after:
            going[claim.had.name_and_type].append(claim)
        if claim.had and plan.before.target(claim.had):
            turning[claim.had.name_and_type].append(claim)
    for claim in plan.acting:
        wants, had = claim.wants or claim.tentative, claim.had
        if wants and (wants.alias or wants.type == "NS"):
            needed = _pointed_at(wants, plan)
            if wants.type == "NS" and wants.name != plan.name and not claim.is_fully_known:
                needed += [place for place in coming if place[0].endswith("." + wants.name)]  # maybe its glue
            if unsure := wants.alias and (wants.alias.name, wants.alias.zone_id) == (PENDING, plan.key):
                needed += [place for place in coming if place[1] == wants.type]  # maybe its target
            earlier = _writes(_at(needed, coming)) + _ends(
                _at(_chain(wants, plan) if turning else (), turning)
            )
            _wait(review, _writes([claim]), earlier)
            if plan.unplaced and (unsure or _lacks_something(wants, plan)):
                _wait(review, _writes([claim]), _writes(plan.unplaced))
        if had:
            _wait(review, _ends(_at(_pointed_at(had, plan), going)), _ends([claim]))


def _at(places: Iterable[_Place], claims: dict[_Place, list[Claim]]) -> list[Claim]:
    return [claim for place in places for claim in claims.get(place, ())]


def _pointed_at(found: RecordSet, plan: PlannedZone) -> list[_Place]:
    if found.type == "NS":
        return [(names.canonical(server), type) for server in found.values for type in ("A", "AAAA")]
    target = plan.after.target(found)
    return [(target, found.type)] if target else []


def _lacks_something(found: RecordSet, plan: PlannedZone) -> bool:
    """Its target, or glue."""
    if target := plan.after.target(found):
        return all(other.type != found.type for other in plan.after.at(target))
    servers = plan.after.inner_servers(found)
    return any(all(other.type not in ("A", "AAAA") for other in plan.after.at(name)) for name in servers)


def _chain(found: RecordSet, plan: PlannedZone) -> list[_Place]:
    """Where an alias is to lead, through any others."""
    chain, sets = [], [found]
    while sets:
        if (name := plan.after.target(sets.pop())) and (name, found.type) not in chain:
            chain.append((name, found.type))
            sets += (other for other in plan.after.at(name) if other.type == found.type)
    return chain


def _writes(claims: Iterable[Claim]) -> list[Half]:
    return [write_of(claim.change) for claim in claims]


def _ends(claims: Iterable[Claim]) -> list[Half]:
    """The steps in which they give up the sets that they had."""
    return [Half(claim.change.address, claim.change.deletes) for claim in claims]


def _wait(review: Review, later: list[Half], earlier: list[Half]) -> None:
    review.after += [(a, b) for a in later for b in earlier if a.address != b.address]
