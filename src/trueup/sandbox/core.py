"""The sandbox itself: one endpoint for every service, and the controls over how it answers."""

import socketserver
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

from dns.message import Message, make_query

from trueup.sandbox import dns_server, moto_bridge, sts
from trueup.sandbox.dns_hierarchy import ROOT_ADDRESS, DnsHierarchy
from trueup.sandbox.faults import Action, Fault, Intercepted
from trueup.sandbox.http_server import HttpServer
from trueup.sandbox.lag import Lag
from trueup.sandbox.log import Log
from trueup.sandbox.route53 import answers, routes
from trueup.sandbox.route53.account import Account, Call
from trueup.sandbox.throttle import CHANGES, REQUESTS, Rate, Throttle
from trueup.sandbox.wire import AwsError, Reply, Request, error_reply, from_xml, xml_reply

# Calls made with this key set a scene or inspect it. They are not logged, slowed, throttled or failed.
OBSERVER_KEY = "observer"

# Go's SDK can send a request again when the reply arrives before it has finished writing.
_GO_LATENCY = 0.03


class Sandbox:
    """Serves from threads of this process while it is entered as a context manager."""

    latency: float  # Seconds added to each request.

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._http = HttpServer(self._answer)
        udp, tcp = dns_server.bind(self.answer_dns)
        self._servers: list[socketserver.BaseServer] = [self._http, udp, tcp]
        self.dns_port: int = tcp.server_address[1]
        self.url = f"http://127.0.0.1:{self._http.server_address[1]}"
        self.reset()

    def __enter__(self) -> Self:
        for server in self._servers:
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def reset(self) -> None:
        """Forget every resource, request and setting."""
        with self._lock:
            self.account = Account()
            self.sts = sts.Sts()
            self.log = Log()
            self.latency = 0
            self._throttle = Throttle()
            self._faults: list[Fault] = []
            self._lags: list[Lag] = []
        moto_bridge.reset()

    @property
    def insync_delay(self) -> float:
        """Seconds for which a change stays PENDING."""
        return self.account.insync_delay

    @insync_delay.setter
    def insync_delay(self, seconds: float) -> None:
        self.account.insync_delay = seconds

    @property
    def record_quota(self) -> int:
        return self.account.quotas["MAX_RRSETS_BY_ZONE"]

    @record_quota.setter
    def record_quota(self, count: int) -> None:
        self.account.quotas["MAX_RRSETS_BY_ZONE"] = count

    def throttle(self, requests: Rate | None = REQUESTS, changes: Rate | None = CHANGES) -> None:
        """Start with full buckets. Each is (burst, refill a second), or None for no limit."""
        self._throttle = Throttle(requests, changes)

    def unthrottle(self) -> None:
        self._throttle = Throttle()

    def drain(self, requests: bool = True, changes: bool = True) -> None:
        """Empty the buckets, as another client of the account would."""
        with self._lock:
            if requests:
                self._throttle.drain("requests")
            if changes:
                self._throttle.drain("changes")

    def fault(
        self,
        operation: str,
        action: Action,
        *,
        after: bool = False,
        skip: int = 0,
        times: int | None = 1,
        match: Callable[[Request], bool] | None = None,
    ) -> Fault:
        """Strike requests for an operation ("*" for any), before they take effect or after."""
        fault = Fault(operation, action, after, skip, times, match)
        self._faults.append(fault)
        return fault

    def lag(self, operation: str, *, after: str, seconds: float = 3600, times: int | None = None) -> Lag:
        """After each call of `after`, a read repeats its last answer, for that long or that many times."""
        lag = Lag(operation, after, seconds, times)
        self._lags.append(lag)
        return lag

    def deny(self, operation: str) -> None:
        self.fault(operation, "AccessDenied", times=None)

    def clear_faults(self) -> None:
        self._faults, self._lags = [], []

    def answer_dns(self, query: Message) -> Message:
        with self._lock:
            return answers.respond(self.account.zones.values(), query)

    @contextmanager
    def dns_hierarchy(self) -> Iterator[str]:
        """Serves a root and each name server apart, all on `dns_port`. Gives the root's address."""
        with DnsHierarchy(lambda: self.account.zones.values(), self._lock, self.dns_port):
            yield ROOT_ADDRESS

    def _answer(self, request: Request) -> Reply:
        _identify(request)
        try:
            is_observer = request.access_key == OBSERVER_KEY
            reply = self._serve(request, Throttle(), Log()) if is_observer else self._serve_client(request)
        except AwsError as error:
            request.error = error.code
            reply = error_reply(request, error)
        except Intercepted as interception:
            reply = interception.reply
        request.status = reply.status
        return reply

    def _serve_client(self, request: Request) -> Reply:
        with self._lock:
            self.log.requests.append(request)
            due = [fault for fault in self._faults if fault.is_due(request)]
        is_go = "aws-sdk-go" in request.headers.get("user-agent", "")
        if delay := max(self.latency, _GO_LATENCY if is_go and request.body else 0):
            time.sleep(delay)
        # Faults run outside the lock, since a test's function may make calls of its own.
        for fault in due:
            if not fault.after:
                fault.strike(request)
        try:
            reply = self._serve(request, self._throttle, self.log)
            with self._lock:
                for lag in self._lags:
                    reply = lag.answer(request, reply)
            return reply
        finally:
            for fault in due:
                if fault.after:
                    fault.strike(request)

    def _serve(self, request: Request, throttle: Throttle, log: Log) -> Reply:
        if request.service == "route53":
            with self._lock:
                return self._serve_route53(request, throttle, log)
        if request.service == "sts" and request.operation in sts.OPERATIONS:
            return self.sts.handle(request)
        return moto_bridge.handle(request, self._cname_of)

    def _cname_of(self, name: str) -> str | None:
        answer = self.answer_dns(make_query(name, "CNAME")).answer
        return str(answer[0][0]).lower() if answer else None

    def _serve_route53(self, request: Request, throttle: Throttle, log: Log) -> Reply:
        operation, handler, ids = routes.find(request.method, request.path)
        throttle.admit(operation)
        call = Call(
            self.account,
            ids,
            request.params,
            from_xml(request.body),
            throttle.spend,
            self.sts.caller(request),
        )
        try:
            result = handler(call)
        except AwsError as error:
            if call.batch and error.code != "Throttling":
                call.batch.errors = error.messages
                log.refused.append(call.batch)
            raise
        if call.batch:
            log.batches.append(call.batch)
        return xml_reply(f"{operation}Response", result, 201 if operation.startswith("Create") else 200)


def _identify(request: Request) -> None:
    if request.path.startswith(routes.PREFIX):
        request.service = "route53"
        request.operation = routes.find(request.method, request.path)[0]
    else:
        request.operation = moto_bridge.operation(request)
        if request.operation == "AssumeRoleWithWebIdentity":  # It is sent unsigned.
            request.service = "sts"
