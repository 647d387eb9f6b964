"""The moments that an apply can pass through: each is a choice of the steps that are done by then."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from trueup.dns_plan.playthrough.apply_graph import Graph, Node
from trueup.engine.graph.cycles import components
from trueup.providers.changes import Half

IsDone: TypeAlias = Callable[[Half], bool]
MOST_MOMENTS = 1000  # that one search tries
_NEVER = 1  # the bit of a step that nothing can get past


class Span(NamedTuple):
    """A part of the apply. Without a step, it begins or ends with the apply."""

    start: Half | None = None
    end: Half | None = None

    def holds(self, is_done: IsDone) -> bool:
        return (not self.start or is_done(self.start)) and not (self.end and is_done(self.end))


class Orders:
    """Sets of steps are bit masks, which are worked out when first asked for."""

    def __init__(
        self,
        graph: Graph,
        prerequisites: Mapping[Half, Sequence[Half]],
        choices: Mapping[Half, Sequence[Half]] | None = None,
    ) -> None:
        """A step is refused until all of its `prerequisites` are done, and one of its `choices`."""
        self._graph, self._prerequisites = graph, prerequisites
        self.unfinished_searches = 0
        self._positions: dict[Node, int] = {}
        self._earlier: dict[Node, int] = {}
        self._choices = {self.bit(step): awaited for step, awaited in (choices or {}).items()}
        self._choosing = sum(self._choices)

    def bit(self, step: Node) -> int:
        if not isinstance(step, Half):
            return 0
        return 1 << self._positions.setdefault(step, len(self._positions) + 1)

    def up_to(self, step: Node) -> int:
        """The step, and all that are done before it succeeds."""
        if step not in self._earlier:
            for group in components([step], lambda node: self._unseen(self._waits(node))):
                waits = self._waits(group[0])
                earlier = _NEVER if len(group) > 1 or group[0] in waits else self._union(waits)
                self._earlier.update(dict.fromkeys(group, earlier))
        return self._earlier[step] | self.bit(step)

    def before_sending(self, step: Half) -> int:
        return self._union(self._graph.get(step, ()))

    def can_succeed(self, step: Half) -> bool:
        return not self.up_to(step) & _NEVER

    def can_precede(self, step: Half, other: Half) -> bool:
        """Whether the step can be done while the other is not."""
        return not self.up_to(step) & (self.bit(other) | _NEVER)

    def can_be_sent_before(self, step: Half, other: Half) -> bool:
        return not self.before_sending(step) & (self.bit(other) | _NEVER)

    def find(self, is_wanted: Callable[[IsDone], bool], *, sending: Half | None = None) -> Moment | None:
        """Only the steps that the test asks about are tried both ways. With `sending`, that step is next."""
        done, undone = (self.before_sending(sending), self.bit(sending)) if sending else (0, 0)
        untried = [] if done & _NEVER else [(done, undone | _NEVER)]
        for _ in range(MOST_MOMENTS):
            if not untried:
                return None
            moment = Moment(self, *untried.pop())
            if is_wanted(moment.is_done) and self._has_its_choices(moment):
                return moment
            untried += moment.alternatives
        self.unfinished_searches += bool(untried)
        return None

    def _has_its_choices(self, moment: Moment) -> bool:
        checked = 0
        while unchecked := moment.done & self._choosing & ~checked:
            checked |= (lowest := unchecked & -unchecked)
            if not any(map(moment.decide, self._choices[lowest])):
                return False
        return True

    def _waits(self, node: Node) -> Sequence[Node]:
        more = self._prerequisites.get(node, ()) if isinstance(node, Half) else ()
        return [*self._graph.get(node, ()), *more]

    def _unseen(self, nodes: Iterable[Node]) -> list[Node]:
        return [node for node in nodes if node not in self._earlier]

    def _union(self, nodes: Iterable[Node]) -> int:
        steps = 0
        for node in nodes:
            steps |= self.up_to(node)
        return steps


class Moment:
    """Whether a step is done is decided when it is first asked, within what the earlier answers allow."""

    def __init__(self, orders: Orders, done: int, undone: int) -> None:
        self._orders, self.done, self._undone = orders, done, undone
        self.answers: dict[Half, bool] = {}
        self.alternatives: list[tuple[int, int]] = []  # the other choice at each decision

    def is_done(self, step: Half) -> bool:
        if step not in self.answers:
            self.answers[step] = self.decide(step)
        return self.answers[step]

    def decide(self, step: Half) -> bool:
        """As `is_done`, but the step is not kept among the answers."""
        bit, needed = self._orders.bit(step), self._orders.up_to(step)
        if self.done & bit:
            return True
        if self._undone & needed:
            return False
        # Harm is likeliest with the deletes done and the writes not, so that is tried first.
        yes, no = (self.done | needed, self._undone), (self.done, self._undone | bit)
        (self.done, self._undone), other = (yes, no) if step.deletes else (no, yes)
        self.alternatives.append(other)
        return step.deletes
