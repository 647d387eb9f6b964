"""Which of a zone's planned changes Route 53 takes only together, or best together."""

from __future__ import annotations

from trueup.aws.route53.batching import alias_depths
from trueup.aws.route53.review.claims import Claim
from trueup.aws.route53.review.planned_zone import PlannedZone
from trueup.dns.recordset import RecordSet
from trueup.providers.changes import Action, Half, Review, delete_of, write_of


def group(plan: PlannedZone, review: Review) -> None:
    unsent = review.forget | review.hold.keys()
    for unit in plan.units:
        claims: list[Claim] = [edit.owner for edit in unit]
        # A zone is in one account, so any of its records' provider configurations can send them all.
        sent = [claim for claim in claims if claim.change.address not in unsent]
        mine = [claim for claim in sent if claim.mine]
        if not mine:
            continue
        first = mine[0]
        replaced_here = first.change.action is Action.REPLACE and first.before and first.after
        is_atomic = len(sent) > 1 and any(claim.before for claim in sent)
        if replaced_here or is_atomic:
            review.together.append([claim.change.address for claim in sent])
        if not (plan.unplaced or is_atomic):
            # Nothing here relies on this half of a move, whatever group its other zone puts it in.
            review.apart.update(half for claim in mine for half in _half_of_move(claim))

    # A name that is not known yet may turn out to be one that is being deleted.
    unplaced = [claim for claim in plan.unplaced if claim.mine]
    if unplaced:
        leaving = [claim for claim in plan.acting if claim.mine and claim.change.deletes and plan.own(claim)]
        if leaving:
            review.together_if_possible.append([claim.change.address for claim in (*unplaced, *leaving)])
    _group_new_chains(plan, review)
    if plan.is_partial:
        return
    for claim in plan.acting:
        if claim.mine and _leaves_name_and_host(claim, plan):
            review.separable.add(claim.change.address)


def _group_new_chains(plan: PlannedZone, review: Review) -> None:
    """New aliases to new aliases go in one call, which orders them, and not in a batch for each link."""
    new = {
        claim: claim.wants
        for claim in plan.acting
        if claim.mine and claim.wants and claim.change.action is Action.CREATE and claim.is_fully_known
    }
    depths = alias_depths(rrset for rrset in new.values() if plan.after.alias_target(rrset))
    if max(depths.values(), default=0) > 1:
        links = (claim for claim, rrset in new.items() if rrset.name_and_type in depths)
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


def _is_succeeded(had: RecordSet, plan: PlannedZone) -> bool:
    return any(s.type == had.type or "CNAME" in (s.type, had.type) for s in plan.after.at(had.name))
