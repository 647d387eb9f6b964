"""Runs `trueup` in a fork of a process that has already imported it, which saves most of a second a run.

A request is one message on the socket that is this process's input. It carries four descriptors: the
run's three streams, and a socket that brings its settings and takes back its id and its exit code.

DEADLINE_CLOCK names the file of a `Clock`. The run then reads the time from that, and its deadlines follow.
"""

import atexit
import functools
import gc
import importlib
import json
import os
import pkgutil
import queue
import signal
import socket
import sys
import threading
import time
import traceback
from contextlib import suppress


def preload():
    import botocore.loaders
    import botocore.session

    import trueup

    modules = [module.name for module in pkgutil.walk_packages(trueup.__path__, "trueup.", lambda _: None)]
    for name in ["boto3", *modules]:
        if name != "trueup.__main__":
            with suppress(Exception):  # The run that needs a broken module will report it.
                importlib.import_module(name)

    load = functools.partial(botocore.loaders.JSONFileLoader.load_file, botocore.loaders.JSONFileLoader())
    botocore.loaders.JSONFileLoader.load_file = staticmethod(functools.cache(load))
    services = functools.cache(botocore.loaders.Loader().list_available_services)
    botocore.loaders.Loader.list_available_services = staticmethod(services)
    for service in ("route53", "sts", "s3", "dynamodb"):
        botocore.session.Session().create_client(
            service, "us-east-1", aws_access_key_id="unused", aws_secret_access_key="unused"
        )
    gc.collect()
    gc.freeze()


def follow_deadline_clock(path):
    """A wait counts from when its queue or thread was made, as the clock may move before the wait begins."""
    from trueup import concurrency

    now, monotonic = time.time, time.monotonic
    time.time = lambda: now() + os.path.getsize(path)
    time.monotonic = lambda: monotonic() + os.path.getsize(path)

    class Queue(queue.SimpleQueue):
        def __init__(self):
            self._made = time.monotonic()

        def get(self, timeout=None):
            while timeout is not None and time.monotonic() < self._made + timeout:
                with suppress(queue.Empty):
                    return super().get(timeout=0.02)
            return super().get(block=timeout is None)

    class Thread(threading.Thread):
        def start(self):
            self._made = time.monotonic()
            super().start()

        def join(self, timeout=None):
            while self.is_alive() and (timeout is None or time.monotonic() < self._made + timeout):
                super().join(0.02)

    concurrency.SimpleQueue, threading.Thread = Queue, Thread


def run(settings, streams):
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        options = {"buffering": 1, "errors": "backslashreplace"} if name == "stderr" else {}
        stream = os.fdopen(number, "w" if number else "r", encoding="utf-8", closefd=False, **options)
        setattr(sys, name, stream)
    code = 1
    try:
        os.chdir(settings["cwd"])
        os.environ.clear()
        os.environ.update(settings["env"])
        if "DEADLINE_CLOCK" in os.environ:
            follow_deadline_clock(os.environ["DEADLINE_CLOCK"])
        sys.argv = ["trueup", *settings["arguments"]]
        code = importlib.import_module("trueup.cli").main()
    except SystemExit as error:
        code = error.code or 0
    except BaseException:
        traceback.print_exc()
    # An ordinary exit, but for the slow freeing of every module.
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


def watch(line, streams):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with line.makefile("rb") as reader:
        settings = json.loads(reader.readline())
    if not (pid := os.fork()):
        line.close()
        run(settings, streams)
    line.sendall(b"%d\n" % pid)
    line.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def serve():
    preload()
    requests = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        if not os.fork():
            try:
                requests.close()
                watch(socket.socket(fileno=descriptors[3]), descriptors[:3])
            finally:
                os._exit(1)
        for descriptor in descriptors:
            os.close(descriptor)


if __name__ == "__main__":
    serve()
