"""Every command tells the same story of a change, the zones bear it out, and none gives a secret away.

Each command's changes are compared with the difference between the sandbox's zones before and after, so
carrying them out on the one gives the other.
TRUEUP_TEST_SEED picks other changes, and TRUEUP_TEST_SCALE multiplies their number.
"""

import json
import re
from random import Random

import pytest

from tests.model.test_series import SCALE, SEED
from tests.model.zones_with_secrets import SECRET, ZONES, Record, Zones
from tests.support.project import ok

HIDDEN = "(sensitive value)"
ANY = "(any)"  # stands for what a folded line of the view leaves out
ROW = re.compile(r"^ +([-+~!]) (\d+ records|(?:\(sensitive value\)|\S)+)  +(.*)$", re.MULTILINE)
REMARK = re.compile(r" \((?!sensitive value)(?:\(sensitive value\)|[^()])*\)$")


def differences(before, after):
    keys = sorted(before.keys() | after.keys())
    return [(key, before.get(key), after.get(key)) for key in keys if before.get(key) != after.get(key)]


def as_row(key, old, new):
    """As the DNS view should have it, without its remarks."""
    name, type, set_id = key
    head = f'{name} {type} "{set_id}"' if set_id else f"{name} {type}"
    if old and new:
        value = f"{old[1]} -> {new[1]}" if old[1] != new[1] else ""
        ttl = f"TTL {old[0]} -> {new[0]}" if old[0] != new[0] else ""
        return f"~ {head} {'; '.join(filter(None, [value, ttl]))}"
    ttl, value = old or new
    return f"{'-' if old else '+'} {head} {value}; TTL {ttl}" + "; routing weighted weight=1" * bool(set_id)


def rows_in(text):
    rows = []
    for sign, name, rest in ROW.findall(text):
        rest = REMARK.sub("", " ".join(rest.split()))
        if name.endswith(" records"):
            rows += [f"~ {ANY} {re.sub(r'^[A-Z]+ (?<!TTL )', '', rest)}"] * int(name.split()[0])
        else:
            rows.append(f"{sign.replace('!', '~')} {name} {rest}")
    return rows


def as_line(key, old, new):
    return " | ".join(str(part) for part in (*key, *(old or "--"), *(new or "--")))


def lines_in(changes):
    """Of the JSON of `check` or `history`."""

    def content(side):
        return side and (side["ttl"], *side["values"])

    return [
        as_line((c["name"], c["type"], c["set_identifier"] or ""), content(c["before"]), content(c["after"]))
        for c in changes
    ]


def fits(shown, true):
    """Only what holds a secret may be hidden."""
    pattern = re.escape(shown).replace(re.escape(HIDDEN), "[^ ]+").replace(re.escape(ANY), ".+")
    return bool(re.fullmatch(pattern, true) and (HIDDEN not in shown or SECRET.search(true)))


def pair_up(shown, true):
    """Whether each shown line can stand for a true one of its own, with none left over."""
    partners = {}

    def place(index, tried):
        for line in true:
            if line not in tried and fits(shown[index], line):
                tried.add(line)
                if line not in partners or place(partners[line], tried):
                    partners[line] = index
                    return True
        return False

    return len(shown) == len(true) and all(place(index, set()) for index in range(len(shown)))


class Story:
    def __init__(self, project, aws, random):
        self.project, self.aws = project, aws
        self.zones = Zones(project, aws, random)
        self.told = []

    def run(self, *arguments, codes=(0,)):
        result = self.project.run(*arguments)
        self.told.append(f"$ trueup {' '.join(arguments)}\n{result.output}")
        assert result.code in codes, self.text
        assert not SECRET.search(result.output), self.text
        return result.stdout

    @property
    def text(self):
        return "\n".join(self.told)

    def expect(self, who, shown, true):
        listing = "\n".join([f"{who} shows:", *sorted(shown), "The zones say:", *sorted(true)])
        assert pair_up(shown, true), f"{self.text}\n{listing}"

    def step(self, edits, planner=None):
        """Terraform makes the plan that `check` reads, if it is the `planner`. Gives the zones before."""
        self.told = [self.zones.edit() for _ in range(edits)]
        self.zones.write()
        before, stored = self.zones.live(), self.zones.stored() if edits else {}
        if stored:
            self.expect_audit(before, stored)
        plan = self.run("plan", "-out=saved")
        view = self.run("show", "-format=dns", "saved")
        if planner:
            planner.plan("-out=theirs")
        document = (
            ok(planner, "show", "-json", "theirs") if planner else ok(self.project, "show", "-json", "saved")
        )
        self.project.write("plan.json", document)
        check = json.loads(self.run("check", "-json", "plan.json", codes=(0, 2)))
        self.run("apply", "saved")

        after = self.zones.live()
        changes = differences(before, after)
        self.expect("The DNS view", rows_in(view), [as_row(*change) for change in changes])
        self.expect("check", lines_in(check["changes"]), [as_line(*change) for change in changes])
        reverts = sum(key in stored and stored[key] != old and bool(new) for key, old, new in changes)
        assert view.count("(reverts an edit made outside)") == reverts, self.text
        assert sum(d.get("rule") == "edit-reverted" for d in check["diagnostics"]) == reverts, self.text
        assert ("edit-reverted" in plan) == bool(reverts), self.text
        assert self.zones.stored().items() <= after.items(), self.text
        if changes:
            self.expect_history(changes)
        return before

    def expect_history(self, changes):
        latest = json.loads(self.run("history", "-json"))["runs"][0]
        self.expect("history", lines_in(latest["changes"]), [as_line(*change) for change in changes])

    def expect_audit(self, live, stored):
        report = json.loads(self.run("audit", "-json", codes=(0, 2)))
        expected = {
            "unmanaged": live.keys() - stored.keys(),
            "drift": [key for key in stored if stored[key] != live.get(key)],
        }
        for kind, keys in expected.items():
            items = (item for item in report["information"] if item["kind"] == kind)
            shown = [f"{item['name']} {item['type']}" for item in items]
            self.expect(f"audit, as {kind},", shown, [f"{name} {type}" for name, type, _ in keys])
        assert not report["findings"], self.text

    def undo(self, earlier):
        """It puts back every record but those of a zone that is gone."""
        before = self.zones.live()
        if ZONES["spare"] not in self.aws.zones():
            earlier = {key: value for key, value in earlier.items() if not key[0].endswith(ZONES["spare"])}
        changes = differences(before, earlier)
        if not changes:
            return
        said = self.run("undo", "-auto-approve", codes=(0, 2))
        assert self.zones.live() == earlier, self.text
        self.expect("undo", rows_in(said), [as_row(*change) for change in changes])
        self.expect_history(changes)


@pytest.mark.parametrize("number", range(2 * SCALE))
def test_the_commands_agree(project, aws, number):
    story = Story(project, aws, Random(f"{SEED} {number}"))
    story.step(edits=0)
    story.step(edits=6)
    story.undo(story.step(edits=6))
    story.step(edits=3)
    story.run("history")
    story.run("audit", codes=(0, 2))


def test_they_agree_on_a_run_that_only_points_into_a_sensitive_zone(project, aws):
    story = Story(project, aws, Random(SEED))
    story.zones.write()
    project.apply(check=False)
    story.zones.records["pointer"] = Record("main", "pointer", "CNAME", "hidden", 60)
    story.undo(story.step(edits=0))


@pytest.mark.real
@pytest.mark.parametrize("number", range(SCALE))
def test_they_agree_with_a_check_of_terraforms_plan(project, terraform, aws, number):
    story = Story(project, aws, Random(f"{SEED} terraform {number}"))
    story.step(edits=0)
    terraform.init()
    story.undo(story.step(edits=6, planner=terraform))
    story.step(edits=3, planner=terraform)


def test_the_comparison_can_fail():
    true = ["+ a.hush.example A 192.0.2.1", "+ b.example.com A 192.0.2.1"]
    assert pair_up([true[1], f"+ a.{HIDDEN} A 192.0.2.1"], true)
    assert not pair_up([true[0], f"+ b.{HIDDEN} A 192.0.2.1"], true)
    assert not pair_up([true[1], f"+ a.{HIDDEN} A 192.0.2.2"], true)
    assert not pair_up([true[1], true[1]], true)
    assert not pair_up([true[1]], true)
