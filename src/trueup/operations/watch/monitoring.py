"""A watch's health check and Prometheus metrics, over HTTP. They hold no name and no value."""

from __future__ import annotations

import socket
import socketserver
import time
from collections import Counter as Tally
from collections.abc import Collection
from contextlib import suppress
from http import HTTPStatus
from typing import Any, cast

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    MetricsHandler,
    ProcessCollector,
)

from trueup.concurrency import start_thread
from trueup.diagnostics import Error
from trueup.operations.watch.events import Event, Kind, result_of

_STANDING: tuple[Kind, ...] = ("pending", "held", "unapplied", "edited", "blocked", "limit", "error")
_BUCKETS = (0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)


class Monitor:
    """Serves from its creation until `close`."""

    def __init__(self, host: str, port: int, patience: float) -> None:
        """It is unhealthy once no pass has succeeded for `patience` seconds."""
        self._patience = patience
        self._has_failed, self._succeeded_at = False, time.monotonic()
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        shared: dict[str, Any] = {"namespace": "trueup_watch", "registry": registry}
        self._passes = Counter("passes", "Passes, by how they ended.", ["result"], **shared)
        self._changes = Counter("changes", "Objects that were written.", **shared)
        self._events = Gauge("events", "Events of the last pass that had the lock.", ["event"], **shared)
        self._duration = Histogram("pass_duration_seconds", "Time a pass took.", buckets=_BUCKETS, **shared)
        self._success = Gauge("last_success_timestamp_seconds", "End of the last good pass.", **shared)
        for result in ("ok", "error", "locked"):
            self._passes.labels(result)
        try:
            self._server = _Server(host, port, self)
        except OSError as failure:
            detail = f"Could not listen on port {port} of {host}: {failure.strerror}. Give -listen another."
            raise Error("Cannot listen", detail) from None
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._server.server_address[1]}"
        start_thread(self._server.serve_forever)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def passed(self, events: Collection[Event], seconds: float) -> None:
        result, counts = result_of(events), Tally(event.event for event in set(events))
        if result != "locked":
            self._has_failed = result == "error"
            self._changes.inc(counts["changed"])
            self._duration.observe(seconds)
            for kind in _STANDING:
                self._events.labels(kind).set(counts[kind])
        if result == "ok":
            self._succeeded_at = time.monotonic()
            self._success.set_to_current_time()
        self._passes.labels(result).inc()

    def problem(self) -> str:
        if self._has_failed:
            return "The last pass had an error."
        if time.monotonic() - self._succeeded_at > self._patience:
            return f"No pass has succeeded for {self._patience:g}s."
        return ""


class _Server(socketserver.ThreadingTCPServer):
    """Not an `HTTPServer`, which asks DNS for its own name."""

    allow_reuse_address = daemon_threads = True

    def __init__(self, host: str, port: int, monitor: Monitor) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.monitor = monitor
        super().__init__((host, port), _Handler)


class _Handler(MetricsHandler):
    timeout = 10

    def handle(self) -> None:
        with suppress(ConnectionError):  # a client may hang up at any time
            super().handle()

    def do_GET(self) -> None:
        monitor, path = cast(_Server, self.server).monitor, self.path.partition("?")[0]
        if path == "/metrics":
            self.registry = monitor.registry
            super().do_GET()
        elif path != "/healthz":
            self._say(HTTPStatus.NOT_FOUND, "Ask for /healthz or /metrics.")
        elif problem := monitor.problem():
            self._say(HTTPStatus.SERVICE_UNAVAILABLE, problem)
        else:
            self._say(HTTPStatus.OK, "ok")

    def _say(self, status: HTTPStatus, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(f"{text}\n".encode())
