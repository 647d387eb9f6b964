"""Keeps a Python process on loopback. The suite puts this folder on PYTHONPATH, so each one loads it."""

import sys

_EVENTS = frozenset({"socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"})


def is_loopback(host):
    host = host.decode() if isinstance(host, bytes) else host
    return host in (None, "localhost", "::1") or (host.startswith("127.") and host.replace(".", "").isdigit())


def guard(event, arguments):
    if event not in _EVENTS:
        return
    # A Unix socket's address is a path, not a tuple.
    address = arguments[1] if event in ("socket.connect", "socket.sendto") else arguments
    if isinstance(address, tuple) and not is_loopback(address[0]):
        raise ConnectionRefusedError(f"Tests stay on loopback, and {address[0]} is not on it")


sys.addaudithook(guard)
