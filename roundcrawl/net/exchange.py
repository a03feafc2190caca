"""The types that the fetch loop and a fetcher exchange: requests, responses and failures."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol

from roundcrawl.net.budget import BodyClaim

# The `detail` of a connection failure that says nothing about the host's health.
STALE_CONNECTION = "the server closed a kept connection without answering"


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    address: str  # the checked IP, and the only one that may be connected to
    method: str  # GET, HEAD, or POST for a login form or under `allow_posts`
    headers: Mapping[str, str]
    timeout_seconds: float
    size_limit: Callable[[str], int]  # MIME type -> most bytes wanted after decoding; 0 = not wanted
    keep_start: bool = False  # past the limit, keep the first bytes instead of failing
    body: bytes | None = field(default=None, repr=False)  # of a POST; `headers` has its Content-Type
    sends_cookies: bool = True
    connect_seconds: float | None = None  # a shorter limit for connecting, where there is another address to try
    memory: BodyClaim | None = None
    may_be_sitemap: bool = False  # if it starts as one it is wanted, and gets the type SITEMAP_TYPE


def conditional_headers(etag: str | None, last_modified: str | None) -> dict[str, str]:
    """Return the headers that ask for a body only if it has changed since the answer with these validators."""
    validators = {"If-None-Match": etag, "If-Modified-Since": last_modified}
    return {name: value for name, value in validators.items() if value}


class Failure(StrEnum):
    dns = "dns"
    address_refused = "address_refused"
    connection = "connection"
    tls = "tls"
    timeout = "timeout"
    truncated = "truncated"
    bad_response = "bad_response"
    too_large = "too_large"
    unwanted_type = "unwanted_type"


UNWANTED = (Failure.too_large, Failure.unwanted_type)  # our own choice, which says nothing about the host


@dataclass(frozen=True, slots=True)
class Response:
    """An answer, whole or not. With a failure the body is empty, and the status is there if one arrived."""

    status: int | None = None
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""  # with its Content-Encoding undone
    mime_type: str | None = None
    wire_bytes: int = 0
    failure: Failure | None = None
    detail: str | None = None
    was_sent: bool = True  # false if there was no connection to send the request on
    is_our_fault: bool = False  # this machine or its proxy failed, whatever the state of the server

    @staticmethod
    def from_row(row: Mapping[str, Any]) -> "Response":
        """Make the response that a row of `responses` has stored."""
        headers = tuple((header["name"], header["value"]) for header in row["headers"])
        return Response(row["status"], headers, row["body"], row["mime_type"])

    def header(self, name: str) -> str | None:
        """The first header of that name, in any case."""
        name = name.lower()
        for key, value in self.headers:
            if key.lower() == name:
                return value
        return None


@dataclass(frozen=True, slots=True)
class FetcherOptions:
    user_agent: str
    ca_file: str | None = None
    proxy: str | None = None
    max_connections: int = 500  # requests that the caller keeps in flight, at most
    sign: Callable[[str], Mapping[str, str]] | None = None  # a request's authority -> the headers that sign it


class Fetcher(Protocol):
    """Speaks one URL scheme. Its class takes FetcherOptions.

    One is made for each batch. Another, which is neither used nor closed, is made with no event loop running, to check
    the settings.
    """

    async def fetch(self, request: Request) -> Response:
        """Send one request to `request.address`, with no retry and no redirect. Cancelled at the timeout."""

    async def close(self) -> None:
        """Close every connection."""


class FetchError(Exception):
    """Ends a fetch with a failure. The message becomes the response's `detail`."""

    def __init__(self, failure: Failure, detail: str, *, was_sent: bool = True, is_our_fault: bool = False) -> None:
        super().__init__(detail)
        self.failure = failure
        self.was_sent = was_sent
        self.is_our_fault = is_our_fault
