from tests.unit.render.samples import ADDRESS
from trueup.render.text.progress import Progress


def test_a_log_gets_few_writes_and_a_reminder_every_ten_seconds():
    writes, now = [], [100]
    progress = Progress(writes.append, live=False, clock=lambda: now[0])
    for key in range(1000):
        progress.started(ADDRESS._replace(key=key), "create", "")
    for now[0] in range(100, 126):
        progress.waiting()
    progress.finished(ADDRESS._replace(key=0), "create", "one")
    progress.finished(ADDRESS._replace(key=1), "create", "")
    progress.pause()
    started, first, second, finished = (write.splitlines() for write in writes)
    assert len(started) == 1000
    assert first[0] == "demo_thing.a[0]: Still creating... [10s elapsed]"
    assert second[-1] == "... and 992 more"
    assert finished == [
        "demo_thing.a[0]: Creation complete after 25s [id=one]",
        "demo_thing.a[1]: Creation complete after 25s",
    ]
