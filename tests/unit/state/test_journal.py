"""The journal's format, and what a crash can do to it."""

import re
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from tests.unit.state.samples import FIXTURES, state_text
from trueup.backends.local import LocalBackend
from trueup.diagnostics import Error

VERSION_1 = (FIXTURES / "journal-v1.jsonl").read_bytes()
ENTRIES = [
    {"intent": "create", "reference": "a1", "weight": Decimal("0.1")},
    {"result": ["Z1", None, "café"]},
]


@pytest.fixture
def backend(tmp_path):
    (tmp_path / "state").write_text(state_text())
    return LocalBackend(tmp_path / "state")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "state.journal"


def test_version_1_is_still_read(backend, file):
    file.write_bytes(VERSION_1)
    assert backend.journal.entries() == ENTRIES


def test_entries_are_stamped_with_the_stored_state(backend, file):
    backend.journal.append(ENTRIES[0])
    state = backend.read()
    state.extra = {"changed": True}
    backend.write(state)
    backend.journal.append(ENTRIES[1])
    assert re.sub(rb'"run":\{.*?\},', b"", file.read_bytes()) == VERSION_1  # 0.1.0 named no run
    assert file.stat().st_mode & 0o777 == 0o600
    backend.journal.clear()
    assert not file.exists()


def test_a_line_that_was_cut_short_is_dropped(backend, file):
    file.write_bytes(VERSION_1[:-5])
    assert backend.journal.entries() == ENTRIES[:1]
    backend.journal.append({"next": 1})
    assert backend.journal.entries() == [ENTRIES[0], {"next": 1}]


def test_threads_do_not_mix_their_lines(backend):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: backend.journal.append({"n": n}), range(40)))
    assert sorted(entry["n"] for entry in backend.journal.entries()) == list(range(40))


@pytest.mark.parametrize(
    ("old", "new", "title"),
    [
        (b'"version":1', b'"version":2', "Unsupported journal version"),
        (b'"first"', b'"other"', "belongs to another state"),
        (b'"entry"', b"entry", "The journal is damaged: Entry 1"),
    ],
)
def test_a_journal_that_cannot_be_trusted_is_refused(backend, file, old, new, title):
    file.write_bytes(VERSION_1.replace(old, new, 1))
    with pytest.raises(Error, match=title):
        backend.journal.entries()


def test_a_save_is_not_taken_for_a_lost_lock_by_a_thread_that_appends(backend):
    with backend.lock("apply"), ThreadPoolExecutor(1) as pool:
        state = backend.read()
        appended = [pool.submit(backend.journal.append, {"n": n}) for n in range(300)]
        while not appended[-1].done():
            state.extra = {"serial_before": state.serial}
            backend.write(state)
        assert [future.exception() for future in appended] == [None] * 300
