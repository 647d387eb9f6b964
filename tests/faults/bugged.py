"""Runs trueup with a bug planted in one function: bugged.py MODULE:NAME TEXT ARGUMENT...

The function raises KeyError whenever TEXT is in the repr of its arguments. It does so only once the file
`armed` exists. The file `struck` appears when the run has heard of it.
"""

import pkgutil
import sys
import time
from pathlib import Path

from trueup.cli import main
from trueup.engine.runtime.scheduler import Scheduler

_, target, text, *sys.argv[1:] = sys.argv
owner, _, name = target.rpartition(".") if "." in target.partition(":")[2] else target.rpartition(":")
original = getattr(pkgutil.resolve_name(owner), name)
abort = Scheduler.abort


def bugged(*arguments, **options):
    if text not in repr(arguments):
        return original(*arguments, **options)
    while not Path("armed").exists():
        time.sleep(0.01)
    raise KeyError("planted")


def abort_and_tell(scheduler, failure):
    abort(scheduler, failure)
    Path("struck").touch()


Scheduler.abort = abort_and_tell
setattr(pkgutil.resolve_name(owner), name, bugged)
sys.exit(main())
