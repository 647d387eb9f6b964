"""A run that has lost its lock, or took none, overwrites nobody."""

import hashlib
import json

import pytest

from tests.support.project import ok, refused
from tests.unit.state.samples import Remote
from trueup.sandbox.wire import AwsError, error_reply

FILE, TABLE = "use_lockfile = true", 'dynamodb_table = "locks"'
THEIR_ENTRY = "dns.tfstate.journal/00000009-00000000"


def s3(more=FILE):
    body = f'bucket = "states"\nkey = "dns.tfstate"\nuse_path_style = true\n{more}'
    return f'terraform {{\n backend "s3" {{\n{body}\n}}\n}}\n'


def zone(name):
    return f'resource "aws_route53_zone" "{name}" {{ name = "{name}.example" }}\n'


def names(state):
    return [resource["name"] for resource in state["resources"]]


def rescued(project):
    return names(json.loads((project.dir / "errored.tfstate").read_text()))


def is_state(request):
    return request.path.endswith("/dns.tfstate")


def holder(remote):
    return json.loads(remote.items().get("states/dns.tfstate") or remote.get("dns.tfstate.tflock"))["ID"]


def ignore_conditions(request):
    request.headers.pop("if-match", None)
    request.headers.pop("if-none-match", None)


def refuse_conditions(code, status):
    def action(request):
        if "if-match" in request.headers or (is_state(request) and "if-none-match" in request.headers):
            reply = error_reply(request, AwsError(code))
            reply.status = status
            return reply
        return None

    return action


STORES = {
    "S3": lambda request: None,
    "ignores": ignore_conditions,
    "lacks": refuse_conditions("NotImplemented", 501),
    "misjudges": refuse_conditions("PreconditionFailed", 412),
}


@pytest.fixture
def remote(aws):
    return Remote(aws)


@pytest.fixture
def rival(project):
    return project.at("../rival")


def overtake(rival, remote):
    def action(request):
        ok(rival, "force-unlock", "-force", holder(remote))
        rival.apply(check=False)

    return action


def stage(project, rival, lock=FILE):
    project.write("main.tf", s3(lock) + zone("a"))
    rival.write("main.tf", s3(lock) + zone("b"))


@pytest.mark.parametrize(("lock", "store"), [(TABLE, "S3"), *((FILE, store) for store in STORES)])
def test_a_slow_run_whose_lock_was_forced_open_fails(project, rival, remote, aws, lock, store):
    stage(project, rival, lock)
    aws.fault("*", STORES[store], times=None, match=lambda r: r.operation in ("PutObject", "DeleteObject"))
    aws.fault("CreateHostedZone", overtake(rival, remote))
    message = refused(project, "apply", "-auto-approve")
    assert "Failed to save the state" in message and "Do not push it" in message
    assert names(remote.state()) == ["b"] and rescued(project) == ["a"]
    digests = [hashlib.md5(remote.get()).hexdigest()] if lock == TABLE else []
    assert list(remote.items().values()) == digests
    refused(project, "state", "push", "errored.tfstate")
    assert rival.plan().is_empty and remote.locks() == []


@pytest.mark.parametrize("after", [False, True], ids=["request is slow", "reply is slow"])
def test_a_run_is_overtaken_during_the_upload_itself(project, rival, remote, aws, after):
    stage(project, rival, TABLE)
    aws.fault("PutObject", overtake(rival, remote), after=after, skip=1, match=is_state)
    result = project.run("apply", "-auto-approve")
    assert result.code == (0 if after else 1), result.output
    assert (project.dir / "errored.tfstate").exists() != after
    assert names(remote.state()) == ["b"] and rival.plan().is_empty


def test_the_loser_leaves_the_winners_lock_and_journal_and_starts_no_write(project, remote, aws):
    project.write(
        "main.tf", s3() + zone("a") + zone("b").replace('"b.example"', '"${aws_route53_zone.a.id}.example"')
    )

    def take_over(request):
        remote.put(b'{"ID": "theirs"}', "dns.tfstate.tflock")
        remote.put(b'{"version": 1}', THEIR_ENTRY)

    aws.fault("CreateHostedZone", take_over)
    assert "taken the lock" in refused(project, "apply", "-auto-approve")
    assert aws.zones() == ["a.example"] and rescued(project) == ["a"] and names(remote.state()) == []
    assert holder(remote) == "theirs" and remote.get(THEIR_ENTRY)


def test_a_lock_that_nobody_else_took_stops_nothing(project, rival, remote, aws):
    stage(project, rival)
    aws.fault("CreateHostedZone", lambda _: ok(rival, "force-unlock", "-force", holder(remote)) and None)
    project.apply()
    assert remote.keys() == ["dns.tfstate"]


def test_a_run_with_no_lock_clears_only_the_entries_that_it_knows(project, remote, aws):
    project.write("main.tf", s3("") + zone("a"))
    aws.fault("CreateHostedZone", lambda _: remote.put(b"{}", THEIR_ENTRY))
    project.apply(check=False)
    assert remote.keys() == ["dns.tfstate", THEIR_ENTRY]


@pytest.mark.parametrize("retries", [0, 2])
def test_an_upload_whose_reply_was_lost_is_no_conflict(project, remote, aws, retries):
    project.write("main.tf", s3(f"{TABLE}\nmax_retries = {retries}") + zone("a"))
    sent = set()

    def drop_first_try(request):
        is_first = request.body not in sent
        sent.add(request.body)
        return "drop" if is_first else None

    aws.fault("PutObject", drop_first_try, after=True, times=None, match=is_state)
    project.apply()
    assert len(sent) == 2 and not (project.dir / "errored.tfstate").exists()
    assert list(remote.items().values()) == [hashlib.md5(remote.get()).hexdigest()]


@pytest.mark.parametrize(("lock", "operation"), [(FILE, "DeleteObject"), (TABLE, "DeleteItem")])
def test_a_repeated_release_leaves_the_next_runs_lock(project, remote, aws, lock, operation):
    project.write("main.tf", s3(lock))

    def next_run(request):
        info = '{"ID": "theirs"}'
        if lock == FILE:
            remote.put(info, "dns.tfstate.tflock")
        else:
            remote.db.put_item(
                TableName="locks", Item={"LockID": {"S": "states/dns.tfstate"}, "Info": {"S": info}}
            )
        return "drop"

    aws.fault(operation, next_run, after=True)
    project.plan()
    assert aws.log.counts[operation] == 2 and holder(remote) == "theirs"


def test_an_object_of_no_bytes_is_damaged(project, remote, aws):
    project.write("main.tf", s3() + zone("a"))
    project.apply()
    project.write("copy.json", remote.get().decode())
    remote.put(b"")
    message = refused(project, "apply", "-auto-approve")
    assert "The state is damaged" in message and "0 bytes" in message
    assert aws.zones() == ["a.example"] and remote.get() == b""
    ok(project, "state", "push", "-force", "copy.json")
    assert project.plan().is_empty
    remote.put(b"", THEIR_ENTRY)
    assert "The journal is damaged" in refused(project, "apply", "-auto-approve")


@pytest.mark.parametrize("way", ["-lock=false", "the file is deleted"])
def test_a_local_run_overwrites_nobody_either(project, rival, aws, way):
    state = project.dir / "terraform.tfstate"
    project.write("main.tf", zone("a"))
    rival.write("main.tf", zone("b"))

    def meanwhile(request):
        if way == "-lock=false":
            rival.apply(f"-state={state}", way, check=False)
        else:
            state.unlink()
            state.with_suffix(".tfstate.journal").unlink()
            rival.apply(f"-state={state}", check=False)

    aws.fault("CreateHostedZone", meanwhile)
    assert "Do not push it" in refused(project, "apply", "-auto-approve")
    assert names(project.state()) == ["b"] and rescued(project) == ["a"]
