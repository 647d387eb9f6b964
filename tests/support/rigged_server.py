"""The fork server, on a machine whose clock runs fast and whose disk can be told to fail.

DISK_TRACE names a file that gets a line for each write to the disk, such as "journal pwrite 0" for the first
of that kind. DISK_FAULT is such a line and, after a colon, what happens there.

CLOCK names the file of a `Clock`. The run then reads the time from that, and moves it on as it sleeps.
"""

import errno
import math
import os
import resource
import runpy
import signal
import threading
import time
from collections import Counter
from pathlib import Path

from trueup.concurrency import Pool

SPEED = 100
_POLL = 0.05  # subprocess sleeps up to this long while a provider starts or ends, which is no wait
_OVERSLEEP = 20  # so that a wait of minutes takes few turns
_NEED_SPACE = ("pwrite", "link")


def hurry():
    sleep, wait = time.sleep, threading.Event.wait
    time.sleep = lambda seconds: sleep(seconds / SPEED)
    threading.Event.wait = lambda event, timeout=None: wait(event, timeout and timeout / SPEED)
    submit = Pool.submit
    Pool.submit = lambda pool, job, delay=0: submit(pool, job, delay / SPEED)


def follow_clock():
    now, sleep = time.time, time.sleep

    def sleep_on(seconds):
        if "CLOCK" in os.environ and seconds > _POLL:
            with open(os.environ["CLOCK"], "ab") as clock:
                clock.write(bytes(math.ceil(seconds * _OVERSLEEP)))
        sleep(seconds)

    time.time = lambda: now() + (os.path.getsize(os.environ["CLOCK"]) if "CLOCK" in os.environ else 0)
    time.sleep = sleep_on


class Disk:
    def __init__(self):
        self._counts, self._lock, self._is_full = Counter(), threading.Lock(), False

    def rig(self, name):
        real = getattr(os, name)

        def call(*arguments, **options):
            if "DISK_TRACE" in os.environ:
                with self._lock:
                    self._meet(name, real, arguments)
            return real(*arguments, **options)

        setattr(os, name, call)

    def _meet(self, name, real, arguments):
        kind = f"{_role(arguments[0])} {name}"
        point = f"{kind} {self._counts[kind]}"
        self._counts[kind] += 1
        if self._is_full is False:
            where, _, fault = os.environ.get("DISK_FAULT", "").partition(":")
            with open(os.environ["DISK_TRACE"], "a") as trace:
                print(f"{point}:{fault}" if point == where else point, file=trace)
            if point == where:
                self._strike(fault, name, real, arguments)
        if self._is_full == "no space" and name in _NEED_SPACE:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def _strike(self, fault, name, real, arguments):
        end = 0
        if name == "pwrite":
            descriptor, data, offset = arguments
            end = offset + real(descriptor, data[: len(data) // 2], offset)
        if fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "signal":
            os.kill(os.getpid(), signal.SIGTERM)
        if fault == "size limit":  # It holds for the run's output too, as when that goes to a log.
            resource.setrlimit(resource.RLIMIT_FSIZE, (end, end))
        self._is_full = fault


def _role(file):
    """Any file that is not the journal is the state, its backup, or a step on the way to them."""
    try:
        is_journal = os.path.samestat(os.stat(file), os.stat("terraform.tfstate.journal"))
    except OSError:
        is_journal = False
    return "journal" if is_journal else "state"


if __name__ == "__main__":
    hurry()
    follow_clock()
    disk = Disk()
    for name in ("pwrite", "ftruncate", "link", "replace", "unlink"):
        disk.rig(name)
    runpy.run_path(str(Path(__file__).with_name("fork_server.py")), run_name="__main__")
