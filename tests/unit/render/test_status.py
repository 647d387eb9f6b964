import time

import pytest

from trueup.activity import Count, Wait
from trueup.render.status import fitted, status_text


def count(done, total, seconds=0, **options):
    made = Count("Reading", total, seconds, **options)
    made.began, made.done = 0, done
    return made


@pytest.mark.parametrize(
    ("counts", "text"),
    [
        ([], ""),
        ([count(0, 0)], ""),
        ([count(1, 4)], "Reading: 1 of 4, about 30 s left"),
        ([count(1, 4, is_even=False)], "Reading: 1 of 4"),
        ([count(50, 100, 40)], "Reading: 50 of 100, about 20 s left"),
        ([count(10, 100, 40)], "Reading: 10 of 100, about 90 s left"),  # slower than expected
        ([count(1, 50, 5, is_even=False)], "Reading: 1 of 50, about 5 s left"),  # too few to tell a pace
        ([count(0, 100, 600)], "Reading: 0 of 100, about 10 min left"),
        ([count(1, 4), count(2, 3)], "Reading: 3 of 7, about 30 s left"),
        ([count(10**6, 3 * 10**6, in_bytes=True)], "Reading: 1.0 MB of 3.0 MB, about 20 s left"),
        ([count(10**6, 0, in_bytes=True)], "Reading: 1.0 MB"),
    ],
)
def test_counts_after_ten_seconds(counts, text):
    assert status_text(counts, [], 10) == text


def test_waits_are_named_once_and_only_when_they_last():
    waits = [Wait("INSYNC"), Wait("INSYNC"), Wait("a reply", patience=60)]
    assert status_text([], waits, 10) == "Still waiting for INSYNC"
    assert status_text([count(0, 4)], waits, 10) == "Reading: 0 of 4; waiting for INSYNC"
    assert status_text([], map(Wait, "abcde"), 10) == "Still waiting for a and b and c and 2 more"


def test_a_wait_with_an_end_is_counted_down():
    wait = Wait("cached answers", until=time.time() + 170.5)
    assert status_text([], [wait], wait.ends - 100.5) == "Still waiting for cached answers (1m40s left)"


@pytest.mark.parametrize(("columns", "height"), [(20, 5), (40, 24), (200, 2)])
def test_rows_fit_the_terminal_and_hold_no_control_characters(columns, height):
    rows = fitted(["Reading zones: 4 of 160; waiting for INSYNC", "a\x1b[2J\n" + "b" * 300], columns, height)
    assert rows[0].startswith("Reading zones") and len(rows) < height
    assert all(len(row) < columns and row.isprintable() for row in rows)
