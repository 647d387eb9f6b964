"""DNS on one loopback port, over both UDP and TCP."""

import socketserver
from collections.abc import Callable

import dns.exception
import dns.message
from dns.message import Message

Answer = Callable[[Message], Message]


def bind(
    answer: Answer, address: str = "127.0.0.1", port: int = 0
) -> tuple[socketserver.UDPServer, socketserver.TCPServer]:
    """Port 0 stands for any that is free."""

    class Datagram(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            data, sender = self.request
            if reply := _reply(answer, data, is_stream=False):
                sender.sendto(reply, self.client_address)

    class Stream(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            while size := int.from_bytes(self.rfile.read(2)):
                if not (reply := _reply(answer, self.rfile.read(size), is_stream=True)):
                    return
                self.wfile.write(len(reply).to_bytes(2) + reply)

    while True:
        udp = socketserver.UDPServer((address, port), Datagram)
        try:
            tcp = socketserver.ThreadingTCPServer((address, udp.server_address[1]), Stream)
        except OSError:  # A port that is free for UDP may be taken for TCP.
            udp.server_close()
            if port:
                raise
        else:
            tcp.daemon_threads = True
            return udp, tcp


def _reply(answer: Answer, data: bytes, is_stream: bool) -> bytes | None:
    try:
        query = dns.message.from_wire(data)
        size = 65535 if is_stream else max(512, query.payload)
        return answer(query).to_wire(max_size=size, prefer_truncation=True)
    except dns.exception.DNSException:
        return None
