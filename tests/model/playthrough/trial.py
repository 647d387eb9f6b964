"""The real Terraform plans edits to many estates, `check` reads the plan, and Terraform applies it."""

import json
import re
from collections import defaultdict

from tests.model.estates import files
from tests.model.estates.change import Change
from tests.model.estates.edits import FEATURES, Editor
from tests.model.estates.judge import Harm
from tests.model.playthrough.replay import Replay, Step, account_of, node, waits
from tests.model.playthrough.verdicts import Outcome, Tally
from tests.support.project import ok

_ESTATE = re.compile(r"\be(\d+)[._]")


class Trial:
    def __init__(self, project, terraform, aws, recorder, provider, random, size):
        self._project, self._terraform, self._aws = project, terraform, aws
        self._recorder, self._provider, self._random = recorder, provider, random
        # Terraform refuses a deferred block. It can fail at an address that is empty, or moves unforeseen.
        self._editor = Editor(random, FEATURES - {"deferring", "power", "attaching"})
        self.tally = Tally()
        self._estates = [self._editor.new_estate(number) for number in range(size)]
        files.write(project, self._estates)
        terraform.env["TF_DISABLE_PLUGIN_TLS"] = "1"  # the stand-in has no certificate
        terraform.init(plugins=provider.plugins)
        ok(terraform, "apply", "-auto-approve")
        self._read_state()

    def edit(self):
        before, accounts, targets = self._objects, self._accounts, self._recorder.world().targets
        changes = self._plan(targets)
        plan = json.loads(self._project.write("plan.json", self._run("show", "-json", "saved")).read_text())
        behind, findings = waits(self._run("graph", "-plan=saved")), self._check()
        order = _order(self._run("apply", "-json", "saved"))
        self._read_state()
        self._estates = [change.after for change in changes]
        steps, names = (
            self._steps(plan),
            {address: value.get("name") for address, (_, value) in before.items()},
        )
        names |= {(address, "new"): value.get("name") for address, (_, value) in self._objects.items()}
        for change in filter(lambda change: change.edits, changes):
            number = change.after.number
            ids = {value["id"] for address, (_, value) in before.items() if _number(address) == number}
            own = {id: value for id, value in targets.items() if id in ids}
            replay = Replay(steps[number], behind, accounts[number], own)
            self.tally.add(self._outcome(change, replay, order[number], names), findings[number])

    def _run(self, *arguments):
        return ok(self._terraform, *arguments)

    def _draw(self, estate):
        """A name that passes from one load balancer or bucket to another is no matter of Route 53's."""
        while True:
            change = self._editor.change(estate)
            holders = {t.claim: label for label, t in estate.targets.items() if t.claim}
            if all(holders.get(t.claim, label) == label for label, t in change.after.targets.items()):
                return change

    def _plan(self, targets):
        """An edit that Terraform cannot plan, as it has a cycle, is left out."""
        changes = list(map(self._draw, self._estates))
        is_careless = [self._random.random() < 0.15 for _ in changes]

        def typed(estate, label):
            if label in self._estates[estate.number].targets and (
                is_careless[estate.number] or changes[estate.number].keeps(label)
            ):
                address = files.address(self._estates[estate.number], label)
                return targets[self._objects[address][1]["id"]]
            return None

        while True:
            files.write(self._project, [change.after for change in changes], typed)
            flags = [f"-replace={change.address(change.replaced)}" for change in changes if change.replaced]
            result = self._terraform.run("plan", "-out=saved", *flags)
            if result.code == 0:
                return changes
            cyclic = {int(number) for number in _ESTATE.findall(result.stderr)}
            assert "Cycle" in result.stderr and any(changes[n].edits for n in cyclic), result.stderr
            self.tally.counts["cycles"] += len(cyclic)
            for number in cyclic:
                changes[number] = Change(self._estates[number], self._estates[number])

    def _check(self):
        live = self._aws.account
        for account in self._accounts.values():
            live.zones |= account.zones
            live.delegation_sets |= account.delegation_sets
        findings = findings_by_estate(self._project)
        live.zones.clear()
        return findings

    def _read_state(self):
        self._objects, by_estate = {}, defaultdict(list)
        for resource in self._project.state()["resources"]:
            address = ".".join(filter(None, (resource.get("module"), resource["type"], resource["name"])))
            for instance in resource["instances"]:
                # In the state, a zone also lists the VPCs of associations that may be gone by now.
                value = instance["attributes"]
                self._objects[address] = resource["type"], self._provider.objects.get(value["id"], value)
                by_estate[_number(address)].append(self._objects[address])
        self._accounts = {number: account_of(each) for number, each in by_estate.items()}

    def _steps(self, plan):
        steps = defaultdict(dict)
        for listed in plan["resource_changes"]:
            address, old = listed["address"], listed["change"]["before"]
            for action in set(listed["change"]["actions"]) - {"no-op"}:
                new = None if action == "delete" else self._objects[address][1]
                effects = self._provider.effects.get(((new or old)["id"], not new), {})
                step = Step(listed["type"], None if action == "create" else old, new, effects)
                steps[_number(address)][node(address, not new)] = step
        return {number: dict(sorted(steps[number].items())) for number in range(len(self._estates))}

    def _outcome(self, change, replay, order, names):
        domain, after = change.after.domain, self._accounts[change.after.number]
        taken, refused = replay.in_order(order)
        moments = list(dict.fromkeys([*taken, *replay.moments(self._random)]))
        harms = [*replay.harms(moments, after, domain), *_refusals(replay.refusals)]
        met = [*replay.harms(taken, after, domain), *_refusals(dict.fromkeys(refused))]
        return Outcome(change, names, order, moments, replay.is_whole, harms, met)


def findings_by_estate(project):
    result = project.run("check", "-json", "-state=terraform.tfstate", "plan.json")
    report, findings = json.loads(result.stdout), defaultdict(list)
    assert result.code != 1 and not report["not_checked"], result.output[-3000:]
    for finding in report["diagnostics"]:
        findings[_number(f"{finding.get('address')} {finding['detail']}")].append(finding)
    return findings


def _number(text):
    return int(_ESTATE.search(text)[1])


def _order(output):
    """The steps of each estate, as Terraform finished them."""
    order = defaultdict(list)
    for message in map(json.loads, output.splitlines()):
        if message["type"] == "apply_complete":
            address = message["hook"]["resource"]["addr"]
            order[_number(address)].append(node(address, message["hook"]["action"] == "delete"))
    return order


def _refusals(reasons):
    for step, reason in reasons.items():
        yield Harm("refused", step.split()[0], f"{step}: {reason}", 0, frozenset(), frozenset())
