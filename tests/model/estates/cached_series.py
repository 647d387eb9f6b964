"""Takes estates through changes while a clock runs, and judges each run as resolvers with caches see it.

A change often comes before the last one has drained.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from tests.model.estates import files, judge, runs
from tests.model.estates.cache import Cache
from tests.model.estates.change import Change
from tests.model.estates.estate import Estate
from tests.model.estates.recorder import Recorder
from tests.model.estates.world import is_within
from tests.support.project import ok

WAYS = ("apply", "apply", "saved", "fail", "undo")
PAUSES = (0, 0, 100, 1000, 200_000)  # between two changes, in seconds
LONG_ENOUGH = 10 * 86400
_MOVES = ("stop aws_instance", "create aws_eip", "update aws_eip", "delete aws_eip")
_NAMING = ("delegation-cut", "name-outage", "name-shadowed", "no-default-location", "wildcard-hidden")
_LEFT = "Deletes wait for caches"


class TimedRecorder(Recorder):
    def __init__(self, aws, clock):
        super().__init__(aws)
        self._clock = clock

    def world(self):
        world = super().world()
        world.time = self._clock.now()
        return world


class Finding(NamedTuple):
    kind: str
    story: str


class CachedSeries:
    def __init__(self, project, recorder, clock, plugins, estates):
        self._project, self._recorder, self._clock = project, recorder, clock
        self.findings, self.counts = [], Counter()
        self.is_stuck = False
        self._caches = {estate.number: Cache(estate.domain) for estate in estates}
        self._since = defaultdict(dict)  # by estate and query, the moment from which it has been answered
        self._stories = defaultdict(list)
        # By estate, the targets that are gone with a warning. Caches may outlast the change.
        self._foretold = defaultdict(set)
        self._ids, self._texts = {}, defaultdict(set)  # by a resource's name; the second has its past too
        files.write(project, estates)
        project.init(plugins=plugins)
        self.make([Change(Estate(estate.number, zones={}), estate) for estate in estates])

    def make(self, changes, way="apply", flags=()):
        self._changes, self.estates = changes, [change.after for change in changes]
        values = self._recorder.world().targets

        def typed(estate, label):
            is_kept = changes[estate.number].keeps(label)
            return values.get(self._ids.get(f"e{estate.number}_{label}")) if is_kept else None

        files.write(self._project, self.estates, typed)
        for change in changes:
            self._stories[change.after.number].append(f"== {way} {' '.join(flags)}\n{change}")
        replace = [f"-replace={change.address(change.replaced)}" for change in changes if change.replaced]
        if way == "saved":
            plan = self._run("plan", "-out=saved", *flags, *replace)
            self._judge([plan] if plan.code else [plan, self._run("apply", "-settle", "saved")])
        elif way == "fail":
            failures = {change.after.number: change.failure for change in changes}
            self._judge([self._apply(*flags, *replace, failures=failures), self._apply(*flags)])
        else:
            self._judge([run := self._apply(*flags, *replace)])
            if way == "undo" and run.code != 1 and any("RecordSets" in each.write for each in run.moments):
                self._judge([self._run("undo", "-auto-approve")])
                self._judge([self._apply(*flags)])
        if not self.is_stuck:
            self.counts.update(edits=sum(len(change.edits) for change in changes))

    def finish(self):
        """Once every cache has expired, one apply takes down all that was left."""
        self._clock.advance(LONG_ENOUGH)
        self._judge([run := self._apply()])
        if not self.is_stuck:
            assert run.code == 0 and _LEFT not in run.output, run.output
            ok(self._project, "plan", "-detailed-exitcode")

    def _apply(self, *flags, failures=None):
        return self._run("apply", "-auto-approve", *flags, failures=failures)

    def _run(self, *arguments, failures=None):
        run = runs.run(self._project, self._recorder, *arguments, failures=failures)
        self.counts.update(runs=1, waits=run.output.count('"drain_start"'), leaving=_LEFT in run.output)
        for resource in self._project.state()["resources"]:
            for instance in resource["instances"]:
                attributes = instance["attributes"]
                self._texts[resource["name"]] |= {str(value).lower() for value in attributes.values()}
                if "deposed" not in instance:
                    self._ids[resource["name"]] = attributes.get("id")
        return run

    def _judge(self, together):
        """The runs make one change between them."""
        for estate in self.estates:
            cache, since = self._caches[estate.number], self._since[estate.number]
            first = len(cache.worlds)
            for run in together:
                self._enter(run, estate)
            excuses = _Excuses(together, estate, self._texts, self._foretold[estate.number])
            harms, kept = self._harms(cache, first, since, excuses)
            self._since[estate.number] = kept
            self._foretold[estate.number] |= excuses.among(together[-1].moments[-1].world.gone)
            self.counts.update(queries=len(kept), foretold=excuses.were_needed)
            if harms:
                self._report("lost", estate, "\n".join(harms[:3]))
        self._expect_success(together[-1])

    def _enter(self, run, estate):
        cache, story = self._caches[estate.number], self._stories[estate.number]
        story.append(f"-- {run.command.partition(' -replace')[0]}: exit {run.code}")
        for moment in (run.moments[0], *run.writes(estate)):
            if not moment.write.startswith(("DENIED", "REFUSED")):
                cache.add(moment.world, moment.world.time)
            story.append(f"{len(cache.worlds) - 1}. at {moment.world.time % 10**7:.0f} {moment.write}")
        said = (each for each in run.diagnostics if runs.is_about(each, estate))
        story += (
            f"{each['severity']} {each.get('rule') or each['summary']}: {each['detail']}" for each in said
        )

    def _harms(self, cache, first, since, excuses):
        """Also gives the queries that have kept their answer, each with the moment from which it has."""
        worlds, harms = cache.worlds[first:], []
        # One that fails with no cache too is the other judge's.
        kept = {
            query: since.get(query, first)
            for query in judge.queries(worlds[0], worlds[-1])
            if all((answer := w.resolve(query)).is_sure and answer.ends.isdisjoint(w.gone) for w in worlds)
        }
        for moment in range(first + 1, len(cache.worlds)):
            for query, start in list(kept.items()):
                if losses := list(cache.losses(query, moment, start)):
                    del kept[query]
                    harms += (
                        f"{query} finds {loss.end or 'nothing'} by {sorted(loss.path)} at moment {moment}"
                        for loss in losses
                        if not excuses.cover(loss)
                    )
        return harms, kept

    def _expect_success(self, run):
        """What an earlier run has left must not stand in the way of a later one."""
        is_undo = run.command.startswith("undo")
        if run.code == 0 or (run.code == 2 and (is_undo or _LEFT in run.output)):
            return
        self.is_stuck = run.code == 1 and not is_undo
        problems = [each for each in run.diagnostics if each["severity"] == "error"] or run.later
        blamed = [estate for estate in self.estates if any(runs.is_about(each, estate) for each in problems)]
        for estate in blamed or self.estates[:1]:
            self._report(f"exit {run.code}", estate, "" if blamed else run.output[-1500:])

    def _report(self, kind, estate, detail):
        story = "\n".join([f"{kind}: {estate.domain}", detail, *self._stories[estate.number]])
        self.findings.append(Finding(kind, story.replace(f".{estate.domain}", "")))


class _Excuses:
    """What the plans have said will not wait for caches."""

    def __init__(self, together, estate, texts, earlier):
        self._names, self._zones, self.were_needed = set(earlier), set(), False
        for run in together:
            self._names |= _moved(run, estate)
            for diagnostic in run.diagnostics:
                rule, named = diagnostic.get("rule"), judge.names_in(diagnostic["detail"])
                address = diagnostic.get("address", "").partition("[")[0].partition(" ")[0]
                own = texts.get(address.rpartition(".")[2], set())
                if rule == "zone-outage":
                    self._zones |= named
                elif rule in _NAMING:
                    self._names |= named
                elif rule == "cached-target" and files.ZONE in address:
                    self._zones |= own
                elif rule in ("cached-target", "target-outage"):
                    self._names |= own

    def among(self, targets):
        return self._names.intersection(targets)

    def cover(self, loss):
        is_covered = not self._names.isdisjoint({loss.end, *loss.path}) or any(
            is_within(name, zone) for name in loss.path for zone in self._zones if zone
        )
        self.were_needed |= is_covered
        return is_covered


def _moved(run, estate):
    """The addresses that instances lost as they stopped, or as an Elastic IP came or went. No move waits."""
    moved, previous = set(), run.moments[0].world.targets
    for moment in run.writes(estate):
        now = moment.world.targets
        if moment.write.startswith(_MOVES) or "aws_ec2_instance_state" in moment.write:
            moved |= {old for id, old in previous.items() if now.get(id, old) != old}
        previous = now
    return moved
