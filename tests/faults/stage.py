"""Runs an apply with a fault in it, and compares what comes of that with an undisturbed run."""

import copy
import json
import os
import re
import shutil
import signal
from collections import Counter
from queue import SimpleQueue
from typing import NamedTuple

from tests.unit.state.samples import Remote

STATE, JOURNAL = "terraform.tfstate", "terraform.tfstate.journal"
BACKEND = """
terraform {
  backend "s3" {
    bucket         = "states"
    key            = "dns.tfstate"
    use_lockfile   = true
    dynamodb_table = "locks"
  }
}
"""


class Call(NamedTuple):
    """A request. Threads send them in any order, so a batch is known by its first change."""

    operation: str
    subject: str = ""
    number: int = 0

    def matches(self, request):
        return request.operation == self.operation and self.subject in _subjects(request)


def _subjects(request):
    if request.operation == "ChangeResourceRecordSets":
        changes = re.findall(r"<Action>(\w+)<.*?<Name>(.*?)<.*?<Type>(\w+)<", request.body.decode())
        return [" ".join(change) for change in changes]
    return [re.sub(r"(journal|history)/.*", r"\1", request.path) if request.service == "s3" else ""]


class Fault(NamedTuple):
    """At a `Call`, `what` is an error code, "drop", a signal or a function. For disks see `rigged_server`."""

    point: Call | str
    what: object
    after: bool = False
    times: int | None = 1  # None lasts to the end of the run.
    outage: bool = False  # From then on it strikes every request.


class Stage:
    def __init__(self, project, aws, s3=False):
        self.project, self.aws, self.remote = project, aws, Remote(aws) if s3 else None
        self.moments = []  # All the zones' records, after each write.
        self.calls, self.writes, self.disk = [], [], []  # The points that the last run passed.
        self.struck = 0
        self._aliases, self._machines = {}, 0

    def configure(self, text):
        self.project.write("main.tf", text + (BACKEND if self.remote else "\n"))

    def run(self, command="apply", *flags, fault=None):
        aws, trace, started = self.aws, self.project.dir.parent / "trace", SimpleQueue()
        trace.write_text("")
        aws.log.clear()
        aws.fault(
            "*", self._look, after=True, times=None, match=lambda r: r.is_write and r.service == "route53"
        )
        env, armed = {"DISK_TRACE": trace}, None
        if fault and isinstance(fault.point, Call):
            armed = self._arm(fault, started)
        elif fault:
            env["DISK_FAULT"] = f"{fault.point}:{fault.what}"
        with aws.draining():
            running = self.project.start(command, "-auto-approve", "-input=false", *flags, env=env, stdin="")
            started.put(running.pid)
            result = running.wait()
            running.close()
        aws.clear_faults()
        self.disk = trace.read_text().splitlines()
        self.calls, self.writes = _calls(aws.log.requests), _calls(aws.log.writes)
        assert not fault or (armed.fired if armed else env["DISK_FAULT"] in self.disk), "It never struck"
        self.struck += bool(fault)
        assert "Traceback" not in result.output and "bug in trueup" not in result.text, result.output
        return result

    def _arm(self, fault, started):
        def strike(request):
            if fault.outage:
                self.aws.fault("*", fault.what, times=None)
            if not isinstance(fault.what, signal.Signals):
                return fault.what(request) if callable(fault.what) else fault.what
            os.kill(started.get(), fault.what)
            return "drop" if fault.what == signal.SIGKILL else None

        call = fault.point
        return self.aws.fault(
            "*", strike, after=fault.after, skip=call.number, times=fault.times, match=call.matches
        )

    def unaware(self, *arguments):
        """Runs a command as Terraform would, without seeing the journal. The real provider is costly."""
        journal, hidden = self.project.dir / JOURNAL, self.project.dir.parent / "hidden"
        journal.rename(hidden)
        result = self.project.run(*arguments)
        assert result.code == 0, result.output
        hidden.rename(journal)

    def move(self):
        """To a new machine, with nothing but the configuration. A dead run's lock is forced open."""
        text = (self.project.dir / "main.tf").read_text()
        self._machines += 1
        self.project = self.project.at(f"../machine-{self._machines}")
        self.project.write("main.tf", text)
        if locks := self.remote.locks():
            info = (
                self.remote.get(locks[0]) if locks[0].endswith(".tflock") else self.remote.items()[locks[0]]
            )
            result = self.project.run("force-unlock", "-force", json.loads(info)["ID"])
            assert result.code == 0, result.output

    def save(self):
        remote, files = (
            self.remote,
            {p.name: p.read_bytes() for p in self.project.dir.iterdir() if p.is_file()},
        )
        stored = remote and ({k: remote.get(k) for k in remote.keys()}, remote.db.scan(TableName="locks"))  # noqa: SIM118
        return copy.deepcopy(self.aws.account), files, stored, list(self.moments), dict(self._aliases)

    def restore(self, saved):
        account, files, stored, moments, aliases = saved
        self.aws.account, self.moments, self._aliases = copy.deepcopy(account), list(moments), dict(aliases)
        for path in self.project.dir.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name, data in files.items():
            (self.project.dir / name).write_bytes(data)
        if remote := self.remote:
            for key in remote.keys():  # noqa: SIM118
                remote.s3.delete_object(Bucket="states", Key=key)
            for key in remote.items():
                remote.db.delete_item(TableName="locks", Key={"LockID": {"S": key}})
            for key, data in stored[0].items():
                remote.put(data, key)
            for item in stored[1]["Items"]:
                remote.db.put_item(TableName="locks", Item=item)

    def begin(self):
        """What exists now keeps its id in comparisons. What is made later goes by its name."""
        self._look()
        self._aliases = {id: id for id in self._aliases}
        self.moments = self.moments[-1:]

    def state(self):
        """It must be whole at any time."""
        if self.remote:
            return self.remote.state() if "dns.tfstate" in self.remote.keys() else {}  # noqa: SIM118
        path = self.project.dir / STATE
        return json.loads((path.exists() and path.read_text()) or "{}")

    def leftovers(self):
        """The journal, locks and scratch files."""
        if self.remote:
            return [key for key in self.remote.keys() if key != "dns.tfstate"] + self.remote.locks()  # noqa: SIM118
        return [
            path.name for path in self.project.dir.iterdir() if path.name == JOURNAL or path.name[0] == "."
        ]

    def outcome(self):
        """All that Route 53 and the state hold."""
        account, state = self.aws.account, self.state()
        zones = [
            [
                zone.name,
                zone.id,
                zone.comment,
                str(sorted(map(str, zone.vpcs))),
                account.tags.get(zone.id) or {},
            ]
            for zone in account.zones.values()
        ]
        found = {
            "zones": sorted(self._plain(zones), key=str),
            "delegation sets": sorted(self._plain(list(account.delegation_sets))),
            "records": sorted(self.records(self._records())),
            "leftovers": self.leftovers(),
        }
        varying = dict.fromkeys(("serial", "lineage", "trueup_caches"))  # the last holds times
        return dict(_leaves(found | self._plain(state | varying)))

    def records(self, moment):
        return {json.dumps(self._plain([zone, *found])) for zone, found in moment}

    def _records(self):
        with self.aws._lock:
            return [(zone.id, found) for zone in self.aws.account.zones.values() for found in zone.records()]

    def _look(self, _request=None):
        account = self.aws.account
        with self.aws._lock:
            self.moments.append(self._records())
            for found in account.delegation_sets.values():
                name = found.caller_reference.partition("-")[0]
                self._name(
                    {found.id: f"<{name}>", found.caller_reference: f"<{name} reference>"}, found, name
                )
            for zone in account.zones.values():
                self._name({zone.id: f"<{zone.name}>"}, zone.delegation_set, zone.name)

    def _name(self, ids, delegation_set, name):
        servers = delegation_set.name_servers if delegation_set else ()
        self._aliases = ids | {s: f"<{name} server {n}>" for n, s in enumerate(servers)} | self._aliases

    def _plain(self, document):
        text = json.dumps(document)
        for id, name in self._aliases.items():
            text = text.replace(id, name)
        return _sorted_lists(json.loads(text))


def _sorted_lists(document):
    """Lists of servers were sorted by names that differ from run to run."""
    if isinstance(document, dict):
        return {key: _sorted_lists(item) for key, item in document.items()}
    if not isinstance(document, list):
        return document
    is_servers = all(isinstance(item, str) and " server " in item for item in document)
    return sorted(document) if is_servers else [_sorted_lists(item) for item in document]


def _leaves(document, path=""):
    if not document or not isinstance(document, dict | list):
        yield path, document
        return
    for key, item in document.items() if isinstance(document, dict) else enumerate(document):
        yield from _leaves(item, f"{path}/{key}")


def _calls(requests):
    counts, calls = Counter(), []
    for request in requests:
        kind = request.operation, _subjects(request)[0]
        calls.append(Call(*kind, counts[kind]))
        counts[kind] += 1
    return sorted(calls)


def lit(moment):
    """The names that answer. An alias does so only while its target does."""
    names = set()
    while True:
        more = {
            (found.name, found.type)
            for zone, found in moment
            if not found.alias or found.alias.zone_id != zone or (found.alias.name, found.type) in names
        }
        if more == names:
            return names
        names = more


class Rehearsal:
    """A story's undisturbed run, and the way back to its start."""

    def __init__(self, stage, story):
        self.story = story
        if story.before:
            stage.configure(story.before)
            assert (result := stage.run()).code == 0, result.output
        stage.configure(story.after)
        stage.begin()
        self.start = stage.save()
        result = stage.run(story.command, *story.flags)
        assert result.code == 0, result.output
        self.calls, self.writes, self.disk = stage.calls, stage.writes, stage.disk
        self.batches, self.outcome = stage.aws.log.batches, stage.outcome()
        assert stage.project.plan(*["-destroy"] * (story.command == "destroy")).is_empty
        assert not stage.leftovers()
        self._first, self._last = stage.moments[0], stage.moments[-1]
        self._allowed = stage.records(self._first) | stage.records(self._last)
        self.check_moments(stage)

    def disturb(self, stage, fault):
        stage.restore(self.start)
        result = stage.run(self.story.command, *self.story.flags, fault=fault)
        stage.state()
        return result

    def recover(self, stage):
        """The undisturbed run left an empty plan, so the same records and state leave one too."""
        if stage.remote:
            stage.move()
        result = stage.run(self.story.command)
        assert result.code == 0, result.output
        assert "left behind" not in result.text
        assert stage.outcome() == self.outcome, result.output
        return result

    def check_moments(self, stage):
        """No name went dark, and no record held anything but its old value or its new one."""
        first, last = lit(self._first), lit(self._last)
        last_names = {name for name, _ in last}
        for moment in stage.moments:
            now = lit(moment)
            for name, type in first:
                is_rebuilt = self.story.rebuilt and name.endswith(f"{self.story.rebuilt}.")
                if (name, type) in last and not is_rebuilt:
                    assert (name, type) in now
                elif name in last_names and not is_rebuilt:
                    assert name in dict(now)
            # A new zone has the servers that AWS gave it until its own are written.
            edited = [(zone, found) for zone, found in moment if (found.type, found.ttl) != ("NS", 172800)]
            assert stage.records(edited) <= self._allowed
