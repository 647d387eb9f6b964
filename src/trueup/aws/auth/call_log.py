"""Logs each request to AWS, with the id by which AWS support and CloudTrail know it."""

from __future__ import annotations

import time
from typing import Any

from trueup.logs import DEBUG, Log

_log = Log("trueup.aws")


def log_calls(session: Any) -> None:
    """For every client that the session makes from now on. botocore's own retries each get a line."""
    if _log.level <= DEBUG:
        session.register("request-created", _note_start)
        session.register("response-received", _log_reply)


def _note_start(request: Any, **_: Any) -> None:
    request.context["trueup_started"] = time.monotonic()


def _log_reply(event_name: str, context: Any, parsed_response: Any, exception: Any, **_: Any) -> None:
    service, operation = event_name.split(".")[1:]
    reply = parsed_response or {}
    metadata = reply.get("ResponseMetadata", {})
    _log.debug(
        "AWS call",
        service=service,
        operation=operation,
        status=metadata.get("HTTPStatusCode"),
        error=type(exception).__name__ if exception else reply.get("Error", {}).get("Code"),
        request_id=metadata.get("RequestId"),
        attempt=context.get("retries", {}).get("attempt"),
        seconds=time.monotonic() - context["trueup_started"],
    )
