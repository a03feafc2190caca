"""Opens HTTP connections, directly or through the proxy, and keeps at most one a host for the next request."""

import asyncio
import errno
import os
import ssl
from base64 import b64encode
from urllib.parse import unquote_to_bytes, urlsplit

from roundcrawl.net.connection import Connection
from roundcrawl.net.exchange import Failure, FetcherOptions, FetchError, Request
from roundcrawl.net.open_files import fit_connections
from roundcrawl.net.tls import check_ca_file, describe_refusal, tls_context
from roundcrawl.web.urls import host_of, origin_of, port_of

_CONNECT_SHARE = 0.98  # of the timeout, so that a failure to connect is told from a failure to answer
_OUT_OF_RESOURCES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)
_SWEEP_SECONDS = 1.0


class Pool:
    def __init__(self, options: FetcherOptions) -> None:
        self._ca_file = options.ca_file
        if options.ca_file:
            check_ca_file(options.ca_file)
        self.proxy: tuple[str, int] | None = None
        self.proxy_credentials = b""
        if options.proxy:
            self.proxy, self.proxy_credentials = _parse_proxy(options.proxy)
        _, self._max_idle = fit_connections(options.max_connections)
        self._idle: dict[str, Connection] = {}  # by host, oldest first
        self._sweep: asyncio.TimerHandle | None = None

    async def acquire(self, request: Request) -> Connection:
        """Return the host's idle connection if it suits the request, or else open a new one."""
        host, route = host_of(request.url), (origin_of(request.url), request.address)
        if (kept := self._idle.pop(host, None)) is not None:
            if kept.route == route and _is_usable(kept, asyncio.get_running_loop().time()):
                kept.idle_until, kept.was_kept = None, True
                return kept
            kept.abort()
        connection = await self._connect(request)
        if request.url.startswith("https:"):
            try:
                if self.proxy:
                    await self._tunnel(connection, f"{host}:{port_of(request.url)}".encode())
                connection = await self._secure(connection, host)
            except BaseException:
                connection.abort()
                raise
        connection.route = route
        return connection

    def keep(self, host: str, connection: Connection, seconds: float) -> None:
        """Keep a connection idle for up to `seconds`, in place of any other for the same host."""
        loop = asyncio.get_running_loop()
        if (other := self._idle.pop(host, None)) is not None:
            other.abort()
        if len(self._idle) >= self._max_idle:
            self._idle.pop(next(iter(self._idle))).abort()
        connection.idle_until = loop.time() + seconds
        self._idle[host] = connection
        if self._sweep is None:
            self._sweep = loop.call_later(_SWEEP_SECONDS, self._close_expired)

    def close(self) -> None:
        if self._sweep is not None:
            self._sweep.cancel()
            self._sweep = None
        while self._idle:
            self._idle.popitem()[1].abort()

    def _close_expired(self) -> None:
        loop = asyncio.get_running_loop()
        now = loop.time()
        for host in [host for host, connection in self._idle.items() if not _is_usable(connection, now)]:
            self._idle.pop(host).abort()
        self._sweep = loop.call_later(_SWEEP_SECONDS, self._close_expired) if self._idle else None

    async def _connect(self, request: Request) -> Connection:
        peer = self.proxy or (request.address, port_of(request.url))
        where = f"{'the proxy ' if self.proxy else ''}{peer[0]} port {peer[1]}"
        seconds = min(request.connect_seconds or request.timeout_seconds, request.timeout_seconds * _CONNECT_SHARE)
        try:
            async with asyncio.timeout(seconds):
                return (await asyncio.get_running_loop().create_connection(Connection, *peer))[1]
        except OSError as error:
            cause = f"no answer in {seconds:.2g} s" if isinstance(error, TimeoutError) else describe(error)
            is_ours = bool(self.proxy) or error.errno in _OUT_OF_RESOURCES
            raise FetchError(
                Failure.connection, f"cannot connect to {where}: {cause}", was_sent=False, is_our_fault=is_ours
            ) from error

    async def _tunnel(self, connection: Connection, authority: bytes) -> None:
        head = b"CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n" % (authority, authority, self.proxy_credentials)
        message, _ = await connection.ask(head, expect_body=False)
        if not 200 <= message.code < 300:
            detail = f"the proxy answered {message.code} when asked for a tunnel"
            raise FetchError(Failure.connection, detail, was_sent=False)

    async def _secure(self, plain: Connection, host: str) -> Connection:
        if plain.transport is None:
            raise FetchError(Failure.connection, "the server closed the connection at once")
        secured, name = Connection(), host.strip("[]").removesuffix(".")
        try:
            transport = await asyncio.get_running_loop().start_tls(
                plain.transport, secured, tls_context(self._ca_file), server_hostname=name
            )
        except ssl.SSLCertVerificationError as error:
            raise FetchError(Failure.tls, describe_refusal(name, error)) from error
        except (ssl.SSLError, ValueError) as error:
            raise FetchError(Failure.tls, f"the TLS handshake failed: {getattr(error, 'reason', error)}") from error
        except OSError as error:
            raise FetchError(Failure.connection, f"the TLS handshake broke off: {describe(error)}") from error
        if transport is None:
            raise FetchError(Failure.connection, "the server closed the connection after the TLS handshake")
        secured.connection_made(transport)
        return secured


def describe(error: OSError) -> str:
    """Return the system's description of the error, which asyncio replaces with "Connect call failed"."""
    return os.strerror(error.errno) if error.errno and error.errno > 0 else str(error) or type(error).__name__


def _is_usable(connection: Connection, now: float) -> bool:
    return connection.is_connected() and not connection.should_close and now < (connection.idle_until or 0)


def _parse_proxy(proxy: str) -> tuple[tuple[str, int], bytes]:
    """The proxy's host and port, and the header line that carries its credentials, if any."""
    parts = urlsplit(proxy)  # the settings have checked it
    token = b64encode(unquote_to_bytes(f"{parts.username}:{parts.password or ''}"))
    credentials = b"Proxy-Authorization: Basic %s\r\n" % token if parts.username else b""
    return (parts.hostname or "", parts.port or 80), credentials
