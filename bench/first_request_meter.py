"""`first_request_meter.py ARGUMENT...` runs trueup, and then prints how much it evaluated before it asked.

That is the percentage of all instances, at the moment of the first request to Route 53.
"""

import sys
from typing import Any

from trueup.aws.route53.api.client import Client
from trueup.cli import main
from trueup.engine.evaluation.walk import Walk

evaluated = 0
at_each_request: list[int] = []
configuration, send = Walk.configuration, Client.send


def _counted_configuration(*arguments: Any) -> Any:
    global evaluated
    evaluated += 1
    return configuration(*arguments)


def _noted_send(*arguments: Any, **named: Any) -> Any:
    at_each_request.append(evaluated)
    return send(*arguments, **named)


if __name__ == "__main__":
    Walk.configuration, Client.send = _counted_configuration, _noted_send
    code = main()
    print(f"Evaluated first: {100 * at_each_request[0] / evaluated}")
    sys.exit(code)
