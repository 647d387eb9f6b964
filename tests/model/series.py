"""Applies one configuration after another, and judges each apply by the model."""

import os
import signal
from collections import Counter
from queue import SimpleQueue
from random import Random

from tests.model import edits, model, writing
from tests.model.model import VALUES, ZONES

APPLY = "apply", "-auto-approve", "-input=false"
BATCH = "ChangeResourceRecordSets"
# A whole apply is the most common. The last two leave part of the work to the next configuration.
WAYS = ["whole", "whole", "whole", "saved plan", "replace", "target", "kill"]


class Series:
    def __init__(self, project, aws):
        self.project, self.aws = project, aws
        self.resources, self.foreign = [], set()
        self.history, self.seen = [], Counter()
        self._is_settled = False
        self.meddles = True
        self._shared = set()  # the keys that two resources have had at once

    def live(self):
        with self.aws._lock:
            zones = [(zone.name[:-1], zone) for zone in self.aws.account.zones.values()]
            return {model.from_sandbox(name, found) for name, zone in zones for found in zone.records()}

    def step(self, way, seed, changes):
        random, resources = Random(seed), list(self.resources)
        if self._is_settled and self.meddles:
            self._meddle(random)
        for name, number in changes:
            (edits.EDITS[name] if resources else edits.add)(Random(number), resources)
            if name != "blunder":
                resources = self._without_dangling_aliases(resources)
        self.apply(resources, way, random)

    def _meddle(self, random):
        """Someone adds a record of their own, or edits or deletes one of ours."""
        live, found = self.live(), edits.any_set(random)
        if (
            random.random() < 0.4
            and found.values
            and not found.policy
            and not any(model.clash(found, s) for s in live)
        ):
            self.foreign.add(found)
            self.put(found)
        ours = [r.set for r in self.resources if r.set.values and not (r.set.policy or r.set.is_fixture)]
        if ours and random.random() < 0.2:
            found = random.choice(ours)
            self._is_settled = False
            if random.random() < 0.5:
                self.put(found._replace(ttl=77, values=frozenset([random.choice(VALUES[found.type])[0]])))
            else:
                self.history.append(f"By hand: delete {found}")
                self.aws.delete(found.zone, model.full(found.name, found.zone), found.type)

    def put(self, found):
        self.history.append(f"By hand: put {found}")
        is_text = found.type in ("TXT", "SPF")
        values = [
            " ".join(f'"{v[n : n + 200]}"' for n in range(0, len(v), 200)) if is_text else v
            for v in found.values
        ]
        self.aws.put(found.zone, model.full(found.name, found.zone), found.type, *values, ttl=found.ttl)

    def _without_dangling_aliases(self, resources):
        while True:
            grounded = model.grounded({r.set for r in resources} | self._staying(resources))
            kept = [r for r in resources if not r.set.pointer or r.set.pointer in grounded]
            if kept == resources:
                return kept
            resources = kept

    def _staying(self, resources):
        taken = {r.set.key for r in resources if r.overwrites}
        return {found for found in self.foreign if found.key not in taken}

    def _verdict(self, resources):
        """None where it turns on which of two resources had the record first, or on both having had it."""
        for key in self._shared & _repeated_keys(resources):
            sharers = [resource for resource in resources if resource.set.key == key]
            if not all(other.overwrites and other.set == sharers[0].set for other in sharers):
                return None
        sharers = [[r.overwrites for r in resources if r.set == one.set] for one in resources]
        if any(len(set(flags)) > 1 for flags in sharers):
            return None
        if any(len(flags) > 1 and not flags[0] for flags in sharers):
            return False
        return model.is_valid([*{r.set for r in resources}, *self._staying(resources)])

    def apply(self, resources, way="whole", random=None):
        is_valid = self._verdict(resources)
        if is_valid is None:
            return
        if not is_valid:  # With nothing unknown, it is for the plan to refuse it.
            way, resources = "invalid", [r._replace(late="") for r in resources]
        elif not resources or (way in ("target", "kill") and self._staying(resources) != self.foreign):
            way = "whole"
        named = dict(zip(writing.addresses(resources), resources, strict=True))
        chosen = random.sample(sorted(named), min(2, len(named))) if way in ("replace", "target") else []
        flags = [f"-{way}={address}" for address in chosen]
        self.history.append("\n  ".join([f"Apply, {way} {flags}", *(f"{a} {r}" for a, r in named.items())]))
        self.project.write("main.tf", writing.to_text(resources, len(self.history)))

        before, wanted = self.live(), {r.set for r in resources} | self._staying(resources)
        result, moments = self._run(way, flags, random)
        after = self.live()
        self.seen[way] += 1
        assert "bug in trueup" not in result.text and "Traceback" not in result.output, result.output
        assert not self.aws.log.refused, result.output
        if way == "invalid" or (way == "target" and result.code == 1):
            # Some resources may clash with what others have yet to give up.
            assert result.code == 1, result.output
            is_late = any(resource.late for resource in resources)
            assert is_late or not self.aws.log.writes, result.output
            if way == "invalid":
                return
        else:
            assert result.code == 0 or result.code == -signal.SIGKILL, result.output

        self.resources, self.foreign = resources, self._staying(resources)
        self._shared |= _repeated_keys(resources)
        self._is_settled = way != "target" and result.code == 0
        for moment in moments:
            self._check_moment(before, moment, wanted, result)
        if self._is_settled:
            self._check_end(before, after, wanted, result)
        elif result.code == 0:
            assert {named[address].set for address in chosen} <= after, result.output
        if result.code == 0:
            plan = self.project.plan(*(flags if way == "target" else ()))
            assert plan.is_empty, result.output + plan.output

    def _run(self, way, flags, random):
        aws, project, moments, started = self.aws, self.project, [], SimpleQueue()
        aws.log.clear()
        aws.fault(BATCH, lambda _: moments.append(self.live()), after=True, times=None)
        if way == "kill":
            aws.fault(
                BATCH, lambda _: os.kill(started.get(), signal.SIGKILL), after=True, skip=random.randrange(2)
            )
        if way == "saved plan":
            assert (result := project.run("plan", "-out=saved")).code == 0, result.output
            flags = ["saved"]
        with aws.draining():
            running = project.start(*APPLY, *flags, stdin="")
            started.put(running.pid)
            result = running.wait()
            running.close()
        aws.clear_faults()
        return result, moments

    def _check_moment(self, before, now, wanted, result):
        assert self.foreign <= now, result.output
        assert {s for s in now if not s.is_fixture} <= before | wanted, result.output
        assert before & wanted <= now, result.output
        was, will = model.lit(before), model.lit(wanted)
        swapped = {a[:2] for a in was for b in will if a[:2] == b[:2] and "CNAME" in (a[2], b[2])}
        assert was & will <= model.lit(now), result.output
        assert swapped <= {found[:2] for found in now}, result.output

    def _check_end(self, before, after, wanted, result):
        managed = {found.key for found in wanted}
        fixtures = {found for found in after if found.is_fixture and found.key not in managed}
        assert after - fixtures == wanted, result.output
        assert self.aws.zones() == sorted(ZONES)
        for found in fixtures:  # An NS record that is given up goes back to AWS's servers, and an SOA stays.
            if found.type == "NS":
                assert sorted(found.values) == [f"{server}." for server in self.aws.name_servers(found.zone)]
            else:
                assert found in before or not any(other.key == found.key for other in before)
        assert after != before or not self.aws.log.batches, result.output
        assert len(stored(self.project)) == len(self.resources)


def _repeated_keys(resources):
    return {key for key, count in Counter(resource.set.key for resource in resources).items() if count > 1}


def stored(project):
    records = (found for found in project.state()["resources"] if found["type"] == "aws_route53_record")
    return [instance for found in records for instance in found["instances"]]
