"""One run of the command: what it said, what it did, and which of its harms it owned up to."""

import json
import re
from typing import NamedTuple

from tests.model.estates import judge
from tests.model.estates.world import is_within

# With these the plan says that no order keeps a name from harm.
_OUTAGES = {
    "name-outage": ("dark",),
    "record-withdrawn": ("dark",),
    "target-outage": ("dangling", "dark"),  # the record is withdrawn if the successor fails
    "zone-outage": ("dangling", "dark"),
}
# Up to the next one, or to a zone of the DNS view.
_TEXT_DIAGNOSTIC = re.compile(
    r"^(Warning|Error): (.*?)\n(.*?)(?=^Warning: |^Error: |^ *\S+ \(Z|\Z)", re.M | re.S
)
_MOVES = re.compile("stop aws_instance|[a-z]+ aws_eip|[a-z]+ aws_ec2_instance_state")


class Run(NamedTuple):
    command: str
    code: int
    output: str
    planned: list[dict]  # the diagnostics that came before the first write
    later: list[dict]
    shown: set[str]  # the names of the resources that the plan changes
    moments: list

    @property
    def diagnostics(self):
        return self.planned + self.later

    @property
    def world(self):
        return self.moments[-1].world

    @property
    def denials(self):
        return sum(moment.write.startswith("DENIED") for moment in self.moments)

    @property
    def is_put_off(self):
        """What waits for a deferred block may need another apply. So does a saved plan's further round."""
        may_wait = self.command == "apply saved" or " is deferred: " in self.output
        is_said = any(each["summary"] == "Work is left over" for each in self.later)
        return self.code == 2 and may_wait and is_said

    @property
    def is_refused(self):
        return any(each["severity"] == "error" for each in self.planned)

    def blames(self, estate):
        return any(each["severity"] == "error" and is_about(each, estate) for each in self.planned)

    def writes(self, estate):
        return [moment for moment in self.moments[1:] if moment.estate == estate.number]

    def worlds(self, estate):
        return [moment.world.within(estate.domain) for moment in (self.moments[0], *self.writes(estate))]

    def foretold(self, harm, change):
        """Whether the plan warned of this kind of harm, at the name or at one that its answer rests on."""
        if any(_announces(diagnostic, harm) for diagnostic in self.planned):
            return True
        if harm.kind == "dangling" and self._could_not_withdraw(harm.name):
            return self.confessed(harm.name, change)
        moved = self._moved(change.after)
        is_moved = harm.values <= moved if harm.kind == "dangling" else moved and self.denials
        return bool(
            is_moved
            and (harm.path & self._followers(change) or self._stays_with_its_instance(harm, change.after))
        )

    def _stays_with_its_instance(self, harm, estate):
        """A targeted run may have put the record there, which the estate before does not show."""

        def holders(world):
            values = {
                value for _, rrset in world.sets() if rrset.name == harm.name for value in rrset.named()
            }
            return {id for id, value in world.targets.items() if value in values}

        if self.shown.isdisjoint(f"e{estate.number}_{label}" for label in estate.labels_at(harm.name)):
            return False
        first = self.moments[0].world
        return any(first.targets[id] in harm.values for id in holders(first) & holders(self.world))

    def _could_not_withdraw(self, name):
        """The instance is then stopped all the same, as Terraform would stop it."""
        denied = (moment.write for moment in self.moments if moment.write.startswith("DENIED"))
        is_denied = any(f"delete {name}. " in write.lower().replace("\\052", "*") for write in denied)
        return is_denied and any(each.get("rule") == "record-withdrawn" for each in self.planned)

    def holds(self, estate):
        return any(each.get("rule") == "record-held" and is_about(each, estate) for each in self.diagnostics)

    def _moved(self, estate):
        """The addresses that instances had before they were restarted, or an Elastic IP came or went."""
        moved, previous = set(), self.moments[0].world.targets
        for moment in self.writes(estate):
            now = moment.world.targets
            if _MOVES.match(moment.write):
                moved |= {old for id, old in previous.items() if now.get(id, old) != old}
            previous = now
        return moved

    def _followers(self, change):
        """The names that the plan shows to stay with an instance. Its next address cannot exist sooner."""
        before, after = change.before, change.after
        names = set()
        for label, old in before.records.items():
            machine = {old.to, *change.attachments(old.to)}
            is_instance = old.to in before.targets and before.targets[old.to].kind == "instance"
            is_instance &= not after.is_stopped(old)
            if is_instance and f"e{after.number}_{label}" in self.shown and machine & after.ends_of(old.name):
                names.add(after.full_name(old.name))
        return names

    def confessed(self, name, change):
        """Whether the run ends by naming a record that it leaves wrong."""
        number = change.after.number
        addresses = {
            f"aws_route53_record.e{number}_{label}"
            for estate in (change.before, change.after)
            for label in estate.labels_at(name)
        }
        said = self.planned if self.command.startswith("undo") else self.later
        text = " ".join(f"{each.get('address', '')} {each['detail']}" for each in said)
        names = judge.names_in(text.replace(f"module.e{number}.", ""))
        return self.code != 0 and bool(names & {name, *addresses})


def _announces(diagnostic, harm):
    rule = diagnostic.get("rule")
    if harm.kind not in _OUTAGES.get(rule, ()):
        return False
    named = judge.names_in(diagnostic["detail"])
    if rule == "zone-outage":
        return any(is_within(name, zone) for name in harm.path for zone in named)
    if " in a VPC" in diagnostic["detail"] and not harm.vpc:
        return False
    return bool(named & harm.path)


def run(project, recorder, command, *arguments, failures=None):
    flags = [] if command == "undo" else ["-json"]
    with recorder.recording(failures) as moments:
        result = project.run(command, *flags, *arguments)
    planned, later, shown = [], [], set()
    if command == "undo":
        planned = [_from_text(*parts) for parts in _TEXT_DIAGNOSTIC.findall(result.output)]
    said = planned
    for message in map(json.loads, result.stdout.splitlines() if flags else ()):
        if message["type"] == "apply_start":
            said = later
        elif message["type"] == "diagnostic":
            said.append(message["diagnostic"])
        elif message["type"] == "planned_change" and said is planned:
            shown.add(message["change"]["resource"]["resource_name"])
    return Run(" ".join((command, *arguments)), result.code, result.output, planned, later, shown, moments)


def _from_text(severity, summary, detail):
    rule = re.search(r"Rule: ([a-z-]+)", detail)
    return {"severity": severity.lower(), "rule": rule and rule[1], "summary": summary, "detail": detail}


def is_about(diagnostic, estate):
    text = f"{diagnostic.get('address', '')} {diagnostic['detail']}"
    return estate.domain in text or f".e{estate.number}_" in text
