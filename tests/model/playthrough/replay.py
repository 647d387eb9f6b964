"""Takes the steps of one estate's apply in every order that Terraform's own graph allows.

It shares no code with `check`: the graph is from `terraform graph`, and the refusals are the sandbox's.
"""

import re
from collections import defaultdict
from contextlib import nullcontext
from functools import cache
from itertools import permutations, product, starmap
from types import SimpleNamespace
from typing import NamedTuple

from tests.model.estates import judge
from tests.model.estates.recorder import Recorder
from tests.model.estates.world import Query
from tests.model.playthrough.requests import served
from trueup.sandbox.route53.account import Account
from trueup.sandbox.wire import AwsError

MOST_MOMENTS = 1500
TYPES = ("A", "MX", "SRV", "TXT")
_EDGE = re.compile(r'"\[root\] (.*)" -> "\[root\] (.*)"')


class Step(NamedTuple):
    type: str
    old: dict | None
    new: dict | None
    effects: dict  # on targets, by their ids. None takes one away


def node(address, deletes):
    return f"{address} (destroy)" if deletes else address


def waits(dot):
    """Gives a function from a node of Terraform's graph to all that it waits for."""
    edges = defaultdict(set)
    for step, earlier in _EDGE.findall(re.sub(r"\(destroy deposed \w+\)", "(destroy)", dot)):
        edges[step].add(earlier)

    @cache
    def behind(step):
        return frozenset(edges[step].union(*map(behind, edges[step])))

    return behind


def account_of(objects):
    """`objects` are types with values, in any order."""
    account = Account()
    while objects:
        refused = []
        for type, value in objects:
            try:
                account = served(account, type, None, value)
            except AwsError:
                refused.append((type, value))
        assert len(refused) < len(objects), f"Route 53 cannot hold {refused}"
        objects = refused
    return account


class Replay:
    """A moment is the set of steps that are done. A step that is refused can be sent again later."""

    def __init__(self, steps, behind, account, targets):
        self._steps, self._behind = steps, {name: behind(name) & steps.keys() for name in steps}
        self._states, self._next = {frozenset(): (account, targets)}, {}
        self._shown = SimpleNamespace(account=None, targets=None, _lock=nullcontext())
        self._recorder = Recorder(self._shown, lambda: self._shown.targets)
        self.refusals = {}  # the reason, by step
        self.is_whole = True

    def moments(self, random):
        """All of them. Where they are too many, a walk for each two steps hurries one and holds the other."""
        reached = [frozenset()]
        seen = set(reached)
        for done in reached:
            fresh = [later for later in self._after(done).values() if later not in seen]
            seen.update(fresh)
            reached += fresh
            if len(reached) > MOST_MOMENTS:
                self.is_whole = False
                return self._walks(random)
        return reached

    def _walks(self, random):
        pairs, reached = list(permutations(self._steps, 2)), {}
        random.shuffle(pairs)
        for hurried, held in pairs:
            early, order = (
                {hurried, *self._behind[hurried]},
                random.sample(list(self._steps), len(self._steps)),
            )
            order.sort(key=lambda step: (step == held, step not in early))
            reached |= dict.fromkeys(self._walk(order))
            if len(reached) > 2 * MOST_MOMENTS:
                break
        return list(reached)

    def _walk(self, order):
        yield (done := frozenset())
        while ahead := self._after(done):
            yield (done := ahead[min(ahead, key=order.index)])

    def in_order(self, order):
        """The moments of one apply, which skips what waits for a refused step, and the steps refused."""
        moments, refused, order = [frozenset()], [], list(order)
        # Terraform does not list an update that turns out to change nothing.
        for step in sorted(self._steps.keys() - order, key=lambda step: len(self._behind[step])):
            order.insert(max(map(order.index, self._behind[step]), default=-1) + 1, step)
        for index, step in enumerate(order):
            assert self._behind[step] <= set(order[:index]), f"Terraform's graph does not allow {order}"
            if later := self._after(moments[-1]).get(step):
                moments.append(later)
            elif self._behind[step] <= moments[-1]:
                refused.append(step)
        return moments, refused

    def harms(self, moments, after, domain):
        worlds = [self._world(*self._states[done], domain) for done in moments]
        after = self._world(after, {}, domain)
        # A DS that comes too early points at nothing that was given up. Its harm is a dark zone.
        keys = {key for zone in after.zones for key in zone.keys}.difference(
            *(z.keys for z in worlds[0].zones)
        )
        harms = [harm for harm in judge.harms(worlds, after) if harm.values.isdisjoint(keys)]
        return [*harms, *_dark_zones(worlds, after)]

    def _world(self, account, targets, domain):
        self._shown.account, self._shown.targets = account, targets
        return self._recorder.world().within(domain)

    def _after(self, done):
        if done not in self._next:
            account, targets = self._states[done]
            self._next[done] = {}
            for name, step in self._steps.items():
                if name in done or not self._behind[name] <= done:
                    continue
                try:
                    changed = served(account, step.type, step.old, step.new)
                except AwsError as error:
                    self.refusals.setdefault(name, str(error))
                    continue
                kept = {id: value for id, value in (targets | step.effects).items() if value is not None}
                self._next[done][name] = later = done | {name}
                self._states.setdefault(later, (changed, kept))
        return self._next[done]


def _dark_zones(worlds, after):
    """The judge asks for no SOA, and for nothing at the name of an empty zone."""
    apexes = {zone.name for world in (worlds[0], after) for zone in world.zones}
    for query in starmap(Query, product(apexes, ("SOA", *TYPES), {"", *worlds[0].vpcs, *after.vpcs})):
        answers = [world.resolve(query) for world in worlds]
        if answers[0].is_sure and after.resolve(query).is_sure:
            for moment, answer in enumerate(answers):
                if not answer.is_sure:
                    yield judge.Harm("dark", query.name, str(query), moment, answer.path, frozenset())
                    break
