"""`trueup history` and `trueup undo`. tests/model/test_undo.py does the same with random zones."""

import json
import re

import pytest

from tests.scenarios.operations import test_watch
from tests.scenarios.state.test_state_servers import http
from tests.support.hosts import records
from tests.support.project import ok, refused
from tests.support.route53 import LOOKED_UP, LOOKED_UP_ID, ZONE, Raw, apply, labels, live, record, write
from tests.support.state_servers import HttpServer
from tests.unit.state.samples import Remote
from trueup.state.history import KEPT_RUNS

OLD, NEW = "192.0.2.1", "192.0.2.2"
MAIL = record("mail", "", "MX", "10 www.example.com")
S3 = 'terraform {\n backend "s3" {\n bucket = "states"\n key = "dns.tfstate"\n }\n}\n'


def www(address, **more):
    return record("www", "www", "A", address, **more)


def runs(project, *arguments):
    return json.loads(ok(project, "history", "-json", *arguments))["runs"]


def undo(project, *arguments, code=0):
    result = project.run("undo", "-auto-approve", *arguments)
    assert result.code == code, result.output
    return result.text


def test_a_run_keeps_who_when_the_change_and_both_values(project, aws):
    apply(project, aws, www(OLD), MAIL)
    apply(project, aws, www(NEW), MAIL)
    comment = re.search(rb"<Comment>(.*)</Comment>", aws.log.writes[-1].body)[1].decode()
    project.apply()

    last, first = runs(project)

    assert first["created_zones"] == ["example.com"] and len(first["changes"]) == 2
    assert last["id"] in comment and "@" in last["who"] and last["operation"] == "apply"
    (change,), (change_id,) = last["changes"], last["change_ids"]
    assert OLD in str(change["before"]) and NEW in str(change["after"])
    assert aws.route53.get_change(Id=change_id)["ChangeInfo"]["Status"] == "INSYNC"
    assert [len(run["changes"]) for run in runs(project, "WWW.example.com.")] == [1, 1]
    assert runs(project, "other.example.com") == []
    assert f"{OLD} -> {NEW}" in ok(project, "history")


@pytest.mark.parametrize("backend", ["", S3], ids=["local", "s3"])
def test_undo_puts_records_and_state_back_while_the_files_are_broken(project, aws, backend):
    Remote(aws)
    apply(project, aws, backend, www(OLD), MAIL)
    before = live(aws)
    apply(project, aws, backend, record("www", "www", "CNAME", "example.org"), record("new", "new", "A", NEW))
    write(project, backend, 'resource "aws_route53_record" "oops" {\n<<<<<<< HEAD\n')
    aws.log.clear()

    assert "the next apply will make it again" in undo(project)

    assert live(aws) == before and len(aws.log.batches) == 1
    write(project, backend, www(OLD), MAIL)
    assert project.plan().is_empty


def test_an_undo_can_be_undone_and_an_older_run_can_be_named(project, aws):
    apply(project, aws, www(OLD))
    apply(project, aws, www(NEW))
    apply(project, aws, www(NEW), MAIL)
    undo(project, runs(project)[1]["id"])
    assert live(aws) == {"www A": [OLD], "example.com MX": ["10 www.example.com"]}
    undo(project)
    assert project.plan().is_empty


def test_an_overwritten_value_comes_back_and_stays_unmanaged(project, aws):
    aws.put(aws.create_zone("example.com"), "example.com", "TXT", '"v=spf1 -all"', ttl=77)
    before = aws.record_sets("example.com")
    taker = record("txt", "", "TXT", "token", allow_overwrite=True, zone_id=LOOKED_UP_ID)
    apply(project, aws, taker, zone=LOOKED_UP)
    undo(project)
    assert aws.record_sets("example.com") == before and labels(project) == []


def test_a_record_changed_since_is_left_alone(project, aws):
    apply(project, aws, www(OLD), MAIL)
    apply(project, aws, www(NEW))
    aws.put("example.com", "www.example.com", "A", "192.0.2.99")
    assert re.search(r"www\.example\.com.*Someone has changed it since", undo(project, code=2))
    assert live(aws) == {"www A": ["192.0.2.99"], "example.com MX": ["10 www.example.com"]}


@pytest.mark.parametrize(("answer", "code", "address"), [("yes\n", 0, OLD), ("no\n", 1, NEW), ("", 1, NEW)])
def test_it_asks_first(project, aws, answer, code, address):
    apply(project, aws, www(OLD))
    apply(project, aws, www(NEW))
    result = project.run("undo", stdin=answer)
    assert f"{NEW} -> {OLD}" in result.stdout
    assert (result.code, live(aws)) == (code, {"www A": [address]})


def test_a_destroyed_zone_is_offered_as_a_zone_file(project, aws):
    apply(project, aws, www(OLD), zone=ZONE.replace("}", "\n force_destroy = true\n}").replace("{", "{\n"))
    aws.put("example.com", "by-hand.example.com", "A", NEW)
    project.destroy()

    command = re.search(r"trueup (export -run=\S+ [\w.]*\w)", undo(project, code=2))[1]

    assert aws.zones() == []
    project.write("old.zone", ok(project, *command.split()))
    (project.dir / "main.tf").unlink()
    ok(project, "adopt", "example.com", "-from=old.zone", "-out=zone.tf")
    project.apply()
    assert live(aws) == {"www A": [OLD], "by-hand A": [NEW]}


def test_sensitive_values_are_hidden_after_they_left_the_state(project, aws):
    for text in ("first-secret", "second-secret"):
        apply(project, aws, record("key", "key", "TXT", Raw(f'sensitive("{text}")')))
    apply(project, aws)
    shown = ok(project, "history") + ok(project, "history", "-json") + undo(project)
    assert "key.example.com" in shown and "-secret" not in shown
    assert live(aws) == {"key TXT": ['"second-secret"']}


def test_an_apply_goes_on_where_iam_denies_the_history(project, aws):
    remote = Remote(aws)
    aws.fault("PutObject", "AccessDenied", times=None, match=lambda request: ".history" in request.path)
    assert "The history is kept on this machine" in apply(project, aws, S3, www(OLD)).text
    assert remote.keys() == ["dns.tfstate"] and len(runs(project)) == 1


def test_the_oldest_runs_expire(project, aws):
    apply(project, aws, www(OLD))
    (first,) = (folder := project.dir / "terraform.tfstate.history").iterdir()
    for number in range(KEPT_RUNS):
        (folder / f"20200101-000000-{number:03}.00000001.gz").write_bytes(first.read_bytes())
    apply(project, aws, www(NEW))
    kept = sorted(path.name for path in folder.iterdir())
    assert len(kept) == KEPT_RUNS and kept[0].startswith("20200101-000000-002")


def test_a_state_whose_runs_changed_no_record_has_nothing_to_undo(project, aws):
    apply(project, aws)
    assert "The history is empty" in refused(project, "undo", "-auto-approve")


def test_what_cannot_be_undone_is_explained(project, aws):
    write(project)
    assert "history" in refused(project, "undo", "-auto-approve")
    apply(project, aws, www(OLD))
    assert "trueup history" in refused(project, "undo", "-auto-approve", "yesterday")
    (file,) = (project.dir / "terraform.tfstate.history").iterdir()
    file.write_bytes(file.read_bytes()[:40])
    assert file.name in refused(project, "undo", "-auto-approve")
    apply(project, aws, www(NEW))
    undo(project)
    assert live(aws) == {"www A": [OLD]}


def test_a_pass_of_watch_can_be_undone(project, aws):
    scene = test_watch.Scene(project, aws)
    scene.apply(test_watch.record("www"))
    scene.move(NEW)
    scene.once()
    assert runs(project)[0]["operation"] == "watch" and live(aws) == {"www A": [NEW]}
    undo(project)
    scene.move(OLD)
    assert live(aws) == {"www A": [OLD]} and project.plan().is_empty


def test_a_broken_variables_file_does_not_stop_an_undo(project, aws):
    for address in (OLD, NEW):
        project.write("terraform.tfvars", f'ip = "{address}"')
        apply(project, aws, 'variable "ip" {}\n', www(Raw("var.ip")))
    project.write("terraform.tfvars", "<<<<<<< HEAD\n")
    assert "terraform.tfvars line 1" in undo(project)
    assert live(aws) == {"www A": [OLD]}


def test_the_history_goes_with_a_migrated_state(project, aws, monkeypatch):
    Remote(aws)
    monkeypatch.setenv("TF_HTTP_PASSWORD", "open-sesame")
    apply(project, aws, www(OLD))
    with HttpServer() as server:
        for number, backend in enumerate([S3, http(server), ""], 2):
            write(project, backend, www(OLD))
            ok(project, "init", "-force-copy")
            apply(project, aws, backend, www(f"192.0.2.{number}"))
            assert len(runs(project)) == number
    undo(project)
    assert live(aws) == {"www A": ["192.0.2.3"]}


def test_a_migration_goes_on_where_iam_denies_the_history(project, aws):
    Remote(aws)
    apply(project, aws, www(OLD))
    aws.fault("PutObject", "AccessDenied", times=None, match=lambda request: ".history" in request.path)
    write(project, S3, www(OLD))
    ok(project, "init", "-force-copy")
    assert project.plan().is_empty and len(runs(project)) == 1


@pytest.mark.real
def test_undo_leaves_a_record_whose_address_was_released(project, aws):
    write(project, 'resource "aws_eip" "ip" {}\n', records("web", "aws_eip.ip"))
    project.init()
    project.apply()
    (released,) = live(aws)["web A"]
    project.apply("-replace=aws_eip.ip", check=False)

    before = live(aws)

    said = undo(project, code=2)

    assert f"A is not put back. It would go back to {released}. The account no longer has" in said
    assert f"CNAME is not put back. It would go back to ec2-{released.replace('.', '-')}" in said
    assert live(aws) == before

    aws.deny("DescribeAddresses")
    assert "EC2 did not say whether the account still has" in undo(project)
    assert live(aws)["web A"] == [released]


@pytest.mark.real
def test_an_address_that_is_kept_in_another_region_is_not_called_released(project, aws):
    west = 'provider "aws" {\n alias = "west"\n region = "eu-west-1"\n}\n'
    kept = west + 'resource "aws_eip" "ip" { provider = aws.west }\n'
    write(project, kept)
    project.init()
    apply(project, aws, kept, www(Raw("aws_eip.ip.public_ip")))
    apply(project, aws, kept, www(NEW))
    assert "may be released" not in undo(project)
