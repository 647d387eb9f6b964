import threading
from functools import partial

import pytest

from trueup.concurrency import Jobs, Pool, map_or_errors, map_or_raise, sleep
from trueup.diagnostics import Error


def halve(number):
    if number % 2:
        raise Error(f"{number} is odd")
    return number // 2


@pytest.fixture
def no_threads(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    return partial(monkeypatch.setattr, threading.Thread, "start", refuse)


def test_the_two_maps_differ_in_how_they_fail():
    first, second, third = map_or_errors(halve, [2, 3, 4])
    assert (first, second.diagnostics[0].title, third) == (1, "3 is odd", 2)
    assert map_or_raise(halve, range(0, 200, 2)) == list(range(100))
    with pytest.raises(Error, match="3 is odd"):
        map_or_raise(halve, [2, 3, 5])
    with pytest.raises(TypeError):
        map_or_errors(halve, [2, None, 4])


def test_a_map_runs_side_by_side():
    barrier = threading.Barrier(4, timeout=30)
    assert sorted(map_or_raise(lambda _: barrier.wait(), range(4))) == [0, 1, 2, 3]


def test_nested_maps_end_on_few_threads():
    before, counts = threading.active_count(), []

    def leaves(depth):
        counts.append(threading.active_count())
        return sum(map_or_raise(leaves, [depth - 1] * 9)) if depth else 1

    assert leaves(4) == 9**4
    assert max(counts) - before <= 32  # twice the pool, as a thread that is ending still counts


def test_a_pool_runs_as_many_jobs_as_its_size_and_no_more():
    jobs, barrier, running = Jobs(Pool(3)), threading.Barrier(3, timeout=30), set()

    def job(number):
        running.add(number)
        barrier.wait()
        jobs.emit(len(running))
        barrier.wait()
        running.remove(number)

    for number in range(30):
        jobs.start(partial(job, number))
    assert list(jobs) == [3] * 30


def test_a_sleeping_job_holds_no_thread_and_wakes_at_a_stop():
    stopped = threading.Event()
    jobs = Jobs(Pool(1, stopped))

    async def sleeper():
        jobs.emit("asleep")
        await sleep(10**6)
        jobs.emit("awake")

    for _ in range(100):
        jobs.start(sleeper)
    jobs.start(stopped.set)
    assert list(jobs) == ["asleep"] * 100 + ["awake"] * 100


def test_a_failure_comes_after_the_results_of_the_other_jobs():
    jobs, results = Jobs(Pool(1)), []
    jobs.start(partial(halve, 1))
    jobs.start(lambda: jobs.start(lambda: jobs.emit("nested")))
    with pytest.raises(Error, match="1 is odd"):
        results.extend(jobs)
    assert results == ["nested"]


def test_a_job_with_no_thread_is_an_error(no_threads):
    no_threads()
    jobs = Jobs(Pool(4))
    jobs.start(print)
    with pytest.raises(Error, match="Could not start a thread"):
        list(jobs)


def test_work_goes_on_with_the_threads_that_there_are(no_threads):
    jobs, gate = Jobs(Pool(4)), threading.Event()
    jobs.start(gate.wait)
    no_threads()
    jobs.start(lambda: jobs.emit(map_or_raise(halve, [2, 4])))
    gate.set()
    assert list(jobs) == [[1, 2]]
