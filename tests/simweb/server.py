"""Serves a Web over HTTP/1.1 and DNS, on loopback only, and logs every request."""

from __future__ import annotations

import asyncio
import re
import resource
import socket
import struct
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import responses
from typing import Any
from unittest import SkipTest

from tests.support.ports import turn_on

from .model import Reply, Request, Web

DRIP_SECONDS = 600


@contextmanager
def serving(web: Web) -> Iterator[Web]:
    """Serve `web` from a thread. Its DNS server is UDP 127.0.0.1, on the same port number."""
    if sys.platform != "linux":
        raise SkipTest("the simulated web needs all of 127.0.0.0/8 on loopback, as on Linux")
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    ready, stop = threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: asyncio.run(_serve(web, ready, stop)), daemon=True)
    with turn_on(web.port):
        thread.start()
        if not ready.wait(30):
            raise RuntimeError("the test web did not start")
        try:
            yield web
        finally:
            stop.set()
            thread.join(5)


async def _serve(web: Web, ready: threading.Event, stop: threading.Event) -> None:
    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError, asyncio.CancelledError):
            while await _exchange(web, reader, writer):
                pass
        writer.close()

    addresses = sorted({site.ip for site in web.sites.values()})
    server = await asyncio.start_server(converse, addresses, web.port, limit=1 << 20)
    dns, _ = await asyncio.get_running_loop().create_datagram_endpoint(
        lambda: _Dns(web), local_addr=("127.0.0.1", web.port)
    )
    ready.set()
    while not stop.is_set():
        await asyncio.sleep(0.1)
    server.close()
    dns.close()


async def _exchange(web: Web, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
    """Answer one request; say whether the connection stays open."""
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")[:-2]
    method, rest = first.split(" ", 1)
    target = re.sub(r"%[0-9a-f]{2}", lambda m: m[0].upper(), rest.rsplit(" ", 1)[0], flags=re.I)
    headers = {name.lower(): value.strip() for name, _, value in (x.partition(":") for x in lines)}
    ip = writer.get_extra_info("sockname")[0]
    host = headers.get("host", ip).rsplit(":", 1)[0].lower()
    request = Request(method, host, ip, target, headers, time.monotonic())
    web.log.append(request)
    request.body = await reader.readexactly(int(headers.get("content-length", 0)))

    site = web.sites.get(host)
    reply = site.answer(request) if site else Reply("No such site", 421)
    if site and site.latency:
        await asyncio.sleep(site.latency)
    if "ETag" in reply.headers and headers.get("if-none-match") == reply.headers["ETag"]:
        reply = Reply(status=304, headers=reply.headers, type=None)
    request.status, request.end = reply.status, time.monotonic()
    return await _send(reply, method, writer) and headers.get("connection", "").lower() != "close"


async def _send(reply: Reply, method: str, writer: asyncio.StreamWriter) -> bool:
    if reply.manner == "reset":
        writer.transport.abort()
        return False
    body = reply.body.encode() if isinstance(reply.body, str) else reply.body
    fields = {"Content-Type": reply.type} if reply.type else {}
    if reply.status != 304:
        fields["Content-Length"] = str(len(body))
    head = f"HTTP/1.1 {reply.status} {responses.get(reply.status, 'Unknown')}\r\n"
    head += "".join(f"{name}: {value}\r\n" for name, value in (fields | reply.headers).items())
    writer.write((head + "\r\n").encode("latin-1"))
    if method == "HEAD":
        return True
    if reply.manner == "drip":
        for byte in body[:DRIP_SECONDS]:
            writer.write(bytes([byte]))
            await writer.drain()
            await asyncio.sleep(1)
        return False
    writer.write(body[: len(body) // 2] if reply.manner == "cut" else body)
    await writer.drain()
    return reply.manner == "whole"


class _Dns(asyncio.DatagramProtocol):
    def __init__(self, web: Web) -> None:
        self.web = web

    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def datagram_received(self, data: bytes, addr: tuple[str, int]) -> None:
        labels, at = [], 12
        while data[at]:
            labels.append(data[at + 1 : at + 1 + data[at]].decode().lower())
            at += data[at] + 1
        name, wants_ipv4 = ".".join(labels), data[at + 1 : at + 3] == b"\0\1"
        site, answer = self.web.sites.get(name), b""
        if wants_ipv4:
            self.web.lookups.append(name)
        if site and wants_ipv4:
            answer = struct.pack("!HHHIH", 0xC00C, 1, 1, 3600, 4) + socket.inet_aton(site.ip)
        header = struct.pack("!HHHHH", 0x8180 if site else 0x8183, 1, bool(answer), 0, 0)
        self.transport.sendto(data[:2] + header + data[12 : at + 5] + answer, addr)
