"""Judges the planned records of one zone together, and leaves its decisions for apply in `RecordNote`s."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from trueup.aws.route53 import batching
from trueup.aws.route53.resources import absent_values
from trueup.aws.route53.resources.record_note import OtherClaim, RecordNote
from trueup.aws.route53.review import batches
from trueup.aws.route53.review.claims import Claim
from trueup.aws.route53.review.planned_zone import PlannedZone
from trueup.aws.route53.rules import absences, limits, ownership, zones
from trueup.aws.route53.spelling import spelled_as_present
from trueup.config.addresses import Address
from trueup.diagnostics import warning
from trueup.dns.lookup import look_up
from trueup.dns.recordset import RecordSet, is_apex_ns_or_soa, of_type, same
from trueup.dns.rules import placement
from trueup.dns.rules.rule import Finding
from trueup.providers.changes import Action, Review
from trueup.values.ops import is_known


class ZoneReview:
    def __init__(
        self, plan: PlannedZone, managed: bool, notes: dict[Address, RecordNote], *, may_grow: bool
    ) -> None:
        """`managed` is whether the configuration manages the zone itself.

        `notes` is shared by all zones, as a record that moves between two has one note.
        With `may_grow`, a deferred block may add what a record lacks.
        """
        self._plan, self._managed, self._notes = plan, managed, notes
        self._may_grow = may_grow
        self._review = Review()
        self.findings: list[Finding] = []

    def run(self, on_empty: absent_values.OnEmpty) -> Review:
        plan, review = self._plan, self._review
        self._hold_disputed()
        for claim in plan.spread_holds(keep_answering=on_empty in ("auto", "hold")):
            if claim.mine:
                change = claim.change
                review.hold[change.address] = claim.held, change.before or change.after
                notice = absences.held(claim.held, exists=change.before is not None)
                self.findings.append(notice.at(change.address))
        for sharers in plan.wanted.values():
            if len(sharers) > 1:
                self._check_sharing(sharers)
        for claim in plan.acting:
            if claim.mine and claim.had:
                self._judge_leaving(claim)
                self._check_wildcard(claim)
            if claim.mine and claim.after:
                self._judge_write(claim)
        self._check_sizes()
        self._check_linked_service()
        batches.group(plan, review)
        return review

    def _report(
        self, claim: Claim, finding: Finding, others: Iterable[Claim] = (), *, quotes_values: bool = False
    ) -> None:
        """`others` are those whose records the finding also speaks of."""
        is_sensitive = any(each.is_sensitive(values_too=quotes_values) for each in (claim, *others))
        self.findings.append(finding.at(claim.change.address).sensitive_if(is_sensitive))

    def _check_wildcard(self, claim: Claim) -> None:
        if claim.change.held and (rrset := claim.had):
            answering = look_up(self._plan.after, rrset.name, rrset.type).sets
            for other in of_type(answering, rrset.type) or of_type(answering, "CNAME"):
                if other.name != rrset.name:
                    others = self._plan.wanted.get(other.key, ())
                    self._report(claim, absences.wildcard_answers(rrset, other), others)
                    return

    def _check_sizes(self) -> None:
        unsent = self._review.forget | self._review.hold.keys()
        for unit in self._plan.units:
            sent = (
                edit.owner for edit in unit if edit.owner.mine and edit.owner.change.address not in unsent
            )
            if (first := next(sent, None)) and (finding := limits.too_large(unit)):
                self._report(first, finding)

    def _check_linked_service(self) -> None:
        live = self._plan.live
        if not (live and (service := live.hosted.get("LinkedService"))):
            return
        for unit in self._plan.units:
            if any(batching.net(unit)):  # a record that only changes hands is not sent
                for claim in (edit.owner for edit in unit if edit.owner.mine):
                    self._report(claim, zones.linked(service))

    def _note(self, claim: Claim) -> RecordNote:
        return self._notes.setdefault(claim.change.address, RecordNote())

    def _hold_disputed(self) -> None:
        """A record that the state already has under owners who disagree must not stop the other records."""
        for key, sharers in list(self._plan.wanted.items()):
            owners = [c for c in sharers if c.had and c.had.key == key] if len(sharers) > 1 else []
            if all(_may_agree(owners[0], other) for other in owners[1:]):
                continue
            listed = " and ".join(sorted(str(claim.change.address) for claim in owners))
            rrset = owners[0].had
            assert rrset is not None
            why = f"{listed} both manage {'one record' if any(c.is_sensitive() for c in owners) else rrset}"
            if mine := [claim for claim in owners if claim.mine]:
                self._report(mine[0], ownership.disputed(rrset, listed), owners)
            self._review.hold |= {c.change.address: (why, c.change.before) for c in mine if c.acts}
            self._review.unmade.update(claim.change.address for claim in mine if claim.acts)
            self._plan.hold(owners, why)

    def _check_sharing(self, sharers: list[Claim]) -> None:
        first, *others = sorted(sharers, key=lambda c: (c.overwrites, c.had is None, c.change.address.order))
        for other in others:
            # One that already has the record needs no leave to overwrite it.
            allowed = other.overwrites and (first.overwrites or first.had is not None)
            allowed |= all(c.had and c.wants and c.had.key == c.wants.key for c in (first, other))
            if not (allowed and _may_agree(first, other)) and (blamed := other if other.mine else first).mine:
                assert first.wants is not None
                addresses = sorted((first.change.address, other.change.address), key=lambda a: a.order)
                self._report(blamed, ownership.claimed_twice(first.wants, *addresses), (first, other))
        for claim in sharers:
            if claim.mine and claim.acts and not claim.is_fully_known:
                self._note(claim).other_claims = _other_claims(sharers)

    def _judge_leaving(self, claim: Claim) -> None:
        change, keeper = claim.change, self._plan.keeper(claim)
        note = self._note(claim)
        note.old_set_reviewed, note.gives_up = True, self._plan.own(claim)
        if note.gives_up and self._plan.live and not same(claim.had, note.gives_up):
            is_rewritten = claim.wants and claim.wants.key == note.gives_up.key
            if not is_rewritten:  # or else it is for `edit-reverted` to speak
                author = self._plan.live.author_of(note.gives_up.key)
                self._report(claim, ownership.stale(note.gives_up, author), quotes_values=True)
        if not (keeper and claim.had):
            return
        heirs = self._plan.wanted[claim.had.key]
        if any(heir.acts or (heir.had and heir.had.key == claim.had.key) for heir in heirs):
            if change.action is Action.DELETE:
                self._review.forget.add(change.address)
            return
        # Were it let go now, its next owner would find a record that is nobody's.
        why = f"{keeper.change.address} takes it over, but not in this run"
        if change.action is Action.DELETE:
            self._review.hold[change.address] = why, change.before
            self._review.unmade.add(change.address)
            notice = warning("A record is kept", f"It is not deleted: {why}.")
            self._review.diagnostics.append((change.address, notice))
        elif self._plan.before.get(claim.had.key):
            self._report(claim, ownership.ownerless(claim.had, keeper.change.address), [keeper])

    def _judge_write(self, claim: Claim) -> None:
        plan, wants = self._plan, claim.wants
        assert claim.after is not None
        if self._managed and (not wants or is_apex_ns_or_soa(wants, plan.name)):
            self._note(claim).zone_is_managed = True
        if not wants:
            if claim.overwrites:
                self._note(claim).other_claims = self._all_claims
            return
        if not is_known(claim.after["fqdn"]):  # then its own plan could not tell the zone's name
            for finding in placement.check_in_zone(wants.name, wants.type, plan.name):
                self._report(claim, finding)
                if finding.is_error:
                    return
        for problem in plan.problems(claim):
            if not (problem.lacks and (plan.is_partial or self._may_grow)):
                others = plan.wanted.get(problem.other.key, ()) if problem.other else ()
                self._report(claim, problem.finding, others, quotes_values=wants.type == "NS")
        if wants.type == "NS" and (plan.is_partial or not claim.is_fully_known):
            self._note(claim).warn_at_apply = True
        there = plan.before.get(wants.key)
        if there and not (claim.had and claim.had.key == wants.key):
            self._judge_takeover(claim, there)

    def _judge_takeover(self, claim: Claim, there: RecordSet) -> None:
        plan = self._plan
        ours = there.key in plan.leaving or len(plan.wanted[there.key]) > 1
        if there.traffic_policy:
            self._report(claim, ownership.in_traffic_policy(there))
        elif not (ours or claim.overwrites or (self._managed and is_apex_ns_or_soa(there, plan.name))):
            self._report(claim, ownership.not_ours(there, plan.key))
        elif plan.live:
            self._note(claim).takes_over = there

    @cached_property
    def _all_claims(self) -> list[OtherClaim]:
        return _other_claims(self._plan.claims)


def _may_agree(one: Claim, other: Claim) -> bool:
    if one.held or other.held or not (one.is_fully_known and other.is_fully_known):
        return True
    a, b = one.wants, other.wants
    assert a is not None and b is not None
    written = [claim.change.config and claim.change.config["records"] for claim in (one, other)]
    if written[0] and written[0] == written[1]:  # one may have a long text as it was split by hand
        b = b._replace(values=a.values)
    return same(spelled_as_present(a, b), b) or same(spelled_as_present(b, a), a)


def _other_claims(claims: Iterable[Claim]) -> list[OtherClaim]:
    return [
        OtherClaim(str(c.change.address), c.wants)
        for c in claims
        if c.wants and c.is_fully_known and not c.held
    ]
