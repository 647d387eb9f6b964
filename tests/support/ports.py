"""Ports for the servers that cannot choose their own."""

import socket
from contextlib import contextmanager


@contextmanager
def reserved_port():
    """A TCP port that refuses connections until a server takes it. Linux gives it to no one else meanwhile.

    The server must set SO_REUSEADDR, as sshd, NSD and Go's servers do.
    """
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        yield holder.getsockname()[1]
