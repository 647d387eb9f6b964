"""A limit on the whole of each request to AWS. botocore's own timeouts start anew with each byte."""

from __future__ import annotations

import re
from typing import Any

from trueup.activity import waiting_for
from trueup.concurrency import Overdue, within
from trueup.diagnostics import Error
from trueup.environment import Environment


def limit_requests(client: Any, environment: Environment) -> None:
    """One that is overdue counts as unanswered, so it is retried only where that is safe."""
    from botocore.exceptions import ReadTimeoutError

    if not re.fullmatch(r"([1-9][0-9]{0,5})?", environment.aws_timeout):
        raise Error("Invalid environment variable", "TRUEUP_AWS_TIMEOUT must be a whole number of seconds.")
    seconds, model = int(environment.aws_timeout or 60), client.meta.service_model
    send = client._endpoint.http_session.send  # botocore has no public way to its transport

    def limited(request: Any, event_name: str, **_: Any) -> Any:
        awaited = f"{model.service_id} to answer {event_name.rpartition('.')[2]}"
        try:
            with waiting_for(awaited, service=model.service_name):
                return within(seconds, lambda: send(request))
        except Overdue:
            raise ReadTimeoutError(endpoint_url=client.meta.endpoint_url) from None

    client.meta.events.register_last("before-send", limited)
