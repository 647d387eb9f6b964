"""Applies one configuration to one state with both tools, and tells how the two runs differ.

Each run is one process. The plan and the order of work are read from what it prints, and the order that
Terraform demands from the graph in its log.
"""

import json
import re
import shutil
from functools import cache
from typing import NamedTuple
from zlib import crc32

from tests.differential.engine.known import is_excused, level, may_delete_more

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_DEPOSED = re.compile(r" \((?:deposed object|destroy deposed) (\w+)\)")
_PROGRESS = re.compile(r"^(\S+)(?: \(deposed object \w+\))?: (\w+)(\.\.\.| complete)(?:.*\[id=(.*)\])?", re.M)
_WORK = ("Creating", "Creation", "Modifying", "Modifications", "Reading", "Read")


class Run:
    def __init__(self, tool, files, state, flags, env=None):
        shutil.rmtree(tool.dir)
        for name, text in files.items():
            tool.write(name, text)
        if state:
            tool.write("terraform.tfstate", json.dumps(state))
            tool.write("before.tfstate", json.dumps(state))
        self.result = tool.run("apply", "-auto-approve", "-input=false", "-no-color", *flags, env=env)
        text = (
            (tool.dir / "terraform.tfstate").read_text() if (tool.dir / "terraform.tfstate").exists() else ""
        )
        self._names = _names(json.loads(text or "{}"), crc32(json.dumps([state, files, flags]).encode()))
        self.state = json.loads(self._renamed(text)) if text else state
        self.flags, self.before = flags, _contents(state or {})

    def _renamed(self, text):
        return _UUID.sub(lambda found: self._names.get(found[0], "lost"), text)

    @property
    def did_work(self):
        return self.result.code == 0 and bool(self.plan())

    @property
    def deleted(self):
        """The objects whose delete was begun, by their names before the run."""
        ids = {id for _, verb, _, id in _PROGRESS.findall(self.result.stdout) if verb == "Destroying"}
        return {
            name
            for name, stored in self.before["objects"].items()
            if stored["attributes"].get("id", 0) in ids
        }

    def plan(self):
        """Each change: its address, its action, its reason and the values that it shows."""
        text = self.result.stdout
        found = re.findall(
            r"^ +# (\S+.*)\n((?: +# .*\n)*)(.*) (?:resource|data) \".*\n((?: .*\n)*)", text, re.M
        )
        changes = {}
        for title, notes, symbol, body in found:
            address, action = re.fullmatch(r"(\S+(?: \(deposed.*?\))?) (.*)", title).groups()
            values = re.findall(r"^      [-+~] (\w+) += (.*?)(?: # forces replacement)?$", body, re.M)
            action = action.replace("will be removed from Terraform state", "will no longer be managed")
            action = f"{symbol.strip()} {action.replace(' by Terraform', '')}"
            changes[address] = {
                "action": action,
                "moved": re.findall("moved from ([^)]+)", notes),
                **dict(values),
            }
        return changes

    def summary(self):
        text = self.result.stdout
        outputs = text.partition("Changes to Outputs:\n")[2].partition("\n\n")[0]
        return {
            "exit": self.result.code,
            "plan": self.plan(),
            "planned outputs": dict(re.findall(r"^  [-+~] (\w+) += (.*)", outputs, re.M)),
            "provisioners": sorted(
                re.findall(r"^(\S+).* \(local-exec\): (?!Exec)(.*)", self._renamed(text), re.M)
            ),
            **_contents(self.state or {}),
        }

    def events(self):
        """The position in the output at which each piece of work starts, and at which it ends."""
        starts, ends = {}, {}
        text = self.result.stdout
        applying = max(text.find("\nPlan: "), 0)
        for found in _PROGRESS.finditer(text, applying):
            address, verb, stage, _ = found.groups()
            if verb in (*_WORK, "Destroying", "Destruction"):
                work = (address, "write" if verb in _WORK else "delete", "(deposed" in found[0])
                (starts if stage == "..." else ends).setdefault(work, []).append(found.start())
        return starts, ends


def objects_of(state):
    for resource in state.get("resources", []):
        parts = [resource.get("module"), resource["mode"] == "data" and "data", resource["type"]]
        for instance in resource["instances"]:
            key = f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""
            deposed = f" deposed {instance['attributes']['id']}" if "deposed" in instance else ""
            yield ".".join([*filter(None, parts), resource["name"]]) + key + deposed, resource, instance


def _contents(state):
    objects = {
        name: {**instance, "deposed": "deposed" in instance, "provider": resource["provider"]}
        for name, resource, instance in objects_of(state)
    }
    return {"objects": objects, "outputs": state.get("outputs", {})}


def _names(state, salt):
    """A new object's random id becomes one that follows from its address, alike in both states."""
    ids = {name: instance["attributes"].get("id") for name, _, instance in objects_of(state)}
    return {id: f"{crc32(name.encode(), salt):08x}" for name, id in ids.items()}


def _graph(log):
    """What each node of Terraform's apply graph waits for."""
    _, _, log = log.partition("Building and walking apply graph")
    log = log.partition("Starting graph walk")[0].rpartition("Completed graph transform:\n")[2]
    waits, current = {}, []
    for indent, name in re.findall(r"^( *)(.*) - \*?terraform\.\w+$", log, re.M):
        if indent:
            current.append(name)
        else:
            current = waits.setdefault(name, [])
    return waits


def _work(node):
    address, _, rest = node.partition(" ")
    kinds = {"": ("write", False), "(destroy)": ("delete", False)}
    return (address, *kinds.get(rest, ("delete", True) if _DEPOSED.search(node) else (rest, False)))


def disorder(run, log):
    """The pairs of work that Terraform keeps in order, and this run did not."""
    waits, (starts, ends) = _graph(log), run.events()
    assert waits or not run.did_work, "Terraform's log has no apply graph"

    @cache
    def behind(node):
        return frozenset(other for direct in waits[node] for other in (direct, *behind(direct)))

    return sorted(
        f"{node} did not wait for {other}"
        for node in waits
        for other in behind(node)
        if _work(node) != _work(other) and _work(node) in starts and _work(other) in ends
        if max(starts[_work(node)]) < min(ends[_work(other)])
    )


class Step(NamedTuple):
    theirs: Run
    did_work: bool  # It was compared, succeeded, and changed an object.
    differences: list


def compare(project, terraform, files, state, flags):
    log = terraform.dir / "theirs" / "log"
    theirs = Run(terraform.at("theirs"), files, state, flags, {"TF_LOG_CORE": "trace", "TF_LOG_PATH": log})
    ours = Run(project.at("ours"), files, state, flags)
    for run, name in ((theirs, "theirs"), (ours, "ours")):
        project.write(f"{name}/output", f"{flags}\n{run.result.output}")
    theirs.log = log.read_text()
    if is_excused(theirs, ours):
        more = () if may_delete_more(theirs) else ours.deleted - theirs.deleted
        return Step(theirs, False, [f"only trueup deletes {name}" for name in more])
    wanted, got = theirs.summary(), ours.summary()
    level(wanted, got, theirs)
    lines = list(_differences(wanted, got))
    if theirs.result.code != ours.result.code:
        errors = [re.findall("^Error: (.*)", run.result.stderr, re.M) for run in (theirs, ours)]
        lines.insert(0, f"errors: Terraform has {errors[0]}, trueup {errors[1]}")
    return Step(theirs, theirs.did_work, lines or disorder(ours, theirs.log))


def _differences(theirs, ours, path=""):
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in {**theirs, **ours}:
            yield from _differences(theirs.get(key), ours.get(key), f"{path} {key}")
    elif theirs != ours:
        yield f"{path.strip()}: Terraform has {_brief(theirs)}, trueup {_brief(ours)}"


def _brief(value):
    return value.get("action", "one") if isinstance(value, dict) else json.dumps(value)
