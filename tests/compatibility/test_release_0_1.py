"""A saved plan, a journal and their states, as trueup 0.1.0 wrote them, are still applied and recovered.

Today's trueup sets each scene in the sandbox, and then its files are swapped for those of the release.
To record them again, name that release's command in RECORD_FIXTURES_WITH.
"""

import json
import re
import shutil
import signal
from pathlib import Path

import pytest

from tests.compatibility.conftest import RECORDER
from tests.faults.stage import JOURNAL, STATE, Call, Fault, Stage
from tests.support.project import ok
from tests.support.route53 import (
    MANAGED_ID,
    ZONE,
    Raw,
    alias,
    labels,
    late,
    live,
    record,
    resource,
    weighted,
    write,
)
from trueup.engine.plans import plan_file

FIXTURES = Path(__file__).parent / "fixtures" / "0.1.0"
pytestmark = pytest.mark.usefixtures("same_ids_each_time")


def swap_in(project, folder, *names):
    """Replaces these files with the release's."""
    for name in names:
        if RECORDER:
            (FIXTURES / folder).mkdir(exist_ok=True)
            shutil.copyfile(project.dir / name, FIXTURES / folder / name)
        shutil.copyfile(FIXTURES / folder / name, project.dir / name)


ADDRESS, LATE_ADDRESS = late("address", "192.0.2.8")
SERVER, LATE_SERVER = late("server", "ns1.example.net")
CHECK = """
check "zone" {
  data "aws_route53_zone" "seen" { zone_id = aws_route53_zone.main.zone_id }
  assert {
    condition     = data.aws_route53_zone.seen.comment == "After"
    error_message = "The comment is out of date."
  }
}
output "child" { value = aws_route53_zone.child.name }
"""
BEFORE = [
    ZONE,
    record("updated", "updated", "A", "192.0.2.1", **weighted("one", 1)),
    record("pointer", "pointer", "A", alias=alias(Raw("aws_route53_record.updated.fqdn"))),
    record("retyped", "retyped", "A", "192.0.2.4"),
    record("staying", "shared", "TXT", "proof", allow_overwrite=True),
    record("leaving", "shared", "TXT", "proof", allow_overwrite=True),
    record("deleted", "deleted", "A", "192.0.2.5"),
]
AFTER = [
    resource("aws_route53_zone", "main", name="example.com", comment="After"),
    resource("aws_route53_zone", "child", name="child.example.com"),
    record("updated", "updated", "A", "192.0.2.2", **weighted("one", 2)),
    record("pointer", "pointer", "A", alias=alias(Raw("aws_route53_record.updated.fqdn"), MANAGED_ID, True)),
    record("retyped", "retyped", "CNAME", "example.org"),
    record("staying", "shared", "TXT", "proof", allow_overwrite=True),
    record("taken", "taken", "A", "192.0.2.7", allow_overwrite=True),
    record("apex", "", "NS", "ns1.example.org", "ns2.example.org"),
    record("known", "rivals", "A", "192.0.2.8", allow_overwrite=True),
    record("unknown", "rivals", "A", LATE_ADDRESS, allow_overwrite=True),
    record("delegation", "child", "NS", LATE_SERVER),
    ADDRESS,
    SERVER,
    CHECK,
]


def notes(path):
    changes = plan_file.parse(path.read_bytes(), path.name).plan.changes
    return {change.address.name: change.note.to_json() for change in changes if change.note}


@pytest.fixture
def saved(project, author, aws):
    """The release's plan and state. Gives the notes of today's plan for the same change."""
    write(project, *BEFORE, zone="")
    author.apply(check=False)
    aws.put("example.com", "taken.example.com", "A", "192.0.2.6")
    aws.put("example.com", "example.com", "NS", "ns.example.net", ttl=60)  # the assigned ones are random
    write(project, *AFTER, zone="")
    ok(author, "plan", "-out=saved")
    todays = notes(project.dir / "saved")
    swap_in(project, "plan", "saved", STATE)
    return todays


def test_its_saved_plan_is_applied(project, aws, saved):
    released = notes(project.dir / "saved")
    assert set().union(*released.values()) == {"own", "over", "managed", "rivals", "unjudged"}
    assert saved == released

    result = project.run("apply", "saved")
    assert result.code == 0 and "out of date" not in result.text, result.output
    assert live(aws) == {
        "updated A one": ["192.0.2.2"],
        "pointer A": ["ALIAS updated.example.com."],
        "retyped CNAME": ["example.org"],
        "shared TXT": ['"proof"'],
        "taken A": ["192.0.2.7"],
        "rivals A": ["192.0.2.8"],
        "child NS": ["ns1.example.net"],
    }
    assert aws.records("example.com")["example.com", "NS"] == ["ns1.example.org", "ns2.example.org"]
    assert aws.zones() == ["child.example.com", "example.com"]
    assert {"leaving", "deleted"}.isdisjoint(labels(project))
    assert [check["status"] for check in project.state()["check_results"]] == ["pass"]
    assert "0 to add, 0 to change, 0 to destroy" in project.plan().text  # the check is read each time


@pytest.mark.parametrize("name", ["taken", "deleted"])
def test_its_saved_plan_leaves_a_record_that_was_edited_since(project, aws, saved, name):
    aws.put("example.com", f"{name}.example.com", "A", "198.51.100.1")
    result = project.run("apply", "saved")
    assert result.code == 1 and "changed by someone else" in result.text, result.output
    assert live(aws)[f"{name} A"] == ["198.51.100.1"]


@pytest.mark.real
def test_its_saved_plan_keeps_a_held_record(project, author, aws):
    ec2 = aws.client("ec2")
    (instance,) = ec2.run_instances(ImageId="ami-12c6146b", MinCount=1, MaxCount=1)["Instances"]
    ec2.stop_instances(InstanceIds=[instance["InstanceId"]])
    write(project, record("held", "held", "A", "192.0.2.3"))
    author.apply(check=False)
    write(
        project,
        f'data "aws_instance" "stopped" {{ instance_id = "{instance["InstanceId"]}" }}\n',
        record("held", "held", "A", Raw("data.aws_instance.stopped.public_ip")),
        record("other", "other", "A", "192.0.2.4"),
    )
    author.init()
    if RECORDER:
        ok(author, "plan", "-out=saved")
    swap_in(project, "held", "saved", STATE)

    assert notes(project.dir / "saved")["held"].keys() == {"held"}
    result = project.run("apply", "saved")
    assert result.code == 0, result.output
    assert live(aws) == {"held A": ["192.0.2.3"], "other A": ["192.0.2.4"]}
    assert list(project.state()["trueup_promises"]["digests"]) == ["aws_route53_record.held"]


def after(*addresses):
    return {"depends_on": [Raw(address) for address in addresses]}


# One chain, so that the entries come in one order. The terraform_data has the state saved half-way.
CRASHING = [
    ZONE,
    resource("aws_route53_delegation_set", "set", reference_name="white"),
    resource(
        "aws_route53_zone",
        "child",
        name="child.example.com",
        delegation_set_id=Raw("aws_route53_delegation_set.set.id"),
    ),
    resource("terraform_data", "pause", **after("aws_route53_zone.child")),
    record("first", "first", "A", "192.0.2.2", **weighted("one", 2), **after("terraform_data.pause")),
    record("retyped", "retyped", "CNAME", "example.org", **after("aws_route53_record.first")),
    record("last", "last", "A", alias=alias("first.example.com"), **after("aws_route53_record.retyped")),
]
RANDOM = re.compile(r'"(reference|token|aside)":"([^"]+)"')


def provider_entries(journal):
    """Without what is random, and without the keys that the release did not store."""

    def as_released(fields):
        newer = {"account", "was", "replaces", "change", *["name"] * (fields.get("kind") == "batch")}
        return {key: value for key, value in fields.items() if key not in newer}

    lines = RANDOM.sub(r'"\1":0', journal).splitlines()
    entries = (json.loads(line, object_hook=as_released)["entry"] for line in lines)
    return [entry for entry in entries if "write" in entry]


def test_its_journal_is_recovered(project, author, aws):
    first = record("first", "first", "A", "192.0.2.1", **weighted("one", 1))
    write(project, first, record("retyped", "retyped", "A", "192.0.2.4"))
    author.apply(check=False)
    write(project, *CRASHING, zone="")
    last_batch = Call("ChangeResourceRecordSets", "CREATE last.example.com. A")
    Stage(author, aws).run(fault=Fault(last_batch, signal.SIGKILL, after=True))
    todays = (project.dir / JOURNAL).read_text()
    swap_in(project, "journal", JOURNAL, STATE)

    released = (project.dir / JOURNAL).read_text()
    kinds = set(re.findall(r'"kind":"(.+?)"', released))
    assert kinds == {"delegation set", "zone", "batch", "result"}
    assert provider_entries(todays) == provider_entries(released)

    for (_, theirs), (_, ours) in zip(RANDOM.findall(released), RANDOM.findall(todays), strict=True):
        released = released.replace(theirs, ours)
    project.write(JOURNAL, released)
    aws.log.clear()
    assert "brought 3 of the objects up to date" in project.apply().text
    assert aws.log.writes == []
    assert labels(project) == ["first", "last", "retyped"]
    assert not (project.dir / JOURNAL).exists()
