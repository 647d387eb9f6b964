"""Every service but Route 53, served by moto. It is imported on first use, which takes a second or two.

moto keeps its state in module globals, so all the sandboxes of one process share it.
"""

import io
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import unquote

from trueup.sandbox import moto_corrections
from trueup.sandbox.wire import AwsError, Reply, Request

# moto is not safe across threads, and a conditional write must be atomic to serve as a lock.
_lock = threading.RLock()

_S3_VERBS = {"DELETE": "Delete", "GET": "Get", "HEAD": "Head", "POST": "Post", "PUT": "Put"}


def operation(request: Request) -> str:
    if target := request.headers.get("x-amz-target"):
        return target.rpartition(".")[2]
    if request.service != "s3":
        return request.params.get("Action", f"{request.method} {request.path}")
    if "list-type" in request.params:
        return "ListObjectsV2"
    has_key = "/" in request.path.strip("/")
    return _S3_VERBS.get(request.method, request.method) + ("Object" if has_key else "Bucket")


def handle(request: Request, cname_of: Callable[[str], str | None]) -> Reply:
    from werkzeug.test import run_wsgi_app

    host, _, port = request.headers.get("host", "127.0.0.1").partition(":")
    environ = {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in request.headers.items()}
    environ |= {
        "CONTENT_LENGTH": str(len(request.body)),
        "CONTENT_TYPE": request.headers.get("content-type", ""),
        "PATH_INFO": unquote(request.path, "latin-1"),
        "QUERY_STRING": request.query,
        "RAW_URI": request.path + ("?" + request.query if request.query else ""),
        "REQUEST_METHOD": request.method,
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": "HTTP/1.1",
        "wsgi.url_scheme": "http",
    }
    streams = {"wsgi.input": io.BytesIO(request.body), "wsgi.errors": sys.stderr}
    with _lock:
        moto_corrections.correct(request.service)
        if request.service == "acm":
            moto_corrections.validate_certificates(cname_of)
        try:
            chunks, status, headers = run_wsgi_app(_application(), {**environ, **streams}, buffered=True)
        except Exception as error:  # A dropped connection or a 500 would be retried for many minutes.
            message = f"The sandbox cannot serve {request.service}:{request.operation}: {error!r}"
            if isinstance(error, ModuleNotFoundError):
                message += '. Install "moto[server]" beside trueup for this service.'
            raise AwsError("InvalidAction", message) from None
    kept = [(name, value) for name, value in headers if name.lower() not in ("date", "server")]
    return Reply(int(status.split()[0]), b"".join(chunks), kept)


def reset() -> None:
    with _lock:
        if _application.cache_info().currsize:
            from moto.core.base_backend import BackendDict

            BackendDict.reset()


@cache
def _application() -> Any:
    from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app

    return DomainDispatcherApplication(create_backend_app)
