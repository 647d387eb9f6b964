"""Runs trueup with a bug planted in one function: bugged.py MODULE:NAME TEXT ARGUMENT...

The function raises KeyError whenever TEXT is in the repr of its arguments. It does so only once the file
`armed` exists, and leaves the file `struck`.
"""

import pkgutil
import sys
import time
from pathlib import Path

from trueup.cli import main

_, target, text, *sys.argv[1:] = sys.argv
owner, _, name = target.rpartition(".") if "." in target.partition(":")[2] else target.rpartition(":")
original = getattr(pkgutil.resolve_name(owner), name)


def bugged(*arguments, **options):
    if text not in repr(arguments):
        return original(*arguments, **options)
    while not Path("armed").exists():
        time.sleep(0.01)
    Path("struck").touch()
    raise KeyError("planted")


setattr(pkgutil.resolve_name(owner), name, bugged)
sys.exit(main())
