"""What each kind of failure leaves, one plain case at a time."""

import re
import resource
from pathlib import Path
from signal import SIGKILL

import pytest

from tests.faults.stage import JOURNAL, STATE, Call, Fault, Stage
from tests.faults.stories import alias, delegation_set, record, zone

WWW = record("www", "www", "A", "192.0.2.1")
FTP = record("ftp", "ftp", "A", "192.0.2.2")
CREATE_WWW = Call("ChangeResourceRecordSets", "CREATE www.example.com. A")


@pytest.fixture
def stage(project, aws):
    return Stage(project, aws)


def settle(stage, text):
    stage.configure(text)
    return stage.project.apply()


def crash(stage, text, call, *flags, after=True):
    stage.configure(text)
    assert stage.run("apply", *flags, fault=Fault(call, SIGKILL, after)).code == -SIGKILL


def instances(stage):
    return {found["name"]: found["instances"] for found in stage.state()["resources"]}


def test_only_the_journal_prevents_a_second_zone(stage, project, aws):
    crash(stage, zone(), Call("CreateHostedZone"))
    crashed = stage.save()
    assert "Recovered from an interrupted run" in project.apply().text
    assert aws.zones() == ["example.com"]

    stage.restore(crashed)
    (project.dir / JOURNAL).unlink()
    project.apply()
    assert aws.zones() == ["example.com", "example.com"]


def test_a_journal_of_version_1_is_still_recovered(project, aws):
    """The run that left it made a delegation set, a zone and two records, and died before its last reply."""
    files = {
        path.name: path.read_text() for path in (Path(__file__).parent / "fixtures/journal-v1").iterdir()
    }
    of_set, of_zone = re.findall(r'"reference":"(.+?)"', files[JOURNAL])
    made = aws.route53.create_reusable_delegation_set(CallerReference=of_set)["DelegationSet"]["Id"]
    set_id = made.rpartition("/")[2]
    zone_id = aws.create_zone(
        "example.com",
        CallerReference=of_zone,
        DelegationSetId=set_id,
        HostedZoneConfig={"Comment": "Managed by Terraform"},
    )
    aws.put(zone_id, "www.example.com", "A", "192.0.2.1", ttl=60)
    aws.put(zone_id, "shop.example.com", "CNAME", "www.example.com", ttl=60)
    for name, text in files.items():
        project.write(
            name, text.replace("N0NVCIJGOEGACI8BJDGE", set_id).replace("Z0QBJ3TXARBTGBR1CCWZ", zone_id)
        )
    assert "brought 4 of the objects up to date" in project.apply().text
    assert aws.log.writes == []


def test_a_plan_after_a_crash_is_true_and_changes_nothing(stage, project, aws):
    crash(stage, zone() + WWW, CREATE_WWW)
    files = {name: (project.dir / name).read_bytes() for name in (STATE, JOURNAL)}
    aws.log.clear()
    assert project.plan().is_empty
    assert not aws.log.writes
    assert files == {name: (project.dir / name).read_bytes() for name in files}


def test_what_a_dead_run_made_is_deleted_when_it_is_no_longer_wanted(stage, aws):
    crash(stage, zone() + WWW, CREATE_WWW)
    settle(stage, "")
    assert aws.zones() == []


def test_a_recovered_record_has_its_identity(stage, project):
    crash(stage, zone() + WWW, CREATE_WWW)
    project.apply()
    assert instances(stage)["www"][0]["identity"]["name"] == "www"


@pytest.mark.parametrize(
    ("text", "address", "operation"),
    [
        (zone(), "aws_route53_zone.main", "CreateHostedZone"),
        (delegation_set("brand"), "aws_route53_delegation_set.brand", "CreateReusableDelegationSet"),
    ],
    ids=["zone", "delegation set"],
)
def test_a_successor_is_found_though_the_state_still_holds_what_it_replaced(
    stage, project, aws, text, address, operation
):
    settle(stage, text)
    crash(stage, text, Call(operation), f"-replace={address}")
    assert "0 added, 0 changed, 0 destroyed" in project.apply().text
    [[stored]] = instances(stage).values()
    assert [*aws.account.zones, *aws.account.delegation_sets] == [stored["attributes"]["id"]]


def test_a_zone_that_another_run_made_again_is_named(stage, project, aws):
    crash(stage, zone(), Call("CreateHostedZone"))
    first, journal = aws.zone_id("example.com"), (project.dir / JOURNAL).read_bytes()
    (project.dir / JOURNAL).unlink()  # As Terraform would, this run knows nothing of it.
    project.apply()
    (project.dir / JOURNAL).write_bytes(journal)
    assert f"An interrupted run created {first}" in project.apply().text


def test_nothing_is_sent_that_the_journal_could_not_take(stage, aws):
    stage.configure(zone())
    result = stage.run(fault=Fault("journal pwrite 0", "no space"))
    assert result.code == 1 and "No space left" in result.text
    assert not aws.log.writes


def test_a_rival_who_creates_the_record_first_keeps_it(stage, project, aws):
    settle(stage, zone())
    stage.configure(zone() + WWW + FTP)
    rival = Fault(CREATE_WWW, lambda _: aws.put("example.com", "www.example.com", "A", "203.0.113.66"))
    assert "The record already exists" in stage.run(fault=rival).text
    assert "The record already exists" in stage.run().text
    assert aws.resolve("www.example.com") == ["203.0.113.66"]
    assert aws.resolve("ftp.example.com") == ["192.0.2.2"]


def test_a_rival_is_not_taken_for_a_dead_run(stage, aws):
    settle(stage, zone())
    crash(stage, zone() + WWW, CREATE_WWW, after=False)
    aws.put("example.com", "www.example.com", "A", "203.0.113.66")
    assert "The record already exists" in stage.run().text
    assert aws.resolve("www.example.com") == ["203.0.113.66"]


@pytest.mark.parametrize("pushed", [False, True])
def test_a_failed_upload_is_made_good_by_the_journal_or_by_a_push(project, aws, pushed):
    stage = Stage(project, aws, s3=True)
    stage.configure(zone() + WWW)
    result = stage.run(fault=Fault(Call("PutObject", "/states/dns.tfstate", 1), "InternalError", times=None))
    assert result.code == 1 and "trueup state push errored.tfstate" in result.text
    assert not stage.remote.locks()
    if pushed:
        assert project.run("state", "push", "errored.tfstate").code == 0
    assert "0 added, 0 changed, 0 destroyed" in project.apply().text
    assert instances(stage).keys() == {"main", "www"}
    assert not stage.leftovers()


def test_no_copy_of_the_state_outlives_a_kill_during_its_backup(stage, project):
    settle(stage, zone())
    stage.configure(zone() + WWW)
    assert stage.run(fault=Fault("state pwrite 0", "kill")).code == -SIGKILL
    assert any(name.startswith(f".{STATE}.backup.") for name in stage.leftovers())
    project.apply()
    assert not stage.leftovers()


@pytest.mark.parametrize("label", ["old", "new"], ids=["replaced", "another resource"])
def test_an_alias_is_redirected_before_its_target_is_deleted(stage, aws, label):
    settle(stage, zone() + record("old", "old", "A", "192.0.2.1") + alias("www", "www", "old"))
    aws.log.clear()
    settle(stage, zone() + record(label, "new", "A", "192.0.2.1") + alias("www", "www", label))
    changes = [change for batch in aws.log.batches for change in batch.changes]
    deleted = [rrset.name for action, rrset in changes if action == "DELETE"]
    assert deleted == ["www.example.com.", "old.example.com."]
    assert aws.resolve("www.example.com") == ["192.0.2.1"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_under_the_output_does_not_stop_an_apply_halfway(project, aws):
    stage = Stage(project, aws, s3=True)
    stage.configure(zone() + WWW)
    running = project.start("apply")
    running.expect("Enter a value")
    aws.fault("CreateHostedZone", lambda _: resource.prlimit(running.pid, resource.RLIMIT_FSIZE, (0, 0)))
    running.type("yes\n")
    assert running.wait().code == 1
    assert "Apply complete" not in running.output
    assert project.plan().is_empty


def test_a_record_is_not_tainted_because_the_wait_for_it_failed(stage, project):
    settle(stage, zone())
    stage.configure(zone() + record("www", "www", "A", "192.0.2.1", "lifecycle { prevent_destroy = true }"))
    assert stage.run(fault=Fault(Call("GetChange"), "ExpiredToken", outage=True)).code == 1
    assert "0 added, 0 changed, 0 destroyed" in project.apply().text
    assert instances(stage)["www"][0]["identity"]


@pytest.mark.parametrize("operation", ["ChangeResourceRecordSets", "DeleteHostedZone"])
@pytest.mark.parametrize("what", ["drop", SIGKILL])
def test_a_forced_destroy_is_finished(stage, project, aws, operation, what):
    settle(stage, zone("main", "example.com", "force_destroy = true"))
    aws.put("example.com", "stray.example.com", "A", "192.0.2.1")
    call = Call(operation, "DELETE stray.example.com. A" * operation.startswith("Change"))
    assert stage.run("destroy", fault=Fault(call, what, after=True)).code == (0 if what == "drop" else -what)
    project.destroy()
    assert aws.zones() == [] and instances(stage) == {}


def test_a_batch_that_arrives_after_it_was_given_up_for_lost(stage, project, aws):
    settle(stage, zone())
    stage.configure(zone() + WWW)
    aws.fault(CREATE_WWW.operation, "drop")
    late = Fault(
        CREATE_WWW._replace(number=1), lambda _: aws.put("example.com", "www.example.com", "A", "192.0.2.1")
    )
    assert "1 added" in stage.run(fault=late).text
    assert len(aws.log.refused) == 1
    assert project.plan().is_empty


def test_a_recovered_record_is_still_known_to_have_been_found_in_place(stage, project, aws):
    settle(stage, zone())
    aws.put("example.com", "www.example.com", "A", "192.0.2.99")
    crash(stage, zone() + WWW.replace("{", "{\nallow_overwrite = true\n", 1), CREATE_WWW)
    assert "Recovered from an interrupted run" in project.apply().text
    assert "record-relied-on" in project.plan("-destroy").text
