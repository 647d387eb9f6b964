"""The history after runs that fail, are killed or lose replies, and on a state that others also store."""

import gzip
import json
import os
import signal
from queue import SimpleQueue

import pytest

from tests.conftest import SITE
from tests.scenarios.operations.test_history import MAIL, NEW, OLD, S3, runs, undo, www
from tests.scenarios.state.test_state_servers import gitlab, http  # noqa: F401
from tests.support.project import ok, refused
from tests.support.route53 import ZONE, Raw, apply, live, record, resource, write
from tests.unit.state.samples import Remote
from trueup.state.history import KEPT_RUNS

BATCH = "ChangeResourceRecordSets"
ONE_TRY = 'provider "aws" { max_retries = 0 }\n'
AFTER_WWW = [Raw("aws_route53_record.www")]
FORCED = resource("aws_route53_zone", "main", name="example.com", force_destroy=True)


def gate(command):
    provisioner = f'provisioner "local-exec" {{ command = "{command}" }}'
    return f'resource "terraform_data" "gate" {{\ndepends_on = [aws_route53_record.www]\n{provisioner}\n}}\n'


def api(address, after=AFTER_WWW):
    return record("api", "api", "A", address, depends_on=after)


def fail(project, *blocks, zone=ZONE):
    write(project, *blocks, zone=zone)
    return refused(project, "apply", "-auto-approve")


def interrupt(project, aws, number=signal.SIGKILL, *, after=True):
    """At the apply's first batch."""
    started = SimpleQueue()

    def strike(_):
        os.kill(started.get(), number)
        return None if after else "drop"

    aws.fault(BATCH, strike, after=after)
    with aws.draining():
        running = project.start("apply", "-auto-approve", "-lock=false", stdin="")
        started.put(running.pid)
        assert running.wait().code != 0
        running.close()


def files(project):
    return sorted(
        (project.dir / "terraform.tfstate.history").glob("*.gz"), key=lambda f: f.name.split(".")[1]
    )


def edit_state(project, **fields):
    project.write("terraform.tfstate", json.dumps(project.state() | fields))


def test_a_denied_zone_is_not_called_created(project, aws):
    aws.deny("CreateHostedZone")
    fail(project)
    assert runs(project) == []


@pytest.mark.parametrize(("denied", "lost"), [("DeleteHostedZone", ["by-hand"]), (BATCH, [])])
def test_a_zone_that_stays_is_not_called_destroyed(project, aws, denied, lost):
    apply(project, aws, zone=FORCED)
    aws.put("example.com", "by-hand.example.com", "A", OLD)
    aws.deny(denied)
    refused(project, "destroy", "-auto-approve")

    changes = [change for run in runs(project) for change in run["changes"]]
    assert [(change["name"].split(".")[0], change["confirmed"]) for change in changes] == [
        (name, True) for name in lost
    ]
    assert "Destroyed" not in ok(project, "history")
    aws.clear_faults()
    project.run("undo", "-auto-approve")
    assert live(aws) == {"by-hand A": [OLD]}


def test_a_refused_batch_is_not_listed_and_does_not_hide_the_last_change(project, aws):
    apply(project, aws, www(OLD))
    apply(project, aws, www(NEW))
    aws.deny(BATCH)
    fail(project, www("192.0.2.3"), resource("terraform_data", "other"))
    aws.clear_faults()
    assert len(runs(project)) == 2
    undo(project)
    assert live(aws) == {"www A": [OLD]}


@pytest.mark.parametrize("arrived", [True, False])
@pytest.mark.parametrize("ending", ["killed", "failed", "retried"])
def test_a_lost_reply_is_settled(project, aws, ending, arrived):
    apply(project, aws, www(OLD))
    write(project, www(NEW), ONE_TRY * (ending == "failed"))
    if ending == "killed":
        interrupt(project, aws, after=arrived)
        assert "unconfirmed" in ok(project, "history")
        ok(project, "refresh")
    else:
        aws.fault(BATCH, "drop", after=arrived)
        project.run("apply", "-auto-approve")

    is_written = arrived or ending == "retried"
    assert live(aws) == {"www A": [NEW if is_written else OLD]}
    shown = ok(project, "history")
    assert (NEW in shown) == is_written and "unconfirmed" not in shown


@pytest.mark.parametrize("backend", ["", S3], ids=["local", "s3"])
@pytest.mark.parametrize("ending", ["killed", "interrupted", "failed"])
def test_a_run_and_the_run_that_finishes_it_are_one_change(project, aws, backend, ending):
    Remote(aws)
    apply(project, aws, backend, www(OLD), api(OLD))
    wanted = [backend, www(NEW), api(NEW, [Raw("terraform_data.gate")])]
    if ending == "failed":
        fail(project, *wanted, gate("false"))
    else:
        write(project, *wanted, gate("sleep 30"))
        interrupt(project, aws, signal.SIGKILL if ending == "killed" else signal.SIGINT)
    assert live(aws) == {"www A": [NEW], "api A": [OLD]}
    apply(project, aws, *wanted, gate("true"))
    second, first, _ = runs(project)

    said = undo(project)

    assert first["id"] in said and second["id"] in said
    assert live(aws) == {"www A": [OLD], "api A": [OLD]}
    write(project, backend, www(OLD), api(OLD, [Raw("terraform_data.gate")]), gate("true"))
    assert project.plan().is_empty


@pytest.mark.parametrize("ending", ["killed", "failed"])
def test_a_run_that_was_finished_without_dns_is_no_part_of_the_next_change(project, aws, ending):
    apply(project, aws, www(OLD))
    if ending == "failed":
        fail(project, www(NEW), gate("false"))
    else:
        write(project, www(NEW))
        interrupt(project, aws)
    apply(project, aws, www(NEW))
    apply(project, aws, www(NEW), MAIL)
    undo(project)
    assert live(aws) == {"www A": [NEW]}


def test_a_run_whose_state_was_pushed_by_hand_can_be_undone(project, aws):
    Remote(aws)
    apply(project, aws, S3, www(OLD))
    aws.fault("PutObject", "AccessDenied", times=None, match=lambda request: request.path.endswith("tfstate"))
    assert "errored.tfstate" in fail(project, S3, www(NEW))
    aws.clear_faults()
    ok(project, "state", "push", "errored.tfstate")
    project.apply()
    undo(project)
    assert live(aws) == {"www A": [OLD]}


def test_the_other_half_is_named_where_a_stranger_stored_the_state_between(project, aws):
    apply(project, aws, www(OLD))
    fail(project, www(NEW), gate("false"))
    edit_state(project, serial=project.state()["serial"] + 1)
    apply(project, aws, www(NEW), MAIL)
    first = runs(project)[1]["id"]
    assert f"trueup undo {first}" in undo(project, code=2)
    assert live(aws) == {"www A": [NEW]}


@pytest.mark.parametrize("is_killed", [False, True])
def test_undo_does_not_guess_after_another_machines_apply(project, aws, gitlab, is_killed):  # noqa: F811
    backend, other = http(gitlab), project.at("../other")
    apply(project, aws, backend, www(OLD))
    write(project, backend, www(NEW))
    if is_killed:
        interrupt(project, aws)
        write(other, backend, www(OLD), MAIL)
        other.apply("-refresh=false", check=False)
    else:
        project.apply()
        apply(other, aws, backend, www(NEW), MAIL)
    id = runs(project)[0]["id"]

    for _ in range(2):
        said = undo(project, code=1)
        assert "The state has moved on" in said and f"trueup undo {id}" in said
        assert live(aws)["www A"] == [NEW]
        write(project, backend, www(NEW), MAIL, 'output "own" { value = 1 }')
        project.apply()  # which does not make up for the run that the history lacks
    undo(project, id)
    assert live(aws)["www A"] == [OLD]


@pytest.mark.real
def test_undo_does_not_guess_after_terraform_stored_the_state(project, terraform, aws):
    apply(project, aws, www(OLD), resource("terraform_data", "other"))
    project.write("main.tf", "")
    ok(terraform, "state", "rm", "terraform_data.other")
    assert "The state has moved on" in undo(project, code=1)


def test_own_runs_that_wrote_no_dns_do_not_stop_an_undo(project, aws):
    apply(project, aws, www(OLD), MAIL)
    apply(project, aws, www(NEW), MAIL)
    apply(project, aws, www(NEW), MAIL, resource("terraform_data", "other"))
    fail(project, www(NEW), MAIL, gate("false"))
    aws.put("example.com", "example.com", "MX", "20 www.example.com")
    ok(project, "refresh")
    ok(project, "taint", "aws_route53_record.mail")
    ok(project, "state", "rm", "aws_route53_record.mail")
    undo(project)
    assert live(aws)["www A"] == [OLD]


def test_runs_are_ordered_by_the_state_whatever_the_clocks_said(project, aws):
    apply(project, aws, www(OLD))
    (first,) = files(project)
    first.rename(first.with_name("2999" + first.name[4:]))
    apply(project, aws, www(NEW))
    assert [run["id"].startswith("2999") for run in runs(project)] == [False, True]
    undo(project)
    assert live(aws) == {"www A": [OLD]}


@pytest.mark.parametrize("lineage", ["own", "other"])
def test_runs_expire_in_the_order_of_the_state(project, aws, lineage):
    apply(project, aws, www(OLD))
    (first,) = files(project)
    serial, tag = ("00000000", first.name.split(".")[2]) if lineage == "own" else ("00000002", "0" * 8)
    for number in range(KEPT_RUNS):
        first.with_name(f"29990101-000000-{number:03}.{serial}.{tag}.{number + 2}.gz").touch()
    apply(project, aws, www(NEW))
    kept = [file.name for file in files(project)]
    assert len(kept) == KEPT_RUNS and sum(not name.startswith("2999") for name in kept) == 2


def test_undo_does_not_guess_on_a_state_of_another_lineage(project, aws):
    apply(project, aws, www(OLD))
    edit_state(project, lineage="another")
    assert "lineage" in undo(project, code=1)


def spoil(old, new):
    return lambda data: gzip.compress(gzip.decompress(data).replace(old, new, 1))


@pytest.mark.parametrize(
    ("damage", "is_partly_read"),
    [
        (lambda data: b"", False),
        (lambda data: b"not gzip", False),
        (spoil(b'"history":2', b'"history":3'), False),
        (lambda data: data[:-12], True),
        (spoil(b'"entry"', b"entry"), True),
        (spoil(b'"units"', b'"other"'), True),
        (spoil(b'"address"', b'"other"'), True),
    ],
)
def test_damage_hides_only_what_it_struck(project, aws, damage, is_partly_read):
    apply(project, aws, www(OLD))
    apply(project, aws, www(NEW), api(NEW))
    id, last = runs(project)[0]["id"], files(project)[-1]
    last.write_bytes(damage(last.read_bytes()))

    listed = project.run("history", "-json")

    assert listed.code == 0 and "Warning" in listed.stderr and id in listed.stderr
    assert len(json.loads(listed.stdout)["runs"]) == 1 + is_partly_read
    assert "name it" in undo(project, code=1)
    undo(project, id, code=2 if is_partly_read else 1)
    assert ("api A" in live(aws)) != is_partly_read


def test_a_damaged_journal_does_not_hide_the_history(project, aws):
    apply(project, aws, www(OLD))
    project.write("terraform.tfstate.journal", "garbage\n")
    listed = project.run("history")
    assert listed.code == 0 and OLD in listed.stdout and "The journal is damaged" in listed.stderr


def test_a_history_that_cannot_be_listed_or_written_fails_no_run(project, aws):
    project.write("terraform.tfstate.history", "a file in the folder's place")
    assert "The history was not updated" in apply(project, aws, www(OLD)).text
    apply(project, aws, www(OLD), resource("terraform_data", "other"))


def test_a_history_that_cannot_be_pruned_fails_no_run(project, aws):
    for number in range(KEPT_RUNS):
        (project.dir / "terraform.tfstate.history" / f"20200101-000000-{number:03}.0.gz").mkdir(parents=True)
    assert "Old runs stay in the history" in apply(project, aws, www(OLD)).text
    assert len(runs(project)) == 1


UNDELETABLE = """
import os
unlink = os.unlink
def refuse(path, **options):
    if str(path).endswith(".journal"):
        raise PermissionError(13, "Permission denied")
    unlink(path, **options)
os.unlink = refuse
"""


def test_a_journal_that_cannot_be_removed_fails_no_run_and_is_not_replayed(project, aws):
    site = (SITE / "sitecustomize.py").read_text()
    project.env["PYTHONPATH"] = str(project.write("site/sitecustomize.py", site + UNDELETABLE).parent)
    for address in (OLD, NEW):
        write(project, www(address))
        said = project.apply(check=False).text
        assert "The journal was not removed" in said and "Recovered" not in said
    del project.env["PYTHONPATH"]
    assert [run["finished"] for run in runs(project)] == [True, True]
    ok(project, "state", "rm", "aws_route53_zone.main")
    undo(project)
    assert live(aws) == {"www A": [OLD]}
