"""Lets a step start once earlier ones are accepted, where nobody can tell that they are not published yet."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from trueup.engine.applying.steps import Step
from trueup.engine.applying.writes import WriteWalk
from trueup.engine.graph.cycles import reachable
from trueup.engine.planning.orphans import destroy_provisioners
from trueup.engine.runtime.scheduler import Blocked, Pending


class Publication:
    """Only an unseen step goes ahead, and only of other unseen ones.

    No step ends before those that it went ahead of, so any other step still follows all that is before it.
    """

    def __init__(self, walk: WriteWalk, steps: Sequence[Step]) -> None:
        self._walk = walk
        halves = set(walk.plan.unseen)
        unseen = {
            step
            for step in (steps if halves else ())
            if step.halves and halves.issuperset(step.halves) and not self._runs_more(step)
        }
        self._followers = _through_joins(unseen, lambda step: step.waits)
        followers: dict[Step, list[Step]] = defaultdict(list)
        for step in self._followers:
            for other in step.waits:
                followers[other].append(step)
        leaders = _through_joins(unseen, followers.__getitem__)
        self._accepted = {step: Pending[None]() for step in leaders if followers[step]}

    def _runs_more(self, step: Step) -> bool:
        """Whether a provisioner, an ephemeral resource or a condition could rely on the order, or fail."""
        blocks = (self._walk.graph.blocks.get(half.address.resource) for half in step.halves)
        return any(
            block.opens or block.resource.provisioners or block.resource.lifecycle.postconditions
            for block in blocks
            if block
        ) or any(destroy_provisioners(self._walk, change)[1] for change in step.deletes)

    def acceptance(self, step: Step, earlier: Step) -> Pending[None] | None:
        """What the step may wait for in place of the earlier one's end."""
        return self._accepted.get(earlier) if step in self._followers else None

    def listener(self, step: Step) -> Callable[[], None] | None:
        """To be called once the step's changes are accepted. None if nothing would go ahead then."""
        return partial(self.release, step) if step in self._accepted else None

    def release(self, step: Step, failure: Blocked | None = None) -> None:
        """Only the first call for a step counts."""
        if (accepted := self._accepted.get(step)) and not accepted.done:
            self._walk.scheduler.resolve(accepted, failure)


def _through_joins(starts: set[Step], edges: Callable[[Step], list[Step]]) -> set[Step]:
    """The starts, and the joins that they lead to by way of joins alone."""
    return reachable(starts, lambda step: (other for other in edges(step) if other.is_join))
