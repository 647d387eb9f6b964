"""Takes estates from one change to the next with the real command, and has each run judged."""

import json
from collections import Counter
from typing import NamedTuple

from tests.model.estates import files, judge, runs
from tests.model.estates.change import Change
from tests.model.estates.estate import Estate

WAYS = ("apply", "saved", "fail", "fail", "target", "undo", "forget")


class Finding(NamedTuple):
    kind: str
    way: str
    change: Change
    story: str


class Series:
    """Estates are independent, so one run makes a change to each."""

    def __init__(self, project, recorder, plugins, estates):
        self._project, self._recorder = project, recorder
        self.findings, self.counts = [], Counter()
        self.rules = set()  # those that the runs have reported
        self.is_stuck = False  # a run has failed that nothing stood in the way of, and no estate can go on
        self._ids = {}
        files.write(project, estates)
        project.init(plugins=plugins)
        self.make([Change(Estate(estate.number, zones={}), estate) for estate in estates])

    def make(self, changes, way="apply"):
        self._changes, self._way = changes, way
        self.estates = [change.after for change in changes]
        self._values = self._recorder.world().targets
        files.write(self._project, self.estates, self._lasting_value)
        flags = [f"-replace={change.address(change.replaced)}" for change in changes if change.replaced]
        getattr(self, f"_{way}")(*flags)
        if not self.is_stuck:
            self.counts.update(edits=sum(len(change.edits) for change in self._changes))

    def _value(self, estate, label):
        return self._values.get(self._ids.get(estate.number, {}).get(label))

    def _lasting_value(self, estate, label):
        """A careful user types only a value that is going to stay."""
        change = next(change for change in self._changes if change.after is estate)
        return self._value(estate, label) if change.keeps(label) else None

    def _apply(self, *flags):
        self._conclude(self._run("apply", "-auto-approve", *flags))

    def _saved(self, *flags):
        plan = self._run("plan", "-out=saved", *flags)
        run = plan if plan.code else self._run("apply", "saved")
        self._conclude(run._replace(planned=plan.planned, shown=plan.shown, output=plan.output + run.output))

    def _fail(self, *flags):
        failures = {change.after.number: change.failure for change in self._changes}
        run = self._run("apply", "-auto-approve", *flags, failures=failures)
        # A write that is denied once may get through as an UPSERT. Exit 0 is then judged as ever.
        if run.denials and run.code:
            self._finish(run)
        else:
            self._conclude(run)

    def _finish(self, run):
        """The next apply finishes the change, and shows which names were meant to stay."""
        self._apply()
        self._judge(run, None if self.is_stuck else self._recorder.world())

    def _target(self, *flags):
        # What is targeted may clash with a record that is left out. Such an estate waits for the next apply.
        run = self._run_targeted(chosen := self._changes, flags)
        if run.is_refused and (chosen := [change for change in chosen if not run.blames(change.after)]):
            run = self._run_targeted(chosen, flags)
        self._judge(run, run.world, may_confess=True)
        ids = _ids(self._project.state())
        for change in chosen if run.code != 1 else ():
            estate, labels = change.after, {change.targeted} & change.after.records.keys()
            self._expect_named(
                run, change, judge.untrue_records(estate, run.world, ids[estate.number], labels)
            )
        self._apply()

    def _run_targeted(self, changes, flags):
        targets = [f"-target={change.address(change.targeted)}" for change in changes]
        return self._run("apply", "-auto-approve", *targets, *flags)

    def _undo(self, *flags):
        applied = self._run("apply", "-auto-approve", *flags)
        self._conclude(applied)
        if applied.code or not any(m.write.startswith("ChangeResourceRecordSets") for m in applied.moments):
            return
        run = self._run("undo", "-auto-approve")
        self._judge(run, run.world)
        for change in self._changes if run.code != 1 else ():
            earlier, now = (
                world.within(change.after.domain) for world in (applied.moments[0].world, run.world)
            )
            self._expect_named(run, change, judge.not_restored(earlier, now))
        self._apply()

    def _forget(self, *flags):
        """Careless users leave each typed value as it was, until a plan tells them."""
        run = self._run_careless(self.estates, flags)
        if run.is_refused and (untold := [estate for estate in self.estates if not run.blames(estate)]):
            self._run_careless(untold, flags)
        files.write(self._project, self.estates, self._lasting_value)
        self._apply()

    def _run_careless(self, estates, flags):
        files.write(self._project, self.estates, self._lasting_value)
        files.write(self._project, estates, self._value)
        run = self._run("apply", "-auto-approve", *flags)
        self._judge(run, run.world)
        return run

    def _expect_named(self, run, change, wrong):
        if unnamed := sorted(name for name in wrong if not run.confessed(name, change)):
            self._report("wrong and not named", run, change, " ".join(unnamed))

    def _run(self, *arguments, failures=None):
        run = runs.run(self._project, self._recorder, *arguments, failures=failures)
        self.counts.update(runs=1, writes=len(run.moments) - 1, denials=run.denials)
        self.counts[f"{self._way} {arguments[0]} exit {run.code}"] += 1
        self.rules.update(filter(None, (each.get("rule") for each in run.diagnostics)))
        if "Traceback" in run.output or "bug in trueup" in run.output:
            self._report("crash", run, self._changes[0], run.output[-3000:])
        return run

    def _conclude(self, run):
        """Judges a run that nothing stood in the way of."""
        if run.is_put_off:
            self._finish(run)
            return
        if run.code:
            problems = [each for each in run.diagnostics if each["severity"] == "error"]
            problems = problems or [each for each in run.later if not each.get("rule")] or run.later
            blamed = [c for c in self._changes if any(runs.is_about(each, c.after) for each in problems)]
            for change in blamed or self._changes[:1]:
                self._report(f"exit {run.code}", run, change, "" if blamed else run.output[-1500:])
            self._judge(run, None)
            self.is_stuck = len(blamed) in (0, len(self._changes))
            if not self.is_stuck:
                self._set_aside([change.after.number for change in blamed])
                self._apply()
            return
        self._ids = _ids(self._project.state())
        for change in self._changes:
            estate = change.after
            world, ids = run.world.within(estate.domain), self._ids[estate.number]
            if faults := judge.differences(estate, world, ids, may_hold=run.holds(estate)):
                self._report("wrong at exit 0", run, change, "\n".join(faults))
        self._judge(run, run.world)

    def _set_aside(self, numbers):
        """One estate that cannot go on must not hide what the others would show."""
        self._changes = [change for change in self._changes if change.after.number not in numbers]
        self.estates = [change.after for change in self._changes]
        prefixes, state = tuple(f"e{number}_" for number in numbers), self._project.state()
        state["resources"] = [each for each in state["resources"] if not each["name"].startswith(prefixes)]
        self._project.write("terraform.tfstate", json.dumps(state))
        for number in numbers:
            self._project.write(f"e{number}.tf", "")

    def _judge(self, run, after, may_confess=False):
        """With no world `after`, it cannot be told which names were meant to stay."""
        for change in self._changes:
            estate = change.after
            worlds = run.worlds(estate)
            every = judge.harms(worlds, after.within(estate.domain)) if after else [*judge.dangling(worlds)]
            harms = [harm for harm in every if not run.foretold(harm, change)]
            self.counts.update(foretold=len(every) > len(harms))
            if may_confess:
                harms = [
                    harm for harm in harms if harm.kind == "dark" or not run.confessed(harm.name, change)
                ]
            left = judge.dangling([worlds[0], worlds[-1]])
            harms = harms or [
                h._replace(kind="left dangling") for h in left if not run.confessed(h.name, change)
            ]
            for kind in sorted({harm.kind for harm in harms}):
                lines = [f"{harm.detail}, after write {harm.moment}" for harm in harms if harm.kind == kind]
                self._report(kind, run, change, "\n".join(lines[:3]))

    def _report(self, kind, run, change, detail):
        estate = change.after
        lines = [
            f"{kind}: {estate.domain}, {self._way}: {run.command[:99]}, exit {run.code}",
            detail,
            str(change),
        ]
        lines += [f"{number}. {moment.write}" for number, moment in enumerate(run.writes(estate), 1)]
        said = [each for each in run.diagnostics if runs.is_about(each, estate) or len(self.estates) == 1]
        lines += [
            f"{each['severity']} {each.get('rule') or each['summary']}: {each['detail'][:500]}"
            for each in said
        ]
        story = "\n".join(lines).replace(f".{estate.domain}", "")
        self.findings.append(Finding(kind, self._way, change, story))


def _ids(state):
    """The ids of targets and zones, by estate and label."""
    ids, types = {}, {files.ZONE, *(type for type, _ in files.TYPES.values())}
    for resource in state["resources"]:
        if resource["type"] in types and resource["instances"]:
            estate, _, label = resource["name"].partition("_")
            ids.setdefault(int(estate[1:]), {})[label] = resource["instances"][0]["attributes"]["id"]
    return ids
