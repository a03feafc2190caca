"""Collects a response's body for any scheme, and aborts as soon as its type or size is known to be unwanted."""

from roundcrawl.net.exchange import Failure, FetchError, Request
from roundcrawl.web.mime import CONTAINER, SNIFF_LENGTH, declared_type, file_name, is_unclear, sniff, sniff_container
from roundcrawl.web.sitemaps.entries import MAX_SITEMAP_BYTES
from roundcrawl.web.sitemaps.sniffing import SITEMAP_TYPE, may_hold_sitemap, starts_as_sitemap


class Body:
    """Each method raises FetchError once the body is known to be unwanted or too large."""

    def __init__(
        self, request: Request, content_type: str | None, length: int | None, disposition: str | None = None
    ) -> None:
        self.mime_type = declared_type(content_type)
        self._request = request
        self._content_type = content_type
        self._name = file_name(request.url, disposition)
        self._length = length or 0
        self._limit: int | None = None  # known once the type has been sniffed
        self._pieces: list[bytes] = []
        self._size = 0

    def check_headers(self) -> None:
        may_be_sitemap = self._request.may_be_sitemap and may_hold_sitemap(self.mime_type)
        if self.mime_type and not is_unclear(self.mime_type, self._name) and not may_be_sitemap:
            self._check(self._request.size_limit(self.mime_type))

    def add(self, piece: bytes) -> bool:
        """Append the next bytes, and return whether more are wanted."""
        self._pieces.append(piece)
        self._size += len(piece)
        if self._limit is None:
            if self._size < SNIFF_LENGTH:
                return True
            self._limit = self._sniff()
        self._check(self._limit)
        return self._size <= self._limit

    async def make_room(self) -> None:
        """Wait until the budget for bodies allows the next piece."""
        if self._request.memory and self._limit:
            await self._request.memory.grow_to(self._size, self._limit)

    def finish(self) -> bytes:
        if self._limit is None:
            self._limit = self._sniff()
        body = b"".join(self._pieces)
        if self.mime_type == CONTAINER:
            self.mime_type = sniff_container(body)
            self._limit = self._request.size_limit(self.mime_type)
        self._check(self._limit)
        return body[: self._limit]

    def _sniff(self) -> int:
        start = b"".join(self._pieces)[:SNIFF_LENGTH]
        if self._request.may_be_sitemap and starts_as_sitemap(start):
            self.mime_type = SITEMAP_TYPE
            return MAX_SITEMAP_BYTES
        self.mime_type = sniff(self._content_type, start, self._name)
        return self._request.size_limit(self.mime_type)

    def _check(self, limit: int) -> None:
        if limit == 0:
            raise FetchError(Failure.unwanted_type, f"{self.mime_type} is not wanted")
        if max(self._size, self._length) > limit and not self._request.keep_start:
            raise FetchError(Failure.too_large, f"more than the {limit} bytes allowed for {self.mime_type}")
