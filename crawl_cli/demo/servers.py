"""Serves the demo's web, and DNS for its names. Both listen on 127.0.0.1 alone, which is all that macOS has."""

import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from socketserver import BaseRequestHandler, BaseServer, ThreadingTCPServer, UDPServer
from typing import Any

from crawl_cli.demo.site import NOT_FOUND, replies, url

_LOOPBACK = "127.0.0.1"
_DNS_HEADER_BYTES = 12


@dataclass(frozen=True)
class DemoWeb:
    """What a crawl needs to reach the demo's web."""

    seeds: list[str]
    dns_server: str


@contextmanager
def serve_demo_web() -> Iterator[DemoWeb]:
    """Serve the demo's sites. A crawl of them has to use `dns_server`, and to allow the address 127.0.0.1."""
    with _WebServer() as web, _DnsServer(web.hosts) as dns, _serving(web), _serving(dns):
        yield DemoWeb([url(host, web.port) for host in web.hosts], f"{_LOOPBACK}:{dns.server_address[1]}")


@contextmanager
def _serving(server: BaseServer) -> Iterator[None]:
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()


class _WebServer(ThreadingTCPServer):  # Not HTTPServer, which looks up its own name as it starts.
    daemon_threads = True
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__((_LOOPBACK, 0), _WebHandler)
        self.port = self.server_address[1]
        self.replies = replies(self.port)
        self.hosts = sorted({address.partition("/")[0] for address in self.replies})


class _WebHandler(BaseHTTPRequestHandler):
    server: _WebServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        host = self.headers.get("Host", "").partition(":")[0].lower()
        reply = self.server.replies.get(host + self.path, NOT_FOUND)
        body = reply.body.encode()
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to the crawl's progress."""


class _DnsServer(UDPServer):
    def __init__(self, hosts: list[str]) -> None:
        super().__init__((_LOOPBACK, 0), _DnsHandler)
        self.hosts = hosts


class _DnsHandler(BaseRequestHandler):
    server: _DnsServer

    def handle(self) -> None:
        query, channel = self.request
        with suppress(IndexError):  # What is cut short is no query, and gets no answer.
            channel.sendto(_dns_answer(query, self.server.hosts), self.client_address)


def _dns_answer(query: bytes, hosts: list[str]) -> bytes:
    """RFC 1035, section 4.1: an A record for one of our hosts, and "no such name" for any other."""
    labels, at = [], _DNS_HEADER_BYTES
    while length := query[at]:
        labels.append(query[at + 1 : at + 1 + length])
        at += length + 1
    known = b".".join(labels).decode("latin-1").lower() in hosts
    record = b""
    if known and query[at + 1 : at + 3] == b"\0\1":
        name_in_question = 0xC000 | _DNS_HEADER_BYTES
        record = struct.pack("!HHHIH", name_in_question, 1, 1, 3600, 4) + socket.inet_aton(_LOOPBACK)
    header = struct.pack("!HHHHH", 0x8180 if known else 0x8183, 1, bool(record), 0, 0)
    return query[:2] + header + query[_DNS_HEADER_BYTES : at + 5] + record
