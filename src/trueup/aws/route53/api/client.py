"""Calls to Route 53: paced, and retried where that is safe."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from http import HTTPStatus
from itertools import count
from typing import Any

from trueup.activity import waiting_for
from trueup.aws.auth.account import Account
from trueup.aws.auth.errors import EXPIRED, error_code, error_message, explain
from trueup.aws.auth.replies import reject
from trueup.aws.route53.api import xml
from trueup.aws.route53.api.rate_limit import RateLimiter
from trueup.aws.route53.batching import BatchItem
from trueup.aws.route53.guardrails import advice_for
from trueup.aws.route53.offline import FixedZones
from trueup.concurrency import Pool, sleep
from trueup.diagnostics import Error, interrupted
from trueup.dns.recordset import RecordKey
from trueup.logs import Log

PAGE = 300
THROTTLED = frozenset({"Throttling", "ThrottlingException", "RequestLimitExceeded"})
_BUSY = frozenset({"PriorRequestNotComplete", "ConcurrentModification"})
_PATIENCE = 25  # retries after refusals that pass: the provider's own default
_SHORT_PATIENCE = 2  # the same, for a batch that can be made smaller
_FAILURES = 6  # retries after a server error, no reply, or one that is not Route 53's
_IN_FLIGHT = 8
_RATE_LIMIT = "Route 53's rate limit"
_ZONE_LAG = 60  # seconds for which a write may be told that a zone does not exist
# Route 53 is global. botocore knows that only of its own endpoints.
_SIGNING_REGIONS = {"aws": "us-east-1", "aws-cn": "cn-northwest-1", "aws-us-gov": "us-gov-west-1"}

_log = Log("trueup.route53")


class Refused(Error):
    """Route 53 answered, and did nothing."""

    def __init__(self, exception: Exception, action: str) -> None:
        first = explain(exception, action).diagnostics[0]
        self.code = error_code(exception)
        message = error_message(exception) or self.code
        advice = advice_for(message) if self.code == "InvalidChangeBatch" else []
        super().__init__(first.title, "\n".join([first.detail, *advice]))
        self.reason = "\n".join([message, *advice])


class Crowded(Refused):
    """Others leave too few changes a second for a batch of this size."""


class Unanswered(Error):
    """The request may or may not have taken effect."""


class Client:
    def __init__(
        self,
        account: Account,
        pacer: RateLimiter,
        stopped: threading.Event,
        fixed_zones: FixedZones | None = None,
    ) -> None:
        """With `fixed_zones`, it sends nothing, and those answer instead."""
        self.account = account
        self.fixed_zones = fixed_zones
        self._pacer = pacer
        self._stopped = stopped
        # Zones have a far lower rate limit, and records should not queue behind them.
        self.zone_pool, self.record_pool = Pool(_IN_FLIGHT, stopped), Pool(_IN_FLIGHT, stopped)
        self._slots = threading.Semaphore(_IN_FLIGHT)
        self._lock = threading.Lock()
        self._hooked: Any = None
        self._expected: dict[str, float] = {}  # by the id of a new zone, until when it may seem to be missing

    @property
    def requests_a_second(self) -> float:
        return self._pacer.request_rate

    @property
    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def seconds_for(self, requests: int) -> float:
        return self._pacer.requests.seconds_for(requests)

    def call(self, action: str, purpose: str, changes: int = 0, /, **parameters: Any) -> Any:
        """For a call that can be repeated. `purpose` completes "Could not ..."."""
        attempts, lags = self.attempts(), count()
        while True:
            try:
                return self.send(action, purpose, changes, **parameters)
            except Unanswered:
                if not next(attempts, False):
                    raise
            except Refused as refusal:
                zone_id = (
                    parameters.get("HostedZoneId") or parameters.get("ResourceId") or parameters.get("Id", "")
                )
                if refusal.code != "NoSuchHostedZone" or time.monotonic() > self._expected.get(zone_id, 0):
                    raise
                self._back_off(next(lags), refusal.code)

    @contextmanager
    def expecting(self, zone_id: str) -> Iterator[None]:
        """Until a new zone is INSYNC, calls may not find it. Meanwhile `call` tries those again."""
        self._expected[zone_id] = time.monotonic() + _ZONE_LAG
        try:
            yield
        finally:
            del self._expected[zone_id]

    def attempts(self) -> Iterator[bool]:
        """Waits and gives True, for each further try that an unanswered request deserves."""
        asked = self.account.max_retries
        for attempt in range(_FAILURES if asked is None else asked):
            self._back_off(attempt, "Unanswered")
            yield True

    def send(
        self, action: str, purpose: str, changes: int = 0, can_shrink: bool = False, /, **parameters: Any
    ) -> Any:
        """Takes effect once at most: it is sent again only after a refusal."""
        from botocore import exceptions, parsers

        if self.fixed_zones:
            if reply := self.fixed_zones.reply(action, parameters):
                return reply
            # Callers already conclude nothing from a call that IAM denies.
            denial = {"Error": {"Code": "AccessDenied", "Message": "No account is used."}}
            raise Refused(exceptions.ClientError(denial, action), purpose)
        asked = self.account.max_retries
        attempt, renewed = 0, False
        while True:
            self._pace(action, self._pacer.changes.take(changes))
            self._pace(action, self._pacer.request(action))
            try:
                with self._slots:
                    reply = getattr(self._botocore(), action)(**parameters)
                self._pacer.changes.confirm(changes)
                return reply
            except exceptions.ClientError as exception:
                code = error_code(exception)
                if code in EXPIRED and not renewed:
                    renewed = True
                    self.account.forget()
                elif code not in THROTTLED | _BUSY or attempt >= (_PATIENCE if asked is None else asked):
                    status = exception.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
                    if status >= 500 or status == HTTPStatus.REQUEST_TIMEOUT:
                        raise _unanswered(exception, purpose) from None
                    raise Refused(exception, purpose) from None
                self._pacer.changes.take(-changes)
                if code in THROTTLED:
                    # Someone else draws on the buckets. AWS does not say which is empty, so try the
                    # quicker one first.
                    self._pacer.requests.drain()
                    if attempt and changes:
                        self._pacer.changes.drain()
                    if can_shrink and attempt >= _SHORT_PATIENCE:
                        raise Crowded(exception, purpose) from None
            except (
                exceptions.ConnectionError,
                exceptions.HTTPClientError,
                exceptions.IncompleteReadError,
                parsers.ResponseParserError,
            ) as exception:
                raise _unanswered(exception, purpose) from None
            except exceptions.BotoCoreError as exception:
                raise explain(exception, purpose) from None
            self._back_off(attempt, code)
            attempt += 1

    def page(self, zone_id: str, start: RecordKey | None) -> xml.Page:
        parts = zip(
            ("StartRecordName", "StartRecordType", "StartRecordIdentifier"), start or (), strict=False
        )
        reply = self.call(
            "list_resource_record_sets",
            f"list the records of zone {zone_id}",
            HostedZoneId=zone_id,
            MaxItems=str(PAGE),
            **{name: part for name, part in parts if part},
        )
        page: xml.Page = reply["Page"]
        return page

    def change(
        self, zone_id: str, steps: Sequence[BatchItem], run: str = "", *, can_shrink: bool = False
    ) -> Any:
        comment = f"Managed by trueup, run {run}" if run else "Managed by trueup"
        changes = [{"Action": action, "ResourceRecordSet": xml.to_request(rrset)} for action, rrset in steps]
        deadline, attempt = time.monotonic() + _ZONE_LAG, 0
        while True:
            try:
                return self.send(
                    "change_resource_record_sets",
                    f"change the records of zone {zone_id}",
                    sum(2 if action == "UPSERT" else 1 for action, _ in steps),
                    can_shrink,
                    HostedZoneId=zone_id,
                    ChangeBatch={"Comment": comment, "Changes": changes},
                    Verbatim=[rrset.verbatim for _, rrset in steps],
                )["ChangeInfo"]
            except Refused as refusal:
                only_deletes = all(action == "DELETE" for action, _ in steps)
                if refusal.code != "NoSuchHostedZone" or only_deletes or time.monotonic() > deadline:
                    raise
                self._back_off(attempt, refusal.code)
                attempt += 1

    def listing(self, action: str, purpose: str, member: str, **parameters: Any) -> Iterator[Any]:
        while True:
            reply = self.call(action, purpose, **parameters)
            yield from reply[member]
            if not reply["IsTruncated"]:
                return
            parameters["Marker"] = reply["NextMarker"]

    async def wait(self, change: Any, timeout: float) -> None:
        """Until every name server has the change. An interrupt ends the wait, as the write is done."""
        with waiting_for("INSYNC"):
            await self._poll(change, timeout)

    async def _poll(self, change: Any, timeout: float) -> None:
        start, delay = time.monotonic(), 0.25
        _log.info("Waiting for INSYNC", change=change["Id"])
        while change["Status"] != "INSYNC":
            await sleep(delay)
            waited = time.monotonic() - start
            try:
                reply = self.call("get_change", "learn whether a change is published", Id=change["Id"])
                change = reply["ChangeInfo"]
            except Error as error:
                if self._stopped.is_set():
                    return
                if not (isinstance(error, Refused) and error.code == "NoSuchChange"):  # it may be too new
                    raise
            # Judged only after asking, since the time may have gone in waiting for a thread.
            if change["Status"] != "INSYNC" and waited > timeout:
                raise Error(
                    "Route 53 is slow to publish a change",
                    f"{change['Id']} was accepted, but is still pending after {timeout:.0f} seconds.",
                )
            delay = min(2 * delay, max(1, waited / 8), 10)
        _log.info("INSYNC", change=change["Id"], seconds=time.monotonic() - start)

    @cached_property
    def account_id(self) -> str:
        """Only a resource's identity needs it, and can be left out, so a failure gives nothing."""
        return self.account.id_if_given()

    def _botocore(self) -> Any:
        client = self.account.client("route53", _SIGNING_REGIONS.get(self.account.partition), retries=False)
        with self._lock:
            if client is not self._hooked:
                register = client.meta.events.register
                register("before-parse.route-53.ListResourceRecordSets", _read_page)
                register("before-parse.route-53.ListResourceRecordSetChanges", _read_changes)
                register("provide-client-params.route-53.ChangeResourceRecordSets", _set_verbatim_aside)
                register("before-call.route-53.ChangeResourceRecordSets", _send_verbatim)
                self._hooked = client
        return client

    def _back_off(self, attempt: int, cause: str) -> None:
        seconds = min(5, 0.1 * 2 ** min(attempt, 6)) * random.uniform(0.5, 1)
        _log.warn("Retrying", cause=cause, retry=attempt + 1, seconds=seconds)
        with waiting_for(_RATE_LIMIT if cause in THROTTLED else "another try at Route 53", patience=0):
            self._pause(seconds)

    def _pace(self, action: str, seconds: float) -> None:
        if seconds:
            _log.debug("Waiting for the rate limit", action=action, seconds=seconds)
        with waiting_for(_RATE_LIMIT, patience=0) if seconds else nullcontext():
            self._pause(seconds)

    def _pause(self, seconds: float) -> None:
        if self._stopped.wait(seconds):
            raise interrupted("The request was not sent.")


def _unanswered(exception: Exception, purpose: str) -> Unanswered:
    first = explain(exception, purpose).diagnostics[0]
    return Unanswered(first.title, first.detail)


def _set_verbatim_aside(params: dict[str, Any], context: dict[str, Any], **_: Any) -> None:
    """botocore would refuse a field that its model lacks."""
    context["verbatim"] = params.pop("Verbatim", ())


def _send_verbatim(params: dict[str, Any], context: dict[str, Any], **_: Any) -> None:
    if any(context["verbatim"]):
        params["body"] = xml.with_verbatim(params["body"], context["verbatim"])


def _read_changes(response_dict: dict[str, Any], customized_response_dict: dict[str, Any], **_: Any) -> None:
    if response_dict["status_code"] < 300:
        try:
            changes, token = xml.parse_changes(response_dict["body"])
            customized_response_dict.update(PastChanges=changes, NextToken=token)
            response_dict["body"] = b""
        except (LookupError, SyntaxError, ValueError):
            reject(response_dict, customized_response_dict)


def _read_page(response_dict: dict[str, Any], customized_response_dict: dict[str, Any], **_: Any) -> None:
    if response_dict["status_code"] < 300:
        try:
            customized_response_dict["Page"] = xml.parse_page(response_dict["body"])
            response_dict["body"] = b""
        except (LookupError, SyntaxError, ValueError):
            reject(response_dict, customized_response_dict)
