import gzip
import os
import select
import socket
import threading
import time
from contextlib import closing, nullcontext, suppress
from types import SimpleNamespace

import pytest

from tests.support.registry import Registry, private_ca
from trueup.diagnostics import Error
from trueup.install import web
from trueup.install.modules.git import clone

OBSERVER = SimpleNamespace(download=lambda label, size: nullcontext(lambda count: None))


@pytest.fixture
def server():
    with closing(Registry()) as server:
        yield server


@pytest.fixture
def secure(tmp_path, monkeypatch):
    context, ca = private_ca(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(ca))
    with closing(Registry(context)) as server:
        server.pages["/a"] = b"secure"
        yield server


def raw(data):
    return lambda handler: handler.wfile.write(data) and None


def moved(location):
    return 302, {"Location": location}


def test_a_private_ca_needs_no_key_usage_but_must_be_trusted(secure, monkeypatch):
    assert web.get(f"{secure.url}/a").body == b"secure"
    with pytest.raises(Error, match="certificate verify failed"):
        web.get(f"{secure.url}/a".replace("127.0.0.1", "localhost"))
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(Error, match="certificate verify failed"):
        web.get(f"{secure.url}/a")


@pytest.mark.parametrize(
    ("login", "token", "sent"), [("", "t", "Bearer t"), ("u:p%40@", "", "Basic dTpwQA==")]
)
def test_credentials_follow_a_redirect_until_it_leaves_their_server(server, login, token, sent):
    with closing(Registry()) as other:
        server.pages |= {"/a": moved("/b"), "/b": moved(f"{other.url}/c"), "/d": b"end"}
        other.pages["/c"] = moved(f"{server.url}/d")
        reply = web.get(f"http://{login}{server.host}/a", token)
    assert (reply.url, reply.body) == (f"{server.url}/d", b"end")
    assert server.requests == [("/a", sent), ("/b", sent), ("/d", None)]
    assert other.requests == [("/c", None)]


def test_no_redirect_leaves_https(server, secure):
    secure.pages["/a"] = moved(f"{server.url}/b")
    with pytest.raises(Error, match="not HTTPS"):
        web.get(f"{secure.url}/a", "token")
    assert server.requests == []


@pytest.mark.parametrize("first", [(503, {}), (429, {}), None])
def test_a_passing_failure_is_retried(server, first):
    answers = [first, b"second"]  # None drops the connection
    server.pages["/a"] = lambda handler: answers.pop(0)
    assert web.get(f"{server.url}/a").body == b"second"


@pytest.mark.parametrize(
    ("page", "cause", "requests"),
    [
        ((500, {}), "HTTP 500", 3),
        ((401, {}), "check the host's token", 1),
        (moved("/a?key=hunter2"), "too many times", 11),
        (moved("http://127.0.0.1:port/?key=hunter2"), "not valid", 1),
        (raw(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort"), "closed early", 1),
    ],
)
def test_a_failure_names_its_cause_and_no_secret(server, page, cause, requests):
    server.pages["/a"] = page
    with pytest.raises(Error, match=cause) as caught:
        web.get(f"http://u:hunter2@{server.host}/a?key=hunter2", "hunter2")
    assert "hunter2" not in str(caught.value)
    assert len(server.requests) == requests


def test_an_archive_is_saved_as_it_was_sent(server, tmp_path):
    packed = gzip.compress(b"text")
    server.pages["/a"] = raw(b"HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + packed)
    web.download(f"{server.url}/a", tmp_path / "a", "a", OBSERVER)
    assert (tmp_path / "a").read_bytes() == packed


@pytest.mark.parametrize("start", [b"X-Header: ", b"\r\n", b"Content-Length: 99999\r\n\r\n"])
def test_a_server_that_never_finishes_meets_the_deadline(server, tmp_path, monkeypatch, start):
    over = threading.Event()

    def drip(handler):
        with suppress(OSError):
            handler.wfile.write(b"HTTP/1.1 200 OK\r\n" + start)
            while not over.is_set():
                handler.wfile.write(b".")
                time.sleep(0.02)

    server.pages["/a"] = drip
    monkeypatch.setattr(web, "DOCUMENT_SECONDS", 0.2)
    monkeypatch.setattr(web, "PACKAGE_SECONDS", 0.2)
    with pytest.raises(Error, match="did not finish within"):
        web.get(f"{server.url}/a")
    with pytest.raises(Error, match="did not finish within"):
        web.download(f"{server.url}/a", tmp_path / "a", "a", OBSERVER)
    over.set()


def test_http_goes_through_the_proxy_unless_the_host_is_exempt(server, monkeypatch):
    with closing(Registry()) as proxy:
        proxy.pages["/a"] = lambda handler: (
            f"{handler.path} {handler.headers['Proxy-Authorization']}".encode()
        )
        server.pages["/a"] = b"direct"
        monkeypatch.setenv("http_proxy", f"u:p@{proxy.host}")
        assert web.get(f"{server.url}/a").body == b"direct"
        monkeypatch.delenv("no_proxy")
        assert web.get(f"{server.url}/a").body.decode() == f"{server.url}/a Basic dTpw"


def test_https_goes_through_a_tunnel_that_does_not_see_the_token(secure, monkeypatch):
    seen = []

    def tunnel():
        client = proxy.accept()[0]
        with client, socket.create_connection(("127.0.0.1", int(secure.host.split(":")[1]))) as target:
            while not b"".join(seen).endswith(b"\r\n\r\n"):
                seen.append(client.recv(4096))
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            with suppress(OSError):
                while data := (end := select.select([client, target], [], [])[0][0]).recv(4096):
                    (target if end is client else client).sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as proxy:
        threading.Thread(target=tunnel, daemon=True).start()
        monkeypatch.setenv("https_proxy", f"http://u:p@127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.delenv("no_proxy")
        assert web.get(f"{secure.url}/a", "hunter2").body == b"secure"
    head = b"".join(seen).decode()
    assert head.startswith(f"CONNECT {secure.host}") and "Basic dTpw" in head and "hunter2" not in head
    assert secure.requests == [("/a", "Bearer hunter2")]


def test_git_meets_the_deadline_too(tmp_path, monkeypatch):
    monkeypatch.setattr(web, "PACKAGE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Error, match="did not finish"):
        clone(f"git://127.0.0.1:{silent.getsockname()[1]}/a", str(tmp_path / "a"), os.environ)
