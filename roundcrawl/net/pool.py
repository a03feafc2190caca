"""Opens HTTP connections, directly or through the proxy, and keeps at most one a host for the next request."""

import asyncio
import os
import resource
import ssl
from base64 import b64encode
from contextlib import suppress
from functools import cache
from urllib.parse import unquote_to_bytes, urlsplit

from roundcrawl.errors import InputError
from roundcrawl.net.connection import Connection
from roundcrawl.net.exchange import Failure, FetcherOptions, FetchError
from roundcrawl.web.urls import host_of, origin_of, port_of

_MAX_IDLE = 500  # an idle TLS connection holds up to 300 kB
_OTHER_OPEN_FILES = 200  # the store, the workers' pipes, DNS
_WANTED_OPEN_FILES = 16_384  # shards that share a process share its limit
_SWEEP_SECONDS = 1.0


class Pool:
    def __init__(self, options: FetcherOptions) -> None:
        self._ca_file = options.ca_file
        if options.ca_file:
            _check_ca_file(options.ca_file)
        self.proxy: tuple[str, int] | None = None
        self.proxy_credentials = b""
        if options.proxy:
            self.proxy, self.proxy_credentials = _parse_proxy(options.proxy)
        busy_files = options.max_connections + _OTHER_OPEN_FILES
        open_files = _raise_open_files_limit(max(_WANTED_OPEN_FILES, busy_files + _MAX_IDLE))
        self._max_idle = max(1, min(_MAX_IDLE, open_files - busy_files))
        self._idle: dict[str, Connection] = {}  # by host, oldest first
        self._sweep: asyncio.TimerHandle | None = None

    async def acquire(self, url: str, address: str) -> Connection:
        host, route = host_of(url), (origin_of(url), address)
        if (kept := self._idle.pop(host, None)) is not None:
            if kept.route == route and _is_usable(kept, asyncio.get_running_loop().time()):
                kept.idle_until, kept.was_kept = None, True
                return kept
            kept.abort()
        connection = await self._open(host, port_of(url), address, url.startswith("https:"))
        connection.route = route
        return connection

    def keep(self, host: str, connection: Connection, seconds: float) -> None:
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

    async def _open(self, host: str, port: int, address: str, secure: bool) -> Connection:
        peer = self.proxy or (address, port)
        try:
            _, connection = await asyncio.get_running_loop().create_connection(Connection, *peer)
        except OSError as error:
            where = f"{'the proxy ' if self.proxy else ''}{peer[0]} port {peer[1]}"
            raise FetchError(Failure.connection, f"cannot connect to {where}: {describe(error)}") from error
        if not secure:
            return connection
        try:
            if self.proxy:
                await self._tunnel(connection, f"{host}:{port}".encode())
            return await self._secure(connection, host)
        except BaseException:
            connection.abort()
            raise

    async def _tunnel(self, connection: Connection, authority: bytes) -> None:
        head = b"CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n" % (authority, authority, self.proxy_credentials)
        message, _ = await connection.ask(head, expect_body=False)
        if not 200 <= message.code < 300:
            raise FetchError(Failure.connection, f"the proxy answered {message.code} when asked for a tunnel")

    async def _secure(self, plain: Connection, host: str) -> Connection:
        if plain.transport is None:
            raise FetchError(Failure.connection, "the server closed the connection at once")
        secured, name = Connection(), host.strip("[]").removesuffix(".")
        try:
            transport = await asyncio.get_running_loop().start_tls(
                plain.transport, secured, _tls_context(self._ca_file), server_hostname=name
            )
        except ssl.SSLCertVerificationError as error:
            raise FetchError(Failure.tls, f"the certificate of {name} is refused: {error.verify_message}") from error
        except (ssl.SSLError, ValueError) as error:
            raise FetchError(Failure.tls, f"the TLS handshake failed: {getattr(error, 'reason', error)}") from error
        except OSError as error:
            raise FetchError(Failure.connection, f"the TLS handshake broke off: {describe(error)}") from error
        if transport is None:
            raise FetchError(Failure.connection, "the server closed the connection after the TLS handshake")
        secured.connection_made(transport)
        return secured


def describe(error: OSError) -> str:
    """The cause in the system's words, which asyncio replaces with "Connect call failed"."""
    return os.strerror(error.errno) if error.errno and error.errno > 0 else str(error) or type(error).__name__


def _is_usable(connection: Connection, now: float) -> bool:
    return connection.is_connected() and not connection.should_close and now < (connection.idle_until or 0)


@cache
def _tls_context(ca_file: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # on from Python 3.13, and stricter than browsers
    context.set_alpn_protocols(["http/1.1"])
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


def _check_ca_file(ca_file: str) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(ca_file)
    except OSError as error:
        raise InputError(f"ca_file {ca_file!r} is not a readable file of PEM certificates: {error}") from error


def _parse_proxy(proxy: str) -> tuple[tuple[str, int], bytes]:
    """The proxy's host and port, and the header line that carries its credentials, if any."""
    with suppress(ValueError):
        parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
        if parts.scheme == "http" and parts.hostname:
            token = b64encode(unquote_to_bytes(f"{parts.username}:{parts.password or ''}"))
            credentials = b"Proxy-Authorization: Basic %s\r\n" % token if parts.username else b""
            return (parts.hostname, parts.port or 80), credentials
    raise InputError("proxy has to be of the form http://[user:password@]host:port")


def _raise_open_files_limit(wanted: int) -> int:
    """How many of the wanted files this process may have open."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    except (ValueError, OSError):
        return soft
    return allowed
