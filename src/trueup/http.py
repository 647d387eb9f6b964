"""The HTTP client, on urllib3: proxies, certificates, retries, redirects and a deadline.

`request` streams a download. `call` reads a whole reply, and can repeat a write. A token goes only to the
server that it was meant for, and into no message.

It is imported on first use, so that commands with nothing to download start fast.
"""

from __future__ import annotations

import base64
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple, TypeVar
from urllib.parse import SplitResult, unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, MaxRetryError, ProtocolError, ProxyError

from trueup import __version__, logs
from trueup.activity import waiting_for
from trueup.concurrency import Overdue, within
from trueup.diagnostics import Error

T = TypeVar("T")

_log = logs.Log("trueup.state")  # only backends make calls

_SILENCE_SECONDS = 30
_MAX_REDIRECTS = 10
_DEFAULT_PORTS = {"http": 80, "https": 443}
_DOWNLOAD_RETRIES = urllib3.Retry(
    total=2,
    other=0,  # a bad certificate stays bad
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=1,
    raise_on_status=False,
    respect_retry_after_header=False,
)


class Options(NamedTuple):
    method: str = "GET"
    headers: Mapping[str, str] = {}
    body: bytes | None = None
    tls: ssl.SSLContext | None = None
    is_single: bool = False  # `call` does the retrying, and a silent server gets the whole time


_PLAIN_GET = Options()


class NotSent(OSError):
    """No connection was made, so the request has had no effect."""


class Untrusted(NotSent):
    """One side refused the other's certificate, and would do so again."""


class GaveUp(OSError):
    """No attempt of a call got a usable reply."""

    def __init__(self, cause: str, *, may_have_acted: bool, is_overdue: bool) -> None:
        super().__init__(cause)
        self.may_have_acted, self.is_overdue = may_have_acted, is_overdue


class Retries(NamedTuple):
    limit: int = 2
    first_wait: int = 1  # seconds, doubled each time
    longest_wait: int = 30


class Reply(NamedTuple):
    status: int
    body: bytes
    is_repeat: bool = False  # an earlier attempt may have had its effect
    retry_after: int = 0  # seconds

    @property
    def is_page(self) -> bool:
        """A proxy that wants a sign-in answers any request with one, and often with HTTP 200."""
        return re.match(rb"\W*<(!doctype html|html|head|body)", self.body[:200], re.IGNORECASE) is not None

    @property
    def is_server_error(self) -> bool:
        return self.status >= 500 and self.status != 501


class Response(NamedTuple):
    url: str  # after any redirects, and without a login
    status: int
    headers: urllib3.HTTPHeaderDict
    length: int | None
    pieces: Iterator[bytes]


@contextmanager
def request(url: str, token: str, seconds: float, options: Options = _PLAIN_GET) -> Iterator[Response]:
    """Any failure, also while the pieces are read, is an OSError."""
    deadline = time.monotonic() + seconds

    def in_time(step: Callable[[], T]) -> T:
        try:
            return within(deadline - time.monotonic(), step)
        except Overdue:
            raise OSError(f"it did not finish within {seconds / 60:g} minutes") from None

    try:
        with ExitStack() as stack:
            url, response = in_time(lambda: _follow(url, token, options, seconds))
            stack.callback(_close, response)
            pieces = iter(lambda: in_time(lambda: response.read(1 << 18)), b"")
            yield Response(url, response.status, response.headers, response.length_remaining, pieces)
    except (HTTPError, ValueError) as error:
        cause = _cause(error)
        if "[SSL" in cause and "CERTIFICATE" in cause:
            raise Untrusted(cause) from None
        raise (NotSent if isinstance(error, ConnectTimeoutError) else OSError)(cause) from None


def call(
    url: str,
    seconds: float,
    options: Options,
    retries: Retries,
    *,
    awaited: str,
    check_size: Callable[[int], None],
    is_done: Callable[[], bool] | None = None,
) -> Reply:
    """Repeats what Terraform repeats: a request that gets no answer, HTTP 429, and a server's error.

    After an attempt whose outcome is unknown, `is_done` looks whether the request is still needed. If it is
    not, the reply is an empty HTTP 204. `awaited` names the call to a user who has to wait for it.
    """
    deadline, may_have_acted = time.monotonic() + seconds, False
    for attempt in range(retries.limit + 1):
        wait = min(retries.first_wait * 2**attempt, retries.longest_wait)
        try:
            with waiting_for(awaited):
                reply = _read_once(url, deadline - time.monotonic(), options, check_size)
        except Untrusted:
            raise
        except OSError as error:
            cause, is_in_doubt = str(error), not isinstance(error, NotSent)
        else:
            _log.debug("Backend call", method=options.method, status=reply.status, attempt=attempt + 1)
            if reply.status != 429 and not reply.is_server_error:
                return reply._replace(is_repeat=may_have_acted)
            cause, is_in_doubt = f"HTTP {reply.status}", reply.is_server_error
            wait = max(wait, reply.retry_after)
        if is_in_doubt:
            may_have_acted = True
            with suppress(Error):
                if is_done and is_done():
                    return Reply(204, b"", is_repeat=True)
        if attempt == retries.limit or time.monotonic() + wait >= deadline:
            break
        time.sleep(wait)
    raise GaveUp(cause, may_have_acted=may_have_acted, is_overdue=time.monotonic() >= deadline)


def _read_once(url: str, seconds: float, options: Options, check_size: Callable[[int], None]) -> Reply:
    with request(url, "", seconds, options._replace(is_single=True)) as response:
        body = bytearray()
        for piece in response.pieces:
            body += piece
            check_size(len(body))
    asked = response.headers.get("Retry-After", "")
    retry_after = int(asked) if re.fullmatch(r"[0-9]{1,6}", asked) else 0
    return Reply(response.status, bytes(body), retry_after=retry_after)


def _close(response: urllib3.BaseHTTPResponse) -> None:
    with suppress(OSError, RuntimeError, ValueError):  # the body was read to its end
        response.shutdown()  # wakes a read that is past the deadline, which close() would wait for
    response.close()


def _follow(url: str, token: str, options: Options, seconds: float) -> tuple[str, urllib3.BaseHTTPResponse]:
    """Redirects are followed here, since each address may need another proxy."""
    parts = urlsplit(url)
    if parts.scheme not in _DEFAULT_PORTS:
        raise OSError("only http and https addresses are followed")
    if not token.isprintable():  # the library's own complaint would quote it
        raise OSError("the token holds a line break or another control character")
    authorization = f"Bearer {token}" if token else options.headers.get("Authorization") or _basic(parts)
    for _ in range(_MAX_REDIRECTS + 1):
        url = _without_login(parts)
        headers = {"User-Agent": f"trueup/{__version__}", **options.headers}
        headers.pop("Authorization", None)
        if authorization:
            headers["Authorization"] = authorization
        response = _manager(urlsplit(url), options.tls or tls_context()).request(
            options.method,
            url,
            body=options.body,
            headers=headers,
            retries=False if options.is_single else _DOWNLOAD_RETRIES,
            timeout=urllib3.Timeout(
                connect=_SILENCE_SECONDS, read=seconds + 1 if options.is_single else _SILENCE_SECONDS
            ),
            redirect=False,
            preload_content=False,
            decode_content=False,
        )
        location = response.get_redirect_location()
        # The other redirects turn a write into a GET, which would pass for success.
        if not location or (options.method != "GET" and response.status not in (307, 308)):
            return url, response
        response.close()
        target = urlsplit(urljoin(url, location))
        if target.scheme not in ("https", parts.scheme):
            raise OSError("it redirects to an address that is not HTTPS")
        if _server(target) != _server(parts):
            authorization = _basic(target)
        parts = target
    raise OSError("it redirects too many times")


def tls_context(authorities: str | None = None) -> ssl.SSLContext:
    """It trusts the certificates in this PEM text, or else the system's."""
    context = ssl.create_default_context(cadata=authorities)
    # Python 3.13 began to refuse private CAs that lack keyUsage. Terraform accepts them.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _manager(parts: SplitResult, context: ssl.SSLContext) -> urllib3.PoolManager:
    proxy = getproxies().get(parts.scheme)
    if not proxy or proxy_bypass(parts.netloc):
        return urllib3.PoolManager(ssl_context=context)
    address = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    return urllib3.ProxyManager(
        _without_login(address),
        proxy_headers={"Proxy-Authorization": login} if (login := _basic(address)) else None,
        proxy_ssl_context=tls_context(),
        ssl_context=context if parts.scheme == "https" else None,
    )


def _server(parts: SplitResult) -> tuple[str | None, int | None]:
    return parts.hostname, None if parts.port == _DEFAULT_PORTS[parts.scheme] else parts.port


def _without_login(parts: SplitResult) -> str:
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _basic(parts: SplitResult) -> str:
    if not parts.username and not parts.password:
        return ""
    login = unquote(f"{parts.username}:{parts.password or ''}")
    return f"Basic {base64.b64encode(login.encode()).decode()}"


def _cause(error: BaseException) -> str:
    """Several of the library's messages quote the address, whose query may hold a secret."""
    if isinstance(error, MaxRetryError) and error.reason:
        return _cause(error.reason)
    if isinstance(error, ProxyError):
        return f"the proxy failed: {_cause(error.original_error)}"
    if isinstance(error, ProtocolError):
        return "the connection closed early, or the answer is not HTTP"
    for each in (error, error.__cause__, *error.args):
        if isinstance(each, OSError):
            return str(each)
    return "the address is not valid" if isinstance(error, ValueError) else type(error).__name__
