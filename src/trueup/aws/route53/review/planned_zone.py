"""One zone as the plan would leave it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from trueup.aws.route53 import batching
from trueup.aws.route53.api.zone_cache import LiveZone
from trueup.aws.route53.batching import Edit
from trueup.aws.route53.resources.record_values import is_placed, to_set
from trueup.aws.route53.review.claims import Claim
from trueup.aws.route53.rules import conflicts
from trueup.dns.records import ListedRecords
from trueup.dns.recordset import RecordKey, RecordSet, is_apex_ns_or_soa
from trueup.dns.rules.rule import Problem
from trueup.dns.zone import Zone, initial_sets
from trueup.providers.changes import Action


class PlannedZone:
    def __init__(
        self, key: str, name: str, live: LiveZone | None, claims: Sequence[Claim], unseen: bool
    ) -> None:
        """`key` is the zone's `zone_key`. With `unseen`, it may hold records that cannot be told yet."""
        self._unseen = unseen or bool(live and live.is_partial)
        self.key, self.name, self.live, self.claims = key, name, live, claims
        self.before = Zone(key, name, live or ListedRecords(initial_sets(name)))
        for claim in claims:
            claim.place(key, name)
        if live:
            sets = (rrset for claim in claims if claim.acts for rrset in (claim.had, claim.wants) if rrset)
            live.load(name for rrset in sets for name in conflicts.names_needed(self.before, rrset))
        self._work_out()

    def _work_out(self) -> None:
        self.acting = [claim for claim in self.claims if claim.acts]
        self.unplaced = [claim for claim in self.acting if claim.after and not claim.wants]
        self.is_partial = self._unseen or bool(self.unplaced)
        self.leaving = {claim.had.key for claim in self.acting if claim.had}
        self.wanted: dict[RecordKey, list[Claim]] = {}
        for claim in self.claims:
            if claim.wants and claim.change.action is not Action.FORGET:
                self.wanted.setdefault(claim.wants.key, []).append(claim)
        edits = [Edit(claim, self._replaced(claim), claim.wants) for claim in self.acting]
        gone = {old.key for edit in edits for old in edit.old if not is_apex_ns_or_soa(old, self.name)}
        coming = {edit.new.key: edit.new for edit in edits if edit.new}
        self.after = self.before.edited(dict.fromkeys(gone) | coming)
        self.growth = sum(not self.before.get(key) for key in coming) - len(gone - coming.keys())
        self.units = batching.units(edits, self._refuses_occlusion)

    def _refuses_occlusion(self) -> bool:
        return self.live is not None and self.live.refuses_occlusion()

    def _replaced(self, claim: Claim) -> tuple[RecordSet, ...]:
        own, there = self.own(claim), self.before.get(claim.wants.key) if claim.wants else None
        return tuple(dict.fromkeys(filter(None, (own, there))))

    def own(self, claim: Claim) -> RecordSet | None:
        """The live set that it gives up or rewrites, unless another resource goes on wanting that."""
        return self.before.get(claim.had.key) if claim.had and not self.keeper(claim) else None

    def keeper(self, claim: Claim) -> Claim | None:
        """Who keeps the set that this one leaves, where the two are not sent as one."""
        if not claim.had or (claim.wants and claim.wants.key == claim.had.key):
            return None
        others = self.wanted.get(claim.had.key, ())
        return next((other for other in others if not other.acts), None)

    def problems(self, claim: Claim) -> list[Problem]:
        return (
            list(conflicts.problems(claim.wants, self.before, self.after, self._describe))
            if claim.wants
            else []
        )

    def _describe(self, other: RecordSet) -> str:
        if owners := self.wanted.get(other.key):
            return f", which {owners[0].change.address} manages"
        return ", which this configuration does not manage"

    def hold(self, claims: Sequence[Claim], why: str) -> None:
        """Leaves the sets of these as they are."""
        for claim in claims:
            claim.acts, claim.held, claim.wants = False, why, claim.had
        self._work_out()

    def spread_holds(self, keep_answering: bool) -> Iterator[Claim]:
        """Holds what cannot go without a held record, and gives each such claim.

        With `keep_answering`, that includes the delete of a record that a held one was to succeed.
        """
        while holds := dict(self._holds(keep_answering)):
            for unit in self.units:
                why = next((holds[edit.owner] for edit in unit if edit.owner in holds), "")
                for claim in (edit.owner for edit in unit if why):
                    claim.acts, claim.held = False, why
                    if claim.had:
                        claim.wants = claim.had if claim.after else None
                    yield claim
            self._work_out()

    def _holds(self, keep_answering: bool) -> Iterator[tuple[Claim, str]]:
        held: dict[str, list[tuple[Claim, RecordSet]]] = defaultdict(list)
        for claim in self.claims:
            if claim.held and (rrset := claim.wants or claim.had):
                held[rrset.name].append((claim, rrset))
        for claim in self.acting if held else ():
            for problem in self.problems(claim):
                other = problem.other
                for cause, rrset in held.get(other.name if other else problem.lacks, ()):
                    if problem.finding.is_error and (not other or other.key == rrset.key):
                        yield claim, cause.held
            for cause, rrset in held.get(claim.wants.name, ()) if claim.wants else ():
                if self._would_replace(claim, cause, rrset):
                    yield claim, cause.held
            if keep_answering and claim.had and not claim.after and not claim.held:
                for cause, rrset in held.get(claim.had.name, ()):
                    if not cause.had and self._succeeds(rrset, claim.had):
                        yield claim, cause.held

    def _would_replace(self, claim: Claim, held: Claim, rrset: RecordSet) -> bool:
        """Two that simply claim one record are left for review to refuse."""
        if not (held.had and not held.acts and claim.wants and claim.wants.key == rrset.key):
            return False
        config = held.change.config
        return claim.overwrites or not (
            config and is_placed(config) and to_set(config, self.name).key == rrset.key
        )

    def _succeeds(self, heir: RecordSet, old: RecordSet) -> bool:
        """Whether the name would be dark from the old set's delete until the heir is created."""
        if heir.type != old.type:
            return "CNAME" in (heir.type, old.type)
        return heir.key == old.key or not any(rrset.type == old.type for rrset in self.after.at(old.name))
