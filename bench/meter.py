"""`meter.py FILE COMMAND...` runs the command, and writes its exit code, times and peak memory to the file.

This is a small process of its own because Linux counts a parent's memory in its child's peak.
"""

import os
import select
import sys
import time

INTERVAL = 0.05


def resident(pid: int) -> int:
    """The bytes that a process and its descendants hold now."""
    try:
        with open(f"/proc/{pid}/statm") as file:
            total = int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        for thread in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{thread}/children") as file:
                total += sum(resident(int(child)) for child in file.read().split())
    except (FileNotFoundError, ProcessLookupError):  # It has just ended.
        return 0
    return total


def main(path: str, *command: str) -> None:
    if not os.path.exists("/proc/thread-self/children"):
        sys.exit("The benchmark needs Linux, with /proc/PID/task/TID/children.")
    start, peak = time.perf_counter(), 0
    pid = os.posix_spawn(command[0], command, os.environ)
    ended = os.pidfd_open(pid)
    while not select.select([ended], [], [], INTERVAL)[0]:
        peak = max(peak, resident(pid))
    seconds = time.perf_counter() - start
    _, status, usage = os.wait4(pid, 0)
    # The kernel's own peak is exact, but only for the largest single process.
    peak = max(peak, usage.ru_maxrss * 1024)
    with open(path, "w") as file:
        print(os.waitstatus_to_exitcode(status), seconds, usage.ru_utime + usage.ru_stime, peak, file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
