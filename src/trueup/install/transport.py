"""One request on urllib3: proxies, certificates, retries, redirects and a deadline.

It is imported on first use, so that commands with nothing to download start fast.
"""

from __future__ import annotations

import base64
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple, TypeVar
from urllib.parse import SplitResult, unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.exceptions import HTTPError, MaxRetryError, ProtocolError, ProxyError

from trueup import __version__
from trueup.concurrency import Overdue, within

T = TypeVar("T")

_SILENCE_SECONDS = 30
_MAX_REDIRECTS = 10
_DEFAULT_PORTS = {"http": 80, "https": 443}
_RETRIES = urllib3.Retry(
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
    is_single: bool = False  # the caller does the retrying, and a silent server gets the whole time


_PLAIN_GET = Options()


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
        raise OSError(_cause(error)) from None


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
            retries=False if options.is_single else _RETRIES,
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
