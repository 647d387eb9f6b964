"""What can happen to one request. A fault gets the run and a way to forward it, and gives the reply."""

import signal
from collections.abc import Callable
from typing import NamedTuple

from tests.backends.proxy import SIGN_IN, UNAVAILABLE
from tests.support.processes import wait_until

_PATIENCE = 300  # seconds, which pass only for the request that hangs


class Fault(NamedTuple):
    name: str
    strike: Callable
    is_retried: bool = False  # so the run must end as if nothing had happened
    lasts: bool = False  # it also strikes each later request of the same kind
    env: tuple = ()


def _lose_reply(run, forward):
    forward()


def _hang(run, forward):
    run.clock.advance(_PATIENCE)
    wait_until(lambda: run.has_ended)


def _signal(run, forward):
    reply = forward()
    run.send_signal(signal.SIGTERM)
    return reply


def _kill(run, forward):
    forward()
    run.send_signal(signal.SIGKILL)


ERROR = Fault("error", lambda run, forward: UNAVAILABLE, is_retried=True)
DROPPED = Fault("dropped", lambda run, forward: None, is_retried=True)
LOST_REPLY = Fault("lost-reply", _lose_reply, is_retried=True)
# The deadline cuts HCP Terraform's 30 retries down to a few.
OUTAGE = Fault(
    "outage", lambda run, forward: UNAVAILABLE, lasts=True, env=(("TRUEUP_BACKEND_TIMEOUT", "15"),)
)
SIGN_IN_PAGE = Fault("sign-in-page", lambda run, forward: SIGN_IN, lasts=True)
HANG = Fault(
    "hang", _hang, env=(("TRUEUP_BACKEND_TIMEOUT", _PATIENCE), ("TRUEUP_AWS_TIMEOUT", 2 * _PATIENCE))
)
SIGNAL = Fault("signal", _signal)
KILL = Fault("kill", _kill)

FAULTS = (ERROR, DROPPED, LOST_REPLY, OUTAGE, SIGN_IN_PAGE, HANG, SIGNAL, KILL)
