"""NSD, an authoritative name server, on loopback. It has no recursion, so it asks no one else."""

import socket
import subprocess
import time
from contextlib import contextmanager

import dns.message
import dns.query

from tests.support import tools
from tests.support.ports import reserved_port

_CONFIG = """\
server:
  ip-address: 127.0.0.1
  port: {port}
  do-ip6: no
  server-count: 1
  username: ""
  chroot: ""
  database: ""
  pidfile: ""
  zonesdir: "{folder}"
  zonelistfile: "{folder}/zone.list"
  xfrdfile: ""
  xfrdir: "{folder}"
  logfile: "{folder}/log"
remote-control:
  control-enable: no
"""


@contextmanager
def serving(folder, zone_files):
    """Takes each zone's text by its name, and gives a function that asks for a name and a type."""
    with reserved_port() as port, _serving(folder, zone_files, port) as ask:
        yield ask


@contextmanager
def _serving(folder, zone_files, port):
    folder.mkdir()
    config = _CONFIG.format(port=port, folder=folder)
    for name, text in zone_files.items():
        (folder / f"{name}zone").write_text(text)
        config += f'zone:\n  name: "{name}"\n  zonefile: "{name}zone"\n'
    (folder / "nsd.conf").write_text(config)
    with subprocess.Popen([tools.nsd(), "-d", "-c", folder / "nsd.conf"]) as server:
        try:
            with _connected(server, port) as connection:

                def ask(name, type):
                    query = dns.message.make_query(name, type, flags=0)
                    return dns.query.tcp(query, "127.0.0.1", timeout=60, sock=connection)

                yield ask
        finally:
            server.terminate()


def _connected(server, port):
    while server.poll() is None:
        try:
            connection = socket.create_connection(("127.0.0.1", port))
        except ConnectionRefusedError:
            time.sleep(0.05)
        else:
            connection.setblocking(False)
            return connection
    raise AssertionError(f"NSD exited with {server.returncode}.")
