"""HTTP/1.1 on loopback, with keep-alive and a thread for each connection."""

import re
import socketserver
import sys
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from typing import Any

from trueup.sandbox.faults import Dropped
from trueup.sandbox.wire import Reply, Request


class HttpServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, answer: Callable[[Request], Reply]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A client may be killed at any time.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: HttpServer

    def _serve(self) -> None:
        # A client that has the sandbox as its proxy sends a whole URL. Nothing is ever passed on.
        path, _, query = re.sub(r"^http://[^/]*", "", self.path).partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        chunked = headers.pop("transfer-encoding", "") == "chunked"
        body = self._read_chunks() if chunked else self._read(int(headers.get("content-length", 0)))
        try:
            reply = self.server.answer(Request(self.command, path, query, headers, body))
        except Dropped:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in reply.headers:
            self.send_header(name, value)
        if not any(name.lower() == "content-length" for name, _ in reply.headers):
            self.send_header("Content-Length", str(len(reply.body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)

    do_DELETE = do_GET = do_HEAD = do_PATCH = do_POST = do_PUT = _serve

    def _read(self, size: int) -> bytes:
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionAbortedError  # Half a request must have no effect.
        return data

    def _read_chunks(self) -> bytes:
        chunks = []
        while size := int(self.rfile.readline().partition(b";")[0] or b"1", 16):
            chunks.append(self._read(size + 2)[:-2])
        while self.rfile.readline().strip():
            pass
        return b"".join(chunks)

    def log_message(self, format: str, *args: Any) -> None:
        pass
