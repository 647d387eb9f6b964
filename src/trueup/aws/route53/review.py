"""Judges the planned records of one zone together, against what is live, and says how to send them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from trueup.aws.route53 import absence, batching, names, record_rules, zone_rules
from trueup.aws.route53.batching import Edit
from trueup.aws.route53.claims import Claim
from trueup.aws.route53.live import LiveZone
from trueup.aws.route53.recordset import Key, RecordSet, fitted, is_fixture, same
from trueup.aws.route53.zone_rules import Draft, Problem
from trueup.diagnostics import Diagnostic, warning
from trueup.providers.changes import Action, Review
from trueup.values.ops import is_known


class ZoneReview:
    """Its notes are read by `writer.Write`."""

    def __init__(
        self, key: str, name: str, live: LiveZone | None, managed: bool, claims: Sequence[Claim]
    ) -> None:
        self.review = Review()
        self.growth = 0  # in record sets
        self._key, self._name, self._live, self._managed = key, name, live, managed
        self._claims = sorted(claims, key=lambda claim: claim.change.address.order)
        for claim in claims:
            claim.place(key, name)

    def run(self, on_empty: absence.OnEmpty) -> None:
        self._load()
        # A hold changes what the zone will be, which can hold more.
        while True:
            self._index()
            holds = dict(self._holds(on_empty))
            if not holds:
                break
            for unit in self._units:
                if why := next((holds[edit.owner] for edit in unit if edit.owner in holds), ""):
                    for edit in unit:
                        self._hold(edit.owner, why)
        for sharers in self._wanted.values():
            if len(sharers) > 1:
                self._check_sharing(sharers)
        for claim in self._acting:
            if claim.mine:
                self._judge(claim)
        self._group()
        self._order()

    def _base(self, name: str) -> Sequence[RecordSet]:
        if self._live:
            return self._live.at(name)
        return [RecordSet(name, "NS"), RecordSet(name, "SOA")] if name == self._name else ()

    def _load(self) -> None:
        self._before = Draft(self._key, self._name, self._base)
        sets = [found for c in self._claims if c.acts for found in (c.had, c.wants) if found]
        if self._live:
            self._live.load(name for found in sets for name in self._before.needs(found))

    def _index(self) -> None:
        self._acting = [claim for claim in self._claims if claim.acts]
        self._unplaced = [claim for claim in self._acting if claim.after and not claim.wants]
        self._wanted: dict[Key, list[Claim]] = defaultdict(list)
        self._leaving: dict[Key, list[Claim]] = defaultdict(list)
        for claim in self._claims:
            if claim.wants and claim.change.action is not Action.FORGET:
                self._wanted[claim.wants.key].append(claim)
            if claim.acts and claim.had:
                self._leaving[claim.had.key].append(claim)
        edits = [Edit(claim, self._own(claim), claim.wants) for claim in self._acting]
        self._draft = Draft(self._key, self._name, self._base)
        gone = {old.key for edit in edits for old in edit.old if not is_fixture(old, self._name)}
        coming = {edit.new.key: edit.new for edit in edits if edit.new}
        self._draft.change(gone, coming.values())
        self.growth = sum(not self._before.get(key) for key in coming) - len(gone - coming.keys())
        self._units = batching.units(edits)

    def _own(self, claim: Claim) -> tuple[RecordSet, ...]:
        """The live set that it gives up or rewrites, unless another resource goes on wanting that."""
        found = self._before.get(claim.had.key) if claim.had else None
        return (found,) if found and not self._keeper(claim) else ()

    def _keeper(self, claim: Claim) -> Claim | None:
        """Who keeps the set that this one leaves, where the two cannot be sent as one."""
        if not claim.had or (claim.wants and claim.wants.key == claim.had.key):
            return None
        others = self._wanted.get(claim.had.key, ())
        return next((other for other in others if not (other.acts and other.mine == claim.mine)), None)

    def _holds(self, on_empty: absence.OnEmpty) -> Iterable[tuple[Any, str]]:
        held: dict[str, list[tuple[RecordSet, str, bool]]] = defaultdict(list)
        for claim in self._claims:
            if (why := claim.held or claim.change.held) and (found := claim.wants or claim.had):
                held[found.name].append((found, why, claim.had is None))
        for claim in self._acting if held else ():
            for problem in self._problems(claim):
                for found, why, _ in held.get(problem.lacks or (problem.other or RecordSet("", "")).name, ()):
                    if problem.diagnostic.is_error and (
                        problem.lacks
                        or found == problem.other
                        or (problem.other and found.key == problem.other.key)
                    ):
                        yield claim, why
            if claim.had and not claim.after and not claim.change.held and on_empty == "hold":
                for found, why, uncreated in held.get(claim.had.name, ()):
                    if uncreated and self._succeeds(found, claim.had):
                        yield claim, why

    def _succeeds(self, heir: RecordSet, old: RecordSet) -> bool:
        """Whether the name would be dark from the old set's delete until the heir is created."""
        if heir.type != old.type:
            return "CNAME" in (heir.type, old.type)
        return heir.key == old.key or not any(found.type == old.type for found in self._draft.at(old.name))

    def _hold(self, claim: Any, why: str) -> None:
        change = claim.change
        claim.acts, claim.held = False, why
        if claim.had:
            claim.wants = claim.had if claim.after else None
        if claim.mine:
            self.review.hold[change.address] = why, change.before or change.after
            self._report(claim, absence.notice(why, change.before is not None))

    def _problems(self, claim: Claim) -> list[Problem]:
        if not claim.wants:
            return []
        found = zone_rules.problems(claim.wants, self._draft, self._describe)
        # What is lacking may be among the records whose names are not known yet.
        return [problem for problem in found if not (problem.lacks and self._unplaced)]

    def _describe(self, other: RecordSet) -> str:
        owners = self._wanted.get(other.key)
        return (
            f", which {owners[0].change.address} manages"
            if owners
            else ", which this configuration does not manage"
        )

    def _report(self, claim: Claim, diagnostic: Diagnostic) -> None:
        self.review.diagnostics.append((claim.change.address, diagnostic))

    def _note(self, claim: Claim, **more: Any) -> None:
        self.review.notes.setdefault(claim.change.address, {}).update(more)

    def _check_sharing(self, sharers: list[Claim]) -> None:
        # One that already has the record needs no leave to overwrite it.
        first, *others = sorted(sharers, key=lambda claim: (claim.overwrites, claim.had is None))
        for other in others:
            assert first.wants and other.wants
            agree = (
                not (first.sure and other.sure)
                or bool(first.held or other.held)
                or _agree(first.wants, other.wants)
            )
            allowed = other.overwrites and (first.overwrites or first.had is not None)
            if not (agree and allowed) and (blamed := other if other.mine else first).mine:
                addresses = sorted((first.change.address, other.change.address), key=lambda a: a.order)
                self._report(blamed, zone_rules.claimed_twice(first.wants, *addresses))
        for claim in sharers:
            if claim.mine and claim.acts and not claim.sure:
                self._note(claim, rivals=_rivals(other for other in sharers if other is not claim))

    def _judge(self, claim: Claim) -> None:
        address = claim.change.address
        if claim.had:
            keeper = self._keeper(claim)
            if keeper and claim.change.action is Action.DELETE and not keeper.acts and not keeper.had:
                why = f"{keeper.change.address} takes it over, but not in this run"
                self.review.hold[address] = why, claim.change.before
                self._report(claim, warning("A record is kept", f"It is not deleted: {why}."))
            elif keeper and claim.change.action is Action.DELETE:
                self.review.forget.add(address)
            self._note(claim, own=next(iter(self._own(claim)), None))
        if not claim.after:
            return
        if self._managed and (not claim.wants or is_fixture(claim.wants, self._name)):
            self._note(claim, managed=True)
        if claim.wants:
            self._judge_write(claim, claim.wants)
        elif claim.overwrites:
            self._note(claim, rivals=self._settled)

    def _judge_write(self, claim: Claim, wants: RecordSet) -> None:
        assert claim.after is not None
        if not is_known(claim.after["fqdn"]):  # then its plan could not tell the zone's name
            for diagnostic in record_rules.placement(claim.after, wants.name, self._name):
                self._report(claim, diagnostic)
                return
        for problem in self._problems(claim):
            self._report(claim, problem.diagnostic)
        if wants.type == "NS" and not claim.sure:
            self._note(claim, unjudged=True)
        there = self._before.get(wants.key)
        if not there or (claim.had and claim.had.key == wants.key):
            return
        ours = wants.key in self._leaving or len(self._wanted[wants.key]) > 1
        if there.traffic_policy:
            detail = f"{there} belongs to traffic policy instance {there.traffic_policy}. Delete that first."
            self._report(claim, Diagnostic("The record already exists", detail, path=("name",)))
        elif not (ours or claim.overwrites or (self._managed and is_fixture(wants, self._name))):
            self._report(claim, zone_rules.not_ours(there, self._key))
        elif self._live:
            self._note(claim, over=there)

    @property
    def _settled(self) -> list[Any]:
        if "_settled_claims" not in vars(self):
            self._settled_claims = _rivals(claim for claim in self._claims if not claim.held)
        return self._settled_claims

    def _group(self) -> None:
        review = self.review
        for unit in self._units:
            claims: list[Any] = [edit.owner for edit in unit]
            mine = (
                [c for c in claims if c.mine and c.change.address not in review.forget | review.hold.keys()]
                if len(claims) > 1
                else [c for c in claims if c.mine]
            )
            if not mine:
                continue
            if fault := zone_rules.too_large([_with_taken(edit, self._before) for edit in unit]):
                self._report(mine[0], fault)
            replaced = mine[0].change.action is Action.REPLACE and mine[0].before and mine[0].after
            if replaced or (len(mine) > 1 and any(claim.before for claim in mine)):
                review.together.append([claim.change.address for claim in mine])
            # Another provider configuration sends its own batches, so all that can be done is to follow it.
            review.after += [
                (claim.change.address, other.change.address)
                for claim in mine
                for other in claims
                if claim.wants and not other.mine and not other.after
            ]
        unplaced = [claim for claim in self._unplaced if claim.mine]
        leaving = [
            claim
            for claim in (self._acting if unplaced else ())
            if claim.mine
            and claim.change.deletes
            and self._own(claim)
            and (not claim.after or is_known(claim.change.config))
        ]
        if leaving:
            review.together.append([claim.change.address for claim in (*unplaced, *leaving)])

    def _order(self) -> None:
        """What a set points at in the zone is created before it, and deleted after it has let go."""
        coming: dict[str, list[Claim]] = defaultdict(list)
        going: dict[str, list[Claim]] = defaultdict(list)
        for claim in self._acting:
            if claim.wants and not self._before.get(claim.wants.key):
                coming[claim.wants.name].append(claim)
            if claim.had and not claim.after:
                going[claim.had.name].append(claim)
        for claim in self._acting:
            address = claim.change.address
            if claim.wants and (claim.wants.alias or claim.wants.type == "NS"):
                needed = list(self._draft.needs(claim.wants))[1:]
                if claim.wants.type == "NS" and not claim.sure and claim.wants.name != self._name:
                    needed = [name for name in coming if name.endswith("." + claim.wants.name)]
                first = [other for name in needed for other in coming.get(name, ())]
                if any(problem.lacks for problem in zone_rules.problems(claim.wants, self._draft, str)):
                    first += self._unplaced
                self.review.after += [
                    (address, other.change.address) for other in first if other is not claim
                ]
            if claim.had and (claim.had.alias or claim.had.type == "NS"):
                used = (
                    [self._draft.target(claim.had)]
                    if claim.had.alias
                    else map(names.canonical, claim.had.values)
                )
                last = [other for name in used if name for other in going.get(name, ()) if other is not claim]
                self.review.after += [(other.change.address, address) for other in last]


def _agree(a: RecordSet, b: RecordSet) -> bool:
    return same(fitted(a, b), b) or same(fitted(b, a), a)


def _rivals(claims: Iterable[Claim]) -> list[Any]:
    return [(str(claim.change.address), claim.wants) for claim in claims if claim.wants and claim.sure]


def _with_taken(edit: Edit, zone: Draft) -> Edit:
    taken = zone.get(edit.new.key) if edit.new else None
    return edit._replace(old=(*edit.old, taken)) if taken else edit
