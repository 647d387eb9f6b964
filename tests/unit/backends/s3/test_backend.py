"""The S3 backend's objects, locks and digest, and how it meets failures."""

import base64
import hashlib

import pytest
from botocore.exceptions import IncompleteReadError
from botocore.response import StreamingBody

from tests.unit.state.samples import FULL, Remote
from trueup.backends.s3.backend import S3Workspaces
from trueup.diagnostics import Error
from trueup.environment import Environment
from trueup.state.model import State, StoredOutput

FILE, TABLE = {"use_lockfile": True}, {"dynamodb_table": "locks"}
DIGEST = "states/dns.tfstate-md5"


@pytest.fixture
def remote(aws, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Remote(aws)


def workspaces(**settings):
    return S3Workspaces(
        {"bucket": "states", "key": "dns.tfstate", "max_retries": 0, **settings}, Environment.read()
    )


def backend(**settings):
    return workspaces(**settings).open("default")


def deny_missing_keys(remote, aws):
    """As S3 does where ListBucket is not allowed."""
    aws.fault(
        "GetObject",
        lambda request: None if request.path.removeprefix("/states/") in remote.keys() else "AccessDenied",  # noqa: SIM118
        times=None,
    )


def holding(value):
    return State(outputs={"value": StoredOutput(value)})


def test_a_run_takes_both_locks_and_leaves_the_state_and_its_digest(remote):
    store = backend(**FILE, **TABLE)
    with store.lock("apply"):
        assert remote.get("dns.tfstate.tflock").decode() == remote.items()["states/dns.tfstate"]
        assert store.read() == State()
        store.write(holding(1))
    assert remote.keys() == ["dns.tfstate"]
    assert remote.items() == {DIGEST: hashlib.md5(remote.get()).hexdigest()}


def test_the_file_lock_is_given_back_when_the_table_is_taken(remote):
    with backend(**TABLE).lock("apply"):
        with pytest.raises(Error, match="locked by another run"), backend(**FILE, **TABLE).lock("plan"):
            pass
        assert remote.locks() == ["states/dns.tfstate"]


@pytest.mark.parametrize(("settings", "operation"), [(FILE, "PutObject"), (TABLE, "PutItem")])
def test_a_lock_whose_reply_was_lost_is_neither_a_rival_nor_left_behind(remote, aws, settings, operation):
    aws.fault(operation, "drop", after=True)
    with backend(**settings, max_retries=1).lock("apply"):
        assert aws.log.counts[operation] == 2 and remote.locks()
    aws.fault(operation, "drop", after=True)
    with backend(**settings).lock("apply"):
        assert remote.locks()
    assert remote.locks() == []


@pytest.mark.parametrize(("settings", "operation"), [(FILE, "DeleteObject"), (TABLE, "DeleteItem")])
@pytest.mark.parametrize("retries", [0, 1])
def test_a_release_whose_reply_was_lost_is_done(remote, aws, settings, operation, retries):
    aws.fault(operation, "drop", after=True)
    with backend(**settings, max_retries=retries).lock("apply"):
        aws.deny("ListObjectsV2")
        deny_missing_keys(remote, aws)
    assert remote.locks() == []


@pytest.mark.parametrize("settings", [FILE, TABLE])
def test_a_lock_that_may_have_been_taken_is_named(remote, aws, settings):
    aws.fault("*", "drop", after=True, times=None)
    with pytest.raises(Error) as caught, backend(**settings).lock("apply"):
        pass
    aws.clear_faults()
    backend(**settings).force_unlock(caught.value.diagnostics[0].detail.split("trueup force-unlock ")[1])
    assert remote.locks() == []


def test_a_lock_that_was_released_before_its_holder_could_be_read_is_taken(remote, aws):
    remote.put(b'{"ID": "theirs"}', key := "dns.tfstate.tflock")
    aws.fault("GetObject", lambda _: remote.s3.delete_object(Bucket="states", Key=key))
    with backend(**FILE).lock("apply"):
        assert b"trueup" in remote.get(key)


def test_a_missing_state_that_is_denied_is_empty_only_if_a_listing_shows_that(remote, aws):
    deny_missing_keys(remote, aws)
    assert backend().read() == State()
    aws.deny("ListObjectsV2")
    with pytest.raises(Error, match="AWS denied the request"):
        backend().read()


def test_a_digest_that_may_not_be_deleted_is_overwritten(remote, aws):
    aws.deny("DeleteItem")
    store = backend(**TABLE)
    for value in (1, 2):
        store.write(holding(value))
        assert remote.items() == {DIGEST: hashlib.md5(remote.get()).hexdigest()}


def test_a_lock_that_was_taken_over_is_reported_and_left(remote):
    with pytest.raises(Error, match="now has the id theirs"), backend(**FILE).lock("apply"):
        remote.put(b'{"ID": "theirs"}', "dns.tfstate.tflock")
    assert remote.locks() == ["dns.tfstate.tflock"]


def test_a_failed_release_hides_no_other_error(remote, aws):
    aws.deny("DeleteObject")
    with pytest.raises(Error) as caught, backend(**FILE).lock("apply"):
        raise Error("First")
    first, second = caught.value.diagnostics
    assert first.title == "First" and "trueup force-unlock " in second.detail


def test_a_lock_that_cannot_be_read_can_still_be_forced(remote):
    remote.put(b"junk", "dns.tfstate.tflock")
    store = backend(**FILE)
    with pytest.raises(Error, match="force-unlock unknown"), store.lock("apply"):
        pass
    store.force_unlock("unknown")
    assert remote.locks() == []


def test_a_state_that_differs_from_its_digest_is_refused(remote, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    store = backend(**TABLE)
    store.write(holding(1))
    remote.s3.delete_object(Bucket="states", Key="dns.tfstate")
    with pytest.raises(Error, match=r"(?s)does not match its digest.*aws dynamodb delete-item"):
        store.read()


def test_a_reader_needs_no_access_to_the_table(remote, aws):
    backend(**TABLE).write(holding(1))
    assert backend(dynamodb_table="absent").read().outputs == holding(1).outputs
    aws.deny("GetItem")
    assert backend(**TABLE).read().outputs == holding(1).outputs


def test_a_failed_digest_write_locks_nobody_out(remote, aws):
    store = backend(**TABLE)
    store.write(holding(1))
    aws.deny("PutItem")
    store.write(holding(2))
    assert remote.items() == {}
    assert store.read().outputs == holding(2).outputs


@pytest.mark.parametrize("fault", ["AccessDenied", "InternalError", "drop"])
def test_a_failed_read_is_not_an_empty_state(remote, aws, fault):
    remote.put(FULL)
    aws.fault("GetObject", fault)
    with pytest.raises(Error, match=r"read s3://states/dns\.tfstate"):
        backend().read()


def test_a_download_that_breaks_off_is_repeated(remote, aws, monkeypatch):
    remote.put(FULL)
    read, failures = StreamingBody.read, [IncompleteReadError(actual_bytes=1, expected_bytes=len(FULL))]

    def break_once(body, amt=None):
        if failures:
            body.close()
            raise failures.pop()
        return read(body, amt)

    monkeypatch.setattr(StreamingBody, "read", break_once)
    assert backend().load() == FULL and aws.log.counts["GetObject"] == 2


def test_a_missing_bucket_is_not_an_empty_state(remote):
    with pytest.raises(Error, match="NoSuchBucket"):
        backend(bucket="absent").read()


def test_keys_that_expired_are_looked_up_again(remote, aws, tmp_path):
    keys = tmp_path / "keys"
    keys.write_text("[dns]\naws_access_key_id = first\naws_secret_access_key = secret\n")
    store = backend(profile="dns", shared_credentials_files=[str(keys)])
    store.read()
    keys.write_text(keys.read_text().replace("first", "renewed"))
    aws.fault("*", "ExpiredToken", times=None, match=lambda request: request.access_key != "renewed")
    store.write(holding(1))
    assert remote.state()["serial"] == 1


def test_the_journal_is_read_in_order_from_another_machine(remote, aws):
    remote.put(FULL)
    aws.fault("ListObjectsV2", "AccessDenied", match=lambda r: r.params["prefix"] != "dns.tfstate")
    entries = [{"number": number} for number in range(12)]
    for part in (entries[:9], entries[9:]):
        journal = backend().journal
        for entry in part:
            journal.append(entry)
    journal = backend().journal
    assert journal.entries() == entries
    journal.clear()
    assert remote.keys() == ["dns.tfstate"]


def test_entries_that_cannot_be_deleted_are_neither_listed_nor_read_again(remote, aws):
    remote.put(FULL)
    aws.deny("DeleteObject")
    requests = []
    for run in range(3):
        start, journal = len(aws.log.requests), backend().journal
        assert journal.entries() == []
        for _ in range(3):
            journal.append({"run": run})
        assert backend().journal.entries() == [{"run": run}] * 3
        journal.clear()
        requests.append(len(aws.log.requests) - start)
    assert requests[1] == requests[2]
    assert aws.log.requests[-3].params["start-after"] == remote.keys()[-4]
    aws.clear_faults()
    journal = backend().journal
    journal.append({})
    journal.clear()
    assert remote.keys() == ["dns.tfstate"]


def test_the_first_format_of_the_list_of_deleted_entries_is_read(remote):
    for number in range(1, 5):
        line = b'{"version":1,"lineage":"","serial":0,"entry":{"number":%d}}\n' % number
        remote.put(line, f"dns.tfstate.journal/0000000{number}-0")
    marker = "dns.tfstate.journal/-deleted"
    remote.put(b'{"version": 1, "through": "00000001-0", "others": ["00000003-0"]}', marker)
    assert backend().journal.entries() == [{"number": 2}, {"number": 4}]
    remote.put(b'{"version": 2}', marker)
    with pytest.raises(Error, match="newer trueup"):
        backend().journal.entries()


@pytest.mark.parametrize("after", [False, True])
def test_a_journal_goes_on_in_order_on_the_machine_when_an_upload_fails(remote, aws, after):
    remote.put(FULL)
    aws.fault("PutObject", "drop", after=after, skip=1)
    entries, journal = [{"number": number} for number in range(4)], backend().journal
    for entry in entries:
        journal.append(entry)
    assert [each.title for each in journal.warnings()] == ["The journal is kept on this machine"]
    journal = backend().journal
    assert journal.entries() == entries
    journal.clear()
    assert backend().journal.entries() == [] and remote.keys() == ["dns.tfstate"]


def test_a_journal_that_may_only_be_read_is_finished_once(remote, aws):
    backend().journal.append({})
    aws.deny("PutObject")
    aws.deny("DeleteObject")
    journal = backend().journal
    assert journal.entries() == [{}]
    journal.clear()
    assert "aws s3 rm --recursive s3://states/dns.tfstate.journal/" in journal.warnings()[0].detail
    assert backend().journal.entries() == []


@pytest.mark.parametrize(
    ("prefix", "key"), [("env:", "env:/a/dns.tfstate"), ("x/y", "x/y/a/dns.tfstate"), ("", "a/dns.tfstate")]
)
def test_only_states_count_as_workspaces(remote, prefix, key):
    found = workspaces(**FILE, workspace_key_prefix=prefix)
    found.open("a").write(holding(1))
    assert remote.keys() == [key]
    remote.put(b"", key.replace("a/dns", "b/other"))
    with (store := found.open("c")).lock("apply"):
        store.journal.append({})
        assert found.names() == ["default", "a"]


@pytest.mark.parametrize(
    ("settings", "header", "value"),
    [
        ({}, "x-amz-server-side-encryption", "AES256"),
        ({"kms_key_id": "alias/k"}, "x-amz-server-side-encryption-aws-kms-key-id", "alias/k"),
        ({"acl": "bucket-owner-full-control"}, "x-amz-acl", "bucket-owner-full-control"),
        (
            {"sse_customer_key": (key := base64.b64encode(b"k" * 32).decode())},
            "x-amz-server-side-encryption-customer-key",
            key,
        ),
    ],
)
def test_the_lock_the_journal_and_the_state_are_all_protected(remote, aws, settings, header, value):
    store = backend(**FILE, encrypt=True, **settings)
    with store.lock("apply"):
        store.journal.append({})
        store.write(holding(1))
    assert [r.headers.get(header) for r in aws.log.requests if r.operation == "PutObject"] == [value] * 3


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"bucket": ""}, 'needs "bucket"'),
        ({"key": "/a"}, "slash"),
        ({"endpoint": "a", "endpoints": {"s3": "b"}}, "not both"),
        ({"assume_role": {}}, "needs a role_arn"),
        ({"encrypt": True, "sse_customer_key": "short"}, "32 bytes"),
    ],
)
def test_invalid_settings(settings, cause):
    with pytest.raises(Error, match=cause):
        workspaces(**settings)
