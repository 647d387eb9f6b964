"""The local backend's files: serials, backups, modes, the lock and failed writes."""

import json
import os
import resource as limits
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.unit.state.samples import FULL, resource, state_text
from trueup.backends.base import Unsaved
from trueup.backends.local import LocalBackend
from trueup.diagnostics import Error
from trueup.state.format import parse
from trueup.state.limits import MAX_BYTES
from trueup.state.model import State, StoredOutput

STATE, BACKUP = Path("terraform.tfstate"), Path("terraform.tfstate.backup")
TRY_LOCK = "import fcntl; fcntl.lockf(open('terraform.tfstate', 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB)"


@pytest.fixture(autouse=True)
def _inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(backend, value):
    state = backend.read()
    state.outputs["value"] = StoredOutput(value)
    backend.write(state)
    return state


def is_locked():
    """As Terraform would find it."""
    return (
        b"BlockingIOError"
        in subprocess.run([sys.executable, "-S", "-c", TRY_LOCK], capture_output=True).stderr
    )


@contextmanager
def files_up_to(size):
    before = limits.getrlimit(limits.RLIMIT_FSIZE)
    limits.setrlimit(limits.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        limits.setrlimit(limits.RLIMIT_FSIZE, before)


def test_the_serial_rises_only_with_the_content():
    backend = LocalBackend()
    states = [write(backend, value) for value in (1, 1, True, "1")]
    assert [state.serial for state in states] == [1, 1, 2, 3]
    assert {state.lineage for state in states} == {json.loads(STATE.read_text())["lineage"]} != {""}


def test_the_backup_is_the_state_from_before_the_run():
    STATE.write_bytes(FULL)
    STATE.chmod(0o644)
    backend = LocalBackend()
    with backend.lock("apply"):
        backend.write(backend.read())
        assert not BACKUP.exists()
        write(backend, 1)
        write(backend, 2)
    assert BACKUP.read_bytes() == FULL
    assert {p.name: p.stat().st_mode & 0o777 for p in Path().iterdir()} == {
        STATE.name: 0o600,
        BACKUP.name: 0o600,
    }


def test_a_lock_alone_leaves_no_file():
    backend = LocalBackend()
    with backend.lock("plan"):
        assert backend.read() == State()
        info = json.loads(Path(".terraform.tfstate.lock.info").read_text())
        assert list(info) == ["ID", "Operation", "Info", "Who", "Version", "Created", "Path"]
    assert os.listdir() == []


def test_the_lock_outlasts_writes_and_other_readers():
    backend = LocalBackend()
    with backend.lock("apply"):
        write(backend, 1)
        STATE.read_bytes()
        assert is_locked()
        with pytest.raises(Error, match="Operation: apply"), LocalBackend().lock("plan"):
            pass
    assert not is_locked()


def test_one_who_opened_the_file_and_waits_sees_the_last_write():
    STATE.write_bytes(FULL)
    backend = LocalBackend()
    with STATE.open() as waiting:
        with backend.lock("apply"):
            write(backend, "new")
        assert json.load(waiting)["outputs"]["value"]["value"] == "new"


def test_a_link_stays_a_link():
    Path("real").write_bytes(FULL)
    STATE.symlink_to("real")
    backend = LocalBackend()
    with backend.lock("apply"):
        write(backend, 1)
    assert STATE.is_symlink() and json.loads(Path("real").read_text())["serial"] == 42


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_only_a_regular_file_is_a_state(make):
    make(STATE)
    with pytest.raises(Error, match="not a regular file"):
        LocalBackend()


def test_a_state_over_the_limit_is_refused_unread():
    with STATE.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(Error, match="over the limit of 1 GiB"):
        LocalBackend().read()


def test_a_failed_write_is_rescued_without_overwriting_an_earlier_rescue():
    STATE.write_bytes(FULL)
    Path("errored.tfstate").write_text("earlier")
    backend = LocalBackend(backup_path="absent/backup")
    with pytest.raises(Error, match=r"trueup state push errored\.1\.tfstate"):
        write(backend, 1)
    assert parse(Path("errored.1.tfstate").read_bytes(), "").outputs["value"].value == 1
    assert (STATE.read_bytes(), Path("errored.tfstate").read_text()) == (FULL, "earlier")

    os.mkdir("absent")
    write(backend, 2)
    assert not Path("errored.1.tfstate").exists()


def test_with_no_room_the_old_state_stays_whole_and_the_new_is_handed_back():
    STATE.write_text(before := state_text(resource("a")))
    backend = LocalBackend()
    with pytest.raises(Unsaved) as caught, backend.lock("apply"), files_up_to(1 << 20):
        write(backend, "x" * (1 << 20))
    assert json.loads(caught.value.state)["serial"] == 4
    assert STATE.read_text() == before
    assert sorted(os.listdir()) == [STATE.name, BACKUP.name]
