"""A root and each assigned name server on a loopback address of its own, for a real resolver to walk.

All share one high port, so none needs privileges. Only Linux has all of 127.0.0.0/8 without setting up.
"""

import socketserver
import threading
from collections.abc import Callable, Collection
from functools import partial
from ipaddress import IPv4Address
from typing import Self

import dns.flags
from dns.message import Message

from trueup.sandbox import dns_server
from trueup.sandbox.route53 import answers, names
from trueup.sandbox.route53.records import RecordSet
from trueup.sandbox.route53.zone import DelegationSet, Zone

ROOT_ADDRESS = "127.53.0.1"
_ROOT_SERVER = "root.invalid"
_REGISTRY_TTL = 172_800


class DnsHierarchy:
    """The root is every registry too: it delegates each zone that has no other above it.

    A registry does not follow Route 53, so the first delegation of a name stays. A name server outlives
    its zones, and refuses questions about them.
    """

    def __init__(self, zones: Callable[[], Collection[Zone]], lock: threading.RLock, port: int) -> None:
        self._zones, self._lock, self._port = zones, lock, port
        self._root = Zone("root", "", "root", None, DelegationSet([_ROOT_SERVER]), [])
        self._listeners: dict[str, tuple[socketserver.BaseServer, ...]] = {}
        self._is_open = True

    def __enter__(self) -> Self:
        # What the root lacks may be there in a moment, so its absence is not to be cached.
        self._publish("", "SOA", f"{_ROOT_SERVER}. {_ROOT_SERVER}. 1 7200 900 1209600 0")
        self._publish("", "NS", f"{_ROOT_SERVER}.")
        with self._lock:
            self._listen(_ROOT_SERVER)
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._is_open = False
        for listeners in self._listeners.values():
            for listener in listeners:
                listener.shutdown()
                listener.server_close()

    def _answer(self, server: str, query: Message) -> Message:
        with self._lock:
            public = [zone for zone in self._zones() if not zone.is_private]
            if self._is_open:
                self._register(public)
            held = [zone for zone in (self._root, *public) if server in _assigned_servers(zone)]
            response = answers.respond_with_authority(held, query)
        response.flags &= ~dns.flags.RA
        return response

    def _register(self, zones: Collection[Zone]) -> None:
        zone_names = {zone.name for zone in zones}
        for zone in zones:
            for server in _assigned_servers(zone):
                if server not in self._listeners:
                    self._listen(server)
            has_parent = any(names.is_within(names.parent(zone.name), name) for name in zone_names)
            if not has_parent and zone.name not in self._root.nodes:
                self._publish(zone.name, "NS", *(f"{server}." for server in _assigned_servers(zone)))

    def _listen(self, server: str) -> None:
        address = str(IPv4Address(ROOT_ADDRESS) + len(self._listeners))
        self._listeners[server] = dns_server.bind(partial(self._answer, server), address, self._port)
        for listener in self._listeners[server]:
            threading.Thread(target=listener.serve_forever, args=(0.1,), daemon=True).start()
        self._publish(f"{server}.", "A", address)

    def _publish(self, name: str, type_: str, *values: str) -> None:
        record = RecordSet(name, type_, _REGISTRY_TTL, values)
        self._root.store(name, self._root.nodes.get(name, {}) | {record.key: record})


def _assigned_servers(zone: Zone) -> list[str]:
    return zone.delegation_set.name_servers if zone.delegation_set else []
