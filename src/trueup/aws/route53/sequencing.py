"""Which of a zone's planned changes go together, and which wait for others, so that no name goes dark."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from trueup.aws.route53 import names, zone_rules
from trueup.aws.route53.claims import Claim
from trueup.aws.route53.recordset import RecordSet
from trueup.aws.route53.zone_plan import ZonePlan
from trueup.providers.changes import Action, Review
from trueup.values.ops import is_known


def group(plan: ZonePlan, review: Review) -> None:
    unsent = review.forget | review.hold.keys()
    for unit in plan.units:
        claims: list[Claim] = [edit.owner for edit in unit]
        mine = [claim for claim in claims if claim.mine and claim.change.address not in unsent]
        if not mine:
            continue
        first = mine[0]
        if fault := zone_rules.too_large(unit):
            review.diagnostics.append((first.change.address, fault))
        replaced_here = first.change.action is Action.REPLACE and first.before and first.after
        if replaced_here or (len(mine) > 1 and any(claim.before for claim in mine)):
            review.together.append([claim.change.address for claim in mine])
        # Another provider configuration sends its own batches, so all that can be done is to follow it.
        deletes = [other for other in claims if not other.mine and not other.after]
        _wait(review, (claim for claim in mine if claim.wants), deletes)

    # A name that is not known yet may turn out to be one that is being deleted.
    unplaced = [claim for claim in plan.unplaced if claim.mine]
    leaving = [
        claim
        for claim in (plan.acting if unplaced else ())
        if claim.mine and claim.change.deletes and plan.own(claim) and _can_wait(claim)
    ]
    if leaving:
        review.together.append([claim.change.address for claim in (*unplaced, *leaving)])
    _group_aliases(plan, review)


def _group_aliases(plan: ZonePlan, review: Review) -> None:
    """An alias answers nothing once its old target is gone, so that goes in the batch that redirects it."""
    vacating: dict[tuple[str, str], list[Claim]] = defaultdict(list)
    for claim in plan.acting:
        if (had := claim.had) and claim.mine and all(s.type != had.type for s in plan.after.at(had.name)):
            vacating[had[:2]].append(claim)
    for claim in plan.acting if vacating else ():
        had = claim.had
        if not (had and claim.mine and (claim.after or plan.after.at(had.name))):
            continue
        for other in vacating.get((plan.before.target(had) or "", had.type), ()):
            if other.change.action is Action.DELETE or _can_wait(claim):
                review.together.append([claim.change.address, other.change.address])
            else:
                _wait(review, [other], [claim])


def _can_wait(claim: Claim) -> bool:
    """A replacement that waits for other resources could be waiting for the group itself."""
    return claim.change.action is Action.DELETE or is_known(claim.change.config)


def order(plan: ZonePlan, review: Review) -> None:
    """What a set points at in the zone is created before it, and deleted after it has let go."""
    coming: dict[str, list[Claim]] = defaultdict(list)
    going: dict[str, list[Claim]] = defaultdict(list)
    turning: dict[str, list[Claim]] = defaultdict(list)  # aliases that may point back until they are written
    for claim in plan.acting:
        if claim.wants and not plan.before.get(claim.wants.key):
            coming[claim.wants.name].append(claim)
        if claim.had and not claim.after:
            going[claim.had.name].append(claim)
        if claim.had and plan.before.target(claim.had):
            turning[claim.had.name].append(claim)
    for claim in plan.acting:
        wants, had = claim.wants, claim.had
        if wants and (wants.alias or wants.type == "NS"):
            needed = _pointed_at(wants, plan)
            if wants.type == "NS" and wants.name != plan.name and not claim.sure:
                needed += [name for name in coming if name.endswith("." + wants.name)]  # maybe its glue
            _wait(review, [claim], [other for name in needed for other in coming.get(name, ())])
            _wait(review, [claim], [other for name in _chain(wants, plan) for other in turning.get(name, ())])
            if plan.unplaced and any(problem.lacks for problem in plan.problems(claim)):
                _wait(review, [claim], plan.unplaced)
        if had:
            _wait(
                review, (other for name in _pointed_at(had, plan) for other in going.get(name, ())), [claim]
            )


def _pointed_at(found: RecordSet, plan: ZonePlan) -> list[str]:
    if found.type == "NS":
        return [names.canonical(server) for server in found.values]
    target = plan.after.target(found)
    return [target] if target else []


def _chain(found: RecordSet, plan: ZonePlan) -> list[str]:
    """The names that an alias is to lead through."""
    chain, sets = [], [found]
    while sets:
        if (name := plan.after.target(sets.pop())) and name not in chain:
            chain.append(name)
            sets += (other for other in plan.after.at(name) if other.type == found.type)
    return chain


def _wait(review: Review, later: Iterable[Claim], earlier: list[Claim]) -> None:
    review.after += [(a.change.address, b.change.address) for a in later for b in earlier if a is not b]
