"""BIND as a caching resolver that knows only the sandbox's root, and can ask no one beyond loopback."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import dns.exception
import dns.message
import dns.query

CACHES = 10
_PATIENCE = 120  # seconds for BIND to start

# `port` is where BIND expects every name server, in place of 53.
_OPTIONS = """\
options {{
  directory "{folder}";
  pid-file none;
  session-keyfile none;
  listen-on port {own_port} {{ 127.0.0.1; }};
  listen-on-v6 {{ none; }};
  port {server_port};
  query-source address 127.0.0.1;
  blackhole {{ !127.0.0.0/8; any; }};
  allow-recursion {{ 127.0.0.0/8; }};
  dnssec-validation no;
  empty-zones-enable no;
  max-cache-size 4m;
  resolver-query-timeout 30000;
}};
controls {{ }};
"""
# Each view has a cache of its own.
_VIEW = 'view "{client}" {{ match-clients {{ {client}; }}; zone "." {{ type hint; file "hints"; }}; }};\n'


class Resolver:
    def __init__(self, port: int) -> None:
        self._port = port

    def ask(self, name: str, cache: int) -> dns.message.Message | None:
        """None if no reply comes in time, which says that the machine is busy and nothing of DNS."""
        query = dns.message.make_query(name, "A")
        try:
            return dns.query.udp(query, "127.0.0.1", timeout=5, port=self._port, source=_client(cache))
        except dns.exception.Timeout:
            return None


@contextmanager
def resolving(root_address: str, server_port: int) -> Iterator[Resolver]:
    with _reserved_port() as own_port, TemporaryDirectory() as folder:
        config, log = Path(folder, "named.conf"), Path(folder, "log")
        options = _OPTIONS.format(folder=folder, own_port=own_port, server_port=server_port)
        config.write_text(options + "".join(_VIEW.format(client=_client(cache)) for cache in range(CACHES)))
        Path(folder, "hints").write_text(f". 3600 NS root.invalid.\nroot.invalid. 3600 A {root_address}\n")
        command = ["named", "-g", "-4", "-n", "1", "-c", str(config)]
        with log.open("w") as output, subprocess.Popen(command, stderr=output) as named:
            try:
                deadline = time.monotonic() + _PATIENCE
                while " running\n" not in log.read_text():
                    if named.poll() is not None or time.monotonic() > deadline:
                        raise SystemExit(f"BIND did not start:\n{log.read_text()}")
                    time.sleep(0.1)
                yield Resolver(own_port)
            finally:
                named.kill()


@contextmanager
def _reserved_port() -> Iterator[int]:
    """BIND may share it, and no one who asks for any port is given it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        yield holder.getsockname()[1]


def _client(cache: int) -> str:
    return f"127.0.1.{cache + 1}"
