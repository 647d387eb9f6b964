"""`proof_meter.py ARGUMENT...` runs trueup, and then prints the CPU seconds that the proof of its plan took.

The proof is the order of the changes to DNS, and the rules that say what stops answering.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

from trueup.cli import main
from trueup.dns.rules import answers
from trueup.dns_plan.ordering.order import DnsOrder
from trueup.engine.applying.requested_waits import RequestedWaits

spent: list[float] = []


def _timed(function: Callable[..., Any]) -> Callable[..., Any]:
    def timed(*arguments: Any, **named: Any) -> Any:
        start = time.process_time()
        result = function(*arguments, **named)
        spent.append(time.process_time() - start)
        return result

    return timed


if __name__ == "__main__":
    check = answers.check
    answers.check = _timed(lambda changes: list(check(changes)))
    for owner, method in (
        (DnsOrder, "__init__"),
        (RequestedWaits, "__init__"),
        (RequestedWaits, "bypass_joins_in_cycles"),
    ):
        setattr(owner, method, _timed(getattr(owner, method)))
    code = main()
    print(f"Proof: {sum(spent)}")
    sys.exit(code)
