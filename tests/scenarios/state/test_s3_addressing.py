"""Where the bucket's name goes in a request. A proxy on loopback sees it, so no name is resolved."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from tests.support.project import refused

# The bucket, the endpoint's host, use_path_style, and what is asked for.
CASES = [
    ("states", "store.test", "false", "states.store.test"),
    ("our.states", "store.test", "false", "our.states.store.test"),
    ("Old_States", "store.test", "false", "store.test/Old_States"),
    ("states", "store.test", "true", "store.test/states"),
]


class Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path.removesuffix("/dns.tfstate").rstrip("/")
        self.server.seen.add(self.headers["Host"].partition(":")[0] + path)
        body = b"<Error><Code>NoSuchBucket</Code></Error>"
        self.send_response(404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy():
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.seen = set()
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def asked_for(tool, command, proxy, bucket, host, use_path_style):
    url = f"http://127.0.0.1:{proxy.server_port}"
    settings = f"""
        bucket                      = "{bucket}"
        key                         = "dns.tfstate"
        endpoints                   = {{ s3 = "{f"http://{host}" if host else url}" }}
        use_path_style              = {use_path_style}
        skip_credentials_validation = true
        skip_requesting_account_id  = true
    """
    tool.write("main.tf", f'terraform {{\nbackend "s3" {{{settings}}}\n}}\n')
    refused(tool, command, env={"HTTP_PROXY": url, "http_proxy": url})
    return proxy.seen


@pytest.mark.parametrize("case", CASES)
def test_trueup(project, proxy, case):
    assert asked_for(project, "plan", proxy, *case[:3]) == {case[3]}


def test_an_ip_address_gets_a_path(project, proxy):
    """With it in `endpoints`, Terraform asks for states.127.0.0.1, which is no host's name."""
    assert asked_for(project, "plan", proxy, "states", None, "false") == {"127.0.0.1/states"}


@pytest.mark.thorough
@pytest.mark.parametrize("case", CASES)
def test_terraform(terraform, proxy, case):
    assert asked_for(terraform, "init", proxy, *case[:3]) == {case[3]}
