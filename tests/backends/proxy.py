"""A proxy on loopback, in front of the server that holds the state. It lists, fails and refuses requests."""

import re
import threading
from collections import Counter
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit


class Request(NamedTuple):
    method: str
    target: str
    headers: object
    body: bytes

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def kind(self):
        """What it asks for, without the parts that differ from one run to the next."""
        if operation := self.headers["X-Amz-Target"]:
            item = "digest" if b"-md5" in self.body else "lock"
            return f"{operation.rpartition('.')[2]} {item}"
        path = re.sub(r"/\d{8}[^/]*$", "/*", self.path)
        return f"{self.method} {path}" + (f"?{self.query['prefix']}" if "prefix" in self.query else "")


class Reply(NamedTuple):
    status: int
    body: bytes = b""
    headers: tuple = ()


class Point(NamedTuple):
    """One request of a run: the first of its kind has the number 0."""

    kind: str
    number: int

    def __str__(self):
        return f"{self.kind} #{self.number}"


UNAVAILABLE = Reply(503, b"Service Unavailable", [("Content-Type", "text/plain")])
SIGN_IN = Reply(200, b"<!DOCTYPE html><html><body>Sign in</body></html>", [("Content-Type", "text/html")])


class Proxy:
    """`policy` and `intercept` give a reply, or None. With no reply, the connection is closed."""

    def __init__(self, tls=None):
        self.upstream = ""
        self.policy = lambda request: None  # None lets the request through
        self.watch()
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.proxy = self
        self._server.handle_error = lambda *_: None  # a killed run leaves its connections half open
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def watch(self, intercept=lambda point, forward: forward()):
        """Starts a new list of requests, each of which goes through `intercept`."""
        self.points, self._counts, self._intercept = [], Counter(), intercept

    def serve(self, request):
        with self._lock:
            point = Point(request.kind, self._counts[request.kind])
            self._counts[request.kind] += 1
            self.points.append(point)
        return self._intercept(point, lambda: self.policy(request) or self.forward(request))

    def forward(self, request):
        headers = {name: value for name, value in request.headers.items() if name.lower() != "expect"}
        with closing(HTTPConnection(urlsplit(self.upstream).netloc)) as connection:
            connection.request(request.method, request.target, request.body or None, headers)
            response = connection.getresponse()
            return Reply(response.status, response.read(), response.getheaders())


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        size = int(self.headers["Content-Length"] or 0)
        body = self.rfile.read(size)
        reply = len(body) == size and self.server.proxy.serve(
            Request(self.command, self.path, self.headers, body)
        )
        if not reply:
            self.close_connection = True
            return
        with suppress(OSError):
            self.send_response_only(reply.status)
            for name, value in reply.headers:
                if name.lower() not in ("connection", "content-length", "transfer-encoding"):
                    self.send_header(name, value)
            self.send_header("Content-Length", str(len(reply.body)))
            self.end_headers()
            self.wfile.write(reply.body)

    do_DELETE = do_HEAD = do_PATCH = do_POST = do_PUT = do_GET

    def log_message(self, *arguments):
        pass
