"""Between a crash and its recovery, someone who cannot see the journal changes the state or the account."""

import json
import os
from signal import SIGKILL

import pytest

from tests.faults.stage import JOURNAL, STATE, Call, Fault, Stage
from tests.faults.stories import FIRST, delegation_set, record, zone
from tests.support.processes import wait_until
from tests.support.project import ok, refused

WWW = record("www", "www", "A", "192.0.2.1")
MOVED_WWW = record("www", "www", "A", "192.0.2.9")
OTHER = 'resource "terraform_data" "other" {}\n'
FORCED = "force_destroy = true"
CREATE_ZONE = Call("CreateHostedZone")
BATCH = Call("ChangeResourceRecordSets", "CREATE www.example.com. A")
ANSWERED = Call("GetChange")  # By then the journal has the batch's result.
ELSEWHERE = 'provider "aws" {\nassume_role { role_arn = "arn:aws:iam::999999999999:role/other" }\n}\n'
NOTHING_DONE = "0 added, 0 changed, 0 destroyed"


@pytest.fixture
def stage(project, aws):
    return Stage(project, aws)


def settle(stage, text):
    stage.configure(text)
    return stage.project.apply().text


def crash(stage, before, after, call, *flags):
    if before:
        settle(stage, before)
    stage.configure(after)
    assert stage.run("apply", *flags, fault=Fault(call, SIGKILL, after=True)).code == -SIGKILL
    stage.aws.log.clear()


def addresses(stage):
    return ok(stage.project, "state", "list").split()


def files(project):
    return {name: (project.dir / name).read_bytes() for name in (STATE, JOURNAL)}


@pytest.mark.real
def test_a_zone_that_terraform_imported_under_another_name_is_kept(stage, terraform, aws):
    crash(stage, "", zone("main", "example.com", FORCED), CREATE_ZONE)
    id = aws.zone_id("example.com")
    stage.configure(zone("renamed", "example.com", FORCED))
    terraform.init()
    ok(terraform, "import", "aws_route53_zone.renamed", id)
    assert "left behind" not in stage.project.apply().text
    assert list(aws.account.zones) == [id] and addresses(stage) == ["aws_route53_zone.renamed"]


@pytest.mark.real
@pytest.mark.parametrize("call", [BATCH, ANSWERED], ids=["unanswered", "answered"])
def test_a_record_that_terraform_removed_from_the_state_stays(stage, terraform, aws, call):
    crash(stage, zone() + WWW, zone() + MOVED_WWW, call)
    ok(terraform, "state", "rm", "aws_route53_record.www")
    assert NOTHING_DONE in settle(stage, zone())
    assert aws.resolve("www.example.com") == ["192.0.2.9"]


@pytest.mark.real
@pytest.mark.thorough
def test_a_record_that_terraform_restored_is_not_forgotten(stage, terraform, aws):
    crash(stage, zone() + WWW, zone(), ANSWERED)
    stage.configure(zone() + WWW)
    terraform.init()
    assert "1 added" in terraform.apply(check=False).text
    assert NOTHING_DONE in stage.project.apply().text


@pytest.mark.parametrize(
    "after",
    [
        zone(),
        zone() + record("www", "web", "A", "192.0.2.1"),
        zone() + record("new", "www", "A", "192.0.2.9"),
    ],
    ids=["deleted", "replaced", "handed over"],
)
def test_a_restored_record_is_kept_though_the_state_shows_no_change(stage, aws, after):
    crash(stage, zone() + WWW, after, ANSWERED)
    aws.put("example.com", "www.example.com", "A", "192.0.2.1")
    text = settle(stage, zone() + WWW)
    assert NOTHING_DONE in text and ("left behind" in text) == ('"web"' in after)


@pytest.mark.parametrize("command", ["apply", "destroy"])
def test_a_new_zone_that_entered_the_state_and_left_it_is_kept(stage, aws, command):
    crash(stage, "", zone("main", "example.com", FORCED), CREATE_ZONE)
    id = aws.zone_id("example.com")
    stage.unaware("import", "aws_route53_zone.main", id)
    stage.unaware("state", "rm", "aws_route53_zone.main")
    if command == "apply":
        stage.configure("")
    assert f"An interrupted run created {id}" in stage.run(command).text
    assert list(aws.account.zones) == [id] and not stage.leftovers()


def test_a_new_zone_is_not_taken_back_only_to_be_replaced(stage, aws):
    crash(stage, OTHER, OTHER + zone(), CREATE_ZONE)
    stage.unaware("state", "rm", "terraform_data.other")
    assert "left behind" in settle(stage, zone("main", "example.org"))
    assert aws.zones() == ["example.com", "example.org"]


def test_an_unrelated_edit_costs_no_second_zone(stage, aws):
    crash(stage, OTHER, OTHER + zone() + WWW, BATCH)
    stage.unaware("state", "rm", "terraform_data.other")
    assert NOTHING_DONE in settle(stage, zone() + WWW)
    assert aws.zones() == ["example.com"]


@pytest.mark.parametrize("target", ["terraform_data.other", "aws_route53_zone.main"])
def test_a_targeted_destroy_gives_up_only_what_it_would_delete(stage, aws, target):
    crash(stage, OTHER, OTHER + zone(), CREATE_ZONE)
    stage.unaware("taint", "terraform_data.other")
    text = stage.project.destroy(f"-target={target}").text
    assert ("left behind" in text) == ("zone" in target)
    assert addresses(stage) == sorted({"terraform_data.other", "aws_route53_zone.main"} - {target})
    assert aws.zones() == ["example.com"]


def test_the_errors_lead_out_of_an_import_block_for_a_zone_in_the_journal(stage, project, aws):
    crash(stage, "", zone("main", "example.com", FORCED), CREATE_ZONE)
    id = aws.zone_id("example.com")
    stage.configure(zone("renamed") + f'import {{\nto = aws_route53_zone.renamed\nid = "{id}"\n}}\n')
    assert "trueup state rm 'aws_route53_zone.main'" in refused(project, "apply", "-auto-approve")
    assert "trueup refresh" in refused(project, "state", "rm", "aws_route53_zone.main")
    ok(project, "refresh")
    ok(project, "state", "rm", "aws_route53_zone.main")
    project.apply()
    assert list(aws.account.zones) == [id] and addresses(stage) == ["aws_route53_zone.renamed"]


def test_a_save_by_the_dead_run_is_not_taken_for_an_edit(stage, aws):
    stage.configure(zone() + WWW)
    stage.run(fault=Fault(BATCH, "drop", after=True, outage=True))
    assert JOURNAL in stage.leftovers() and "aws_route53_record.www" not in addresses(stage)
    stage.project.destroy()
    assert aws.zones() == []


def test_nor_is_a_save_while_a_create_is_in_flight(stage, project, aws):
    wait = f"until [ -s {JOURNAL} ]; do sleep 0.02; done"
    provisioned = f'provisioner "local-exec" {{ command = "{wait}" }}'
    stage.configure(zone() + f'resource "terraform_data" "other" {{\n{provisioned}\n}}\n')
    running = project.start("apply")

    def kill_after_the_save(_request):
        wait_until(lambda: "terraform_data" in (project.dir / STATE).read_text())
        os.kill(running.pid, SIGKILL)
        return "drop"

    aws.fault("CreateHostedZone", kill_after_the_save, after=True)
    running.type("yes\n")
    assert running.wait().code == -SIGKILL and aws.zones() == ["example.com"]
    project.destroy()
    assert aws.zones() == []


@pytest.mark.parametrize(
    ("before", "made", "call"),
    [
        (zone(), lambda label: record(label, "*", "A", "192.0.2.1"), ANSWERED),
        ("", lambda label: zone(label), CREATE_ZONE),
        ("", lambda label: delegation_set("").replace("brand", label), Call("CreateReusableDelegationSet")),
    ],
    ids=["record", "zone", "delegation set"],
)
def test_one_object_never_gets_two_addresses(stage, aws, before, made, call):
    crash(stage, before, before + made("first"), call)
    (id,) = *aws.account.zones, *aws.account.delegation_sets
    type = made("").split('"')[1]
    stage.configure(before + made("first") + made("second"))
    stage.unaware("import", f"{type}.second", f"{id}_*.example.com_A" if before else id)
    ok(stage.project, "refresh")
    assert [address for address in addresses(stage) if type in address] == [f"{type}.second"]
    assert not stage.leftovers()


def test_a_record_that_was_moved_keeps_its_new_address(stage, aws):
    crash(stage, zone() + WWW, zone() + MOVED_WWW, ANSWERED)
    stage.unaware("state", "mv", "aws_route53_record.www", "aws_route53_record.web")
    assert NOTHING_DONE in settle(stage, zone() + record("web", "www", "A", "192.0.2.9"))


def test_a_taint_outlives_the_recovery_of_an_update(stage):
    crash(stage, zone() + WWW, zone() + MOVED_WWW, ANSWERED)
    stage.unaware("taint", "aws_route53_record.www")
    assert "is tainted" in stage.project.plan().text


def test_an_older_state_gets_no_entry_that_started_from_a_newer(stage, project, aws):
    settle(stage, zone())
    older = project.write("older", (project.dir / STATE).read_text())
    crash(stage, zone() + WWW, zone() + MOVED_WWW, ANSWERED)
    stage.unaware("state", "push", "-force", older)
    assert NOTHING_DONE in settle(stage, zone())
    assert aws.resolve("www.example.com") == ["192.0.2.9"]


@pytest.mark.parametrize("edited", [False, True])
def test_a_zone_in_service_is_not_deposed_by_a_replacement_that_was_called_off(stage, aws, edited):
    old = zone("main", "example.com", FIRST, FORCED)
    crash(stage, old + OTHER, zone("main", "example.org", FIRST, FORCED) + OTHER, CREATE_ZONE)
    id = aws.zone_id("example.com")
    if edited:
        stage.unaware("taint", "terraform_data.other")
    assert ("left behind" in settle(stage, old + OTHER)) == edited
    assert aws.zone_id("example.com") == id and ("example.org" in aws.zones()) == edited


def test_another_lineage_stops_the_run_until_the_state_is_put_back(stage, project, aws):
    crash(stage, "", zone(), CREATE_ZONE)
    own = project.write("own", (project.dir / STATE).read_text())
    project.write(STATE, json.dumps(project.state() | {"lineage": "another"}))
    assert "belongs to another state" in refused(project, "apply", "-auto-approve")
    ok(project, "state", "push", "-force", own)
    assert NOTHING_DONE in project.apply().text


@pytest.mark.parametrize("flags", [(), ("-force",)])
def test_a_push_waits_for_the_journal(stage, project, flags):
    crash(stage, "", zone(), CREATE_ZONE)
    left = files(project)
    project.write("edited", json.dumps(project.state() | {"serial": 9}))
    assert "An interrupted run is unfinished" in refused(project, "state", "push", *flags, "edited")
    assert files(project) == left


def test_another_account_leaves_the_journal_alone(stage, project, aws):
    crash(stage, "", zone(), CREATE_ZONE)
    left, own = files(project), aws.account.zones
    aws.account.zones = {}
    stage.configure(ELSEWHERE + zone())
    for command in ("apply", "apply -auto-approve", "refresh"):
        assert "wrote to AWS account 123456789012" in refused(project, *command.split(), stdin="no\n")
    assert "another account" in project.run("watch", "-auto-approve", "-passes=1").text
    stage.configure(zone())
    aws.deny("GetCallerIdentity")
    assert "account cannot be confirmed" in refused(project, "apply", "-auto-approve")
    assert files(project) == left and not aws.zones()

    aws.account.zones = own
    assert NOTHING_DONE in project.apply().text
    assert aws.zones() == ["example.com"]


@pytest.mark.parametrize("after", [False, True])
def test_an_account_that_sts_does_not_name_still_recovers(stage, project, aws, after):
    stage.configure('provider "aws" { skip_requesting_account_id = true }\n' + zone())
    assert stage.run(fault=Fault(CREATE_ZONE, SIGKILL, after)).code == -SIGKILL
    project.apply()
    assert aws.zones() == ["example.com"]
    assert "GetCallerIdentity" not in {request.operation for request in aws.log.requests}


@pytest.mark.parametrize("command", ["apply", "destroy"])
def test_a_cancelled_run_changes_neither_state_nor_journal(stage, project, command):
    crash(stage, "", zone() + WWW, CREATE_ZONE)
    left = files(project)
    assert "cancelled" in refused(project, command, stdin="no\n")
    assert files(project) == left


@pytest.mark.parametrize(
    ("old", "new", "title"),
    [
        ('"kind":"zone"', '"kind":"health check"', "Unknown journal entry"),
        ('"write":', '"written":', "Unknown journal entry"),
        ('"reference":', '"token":', "The journal is damaged"),
    ],
)
def test_an_entry_that_is_not_understood_stops_the_run(stage, project, aws, old, new, title):
    crash(stage, "", zone(), CREATE_ZONE)
    project.write(JOURNAL, (project.dir / JOURNAL).read_text().replace(old, new))
    left = files(project)
    assert title in refused(project, "apply", "-auto-approve")
    assert files(project) == left and not aws.log.writes


def test_a_watch_logs_what_recovery_has_to_say(stage, project, aws):
    crash(stage, "", zone(), CREATE_ZONE)
    first, crashed = aws.zone_id("example.com"), stage.save()

    def watch():
        result = project.run("watch", "-auto-approve", "-passes=1", "-json")
        assert not stage.leftovers()
        (event,) = map(json.loads, result.stdout.splitlines()[1:-1])
        return result.code, event["event"], first in event["message"]

    assert watch() == (0, "recovered", False)
    stage.restore(crashed)
    stage.unaware("apply", "-auto-approve")
    assert watch() == (2, "abandoned", True)
