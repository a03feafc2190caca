"""The third step of a visit: parses the body of an answer, unless it is the one that was parsed last time."""

from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from functools import partial

from roundcrawl.extract.parsing import PageParser, ParsedPage, answer_hash
from roundcrawl.extract.records import ParseFailure
from roundcrawl.fetch.results import BatchResults
from roundcrawl.model.records import Purpose, Url
from roundcrawl.net.exchange import Response
from roundcrawl.web.sitemaps.entries import Sitemap
from roundcrawl.web.urls import origin_of


@dataclass(frozen=True)
class Extracted:
    """What a new body holds."""

    answer_hash: str
    content: ParsedPage | Sitemap | ParseFailure
    is_page: bool = False  # it was parsed as one, whether or not that succeeded
    catch_all: ParsedPage | None = None  # the page that came in place of a /sitemap.xml that is not there


class BodyParser:
    """Parses a body as a page or as a sitemap, by the purpose of its URL."""

    def __init__(self, parsing: PageParser, results: BatchResults) -> None:
        self._parsing = parsing
        self._results = results

    def is_slow_file(self, url: Url, answer: Response) -> bool:
        """Return whether the answer has a new body that is to be stored first, and parsed beside the batch."""
        is_slow = url.purpose == Purpose.PAGE and self._parsing.pool.is_slow(answer.mime_type or "")
        return is_slow and _hash_if_new(url, answer) is not None

    async def extract_file(self, url: Url, answer: Response) -> Extracted:
        """Parse a slow file. Unlike a page, it does not make new requests wait."""
        page = await self._parsing.make_page(url.url, answer.body, answer.mime_type or "", answer.headers)
        return Extracted(answer_hash(answer.headers, answer.body), page, is_page=True)

    async def extract(
        self, url: Url, answer: Response, around: AbstractAsyncContextManager[None] | None = None
    ) -> Extracted | None:
        """Parse the body of an answer within `around`, or return None if it has no new one."""
        if (digest := _hash_if_new(url, answer)) is None:
            return None
        make_page = partial(self._parsing.make_page, url.url, answer.body, answer.mime_type or "", answer.headers)
        with self._results.parsing(len(answer.body)):
            async with around or nullcontext():
                if url.purpose == Purpose.SITEMAP:
                    sitemap = await self._parsing.pool.parse_sitemap(url.url, answer.body)
                    if not _is_page_in_place_of(sitemap, url, answer):
                        return Extracted(digest, sitemap)
                    if url.url == f"{origin_of(url.url)}/sitemap.xml":
                        page = await make_page() if url.last_fetched_at is None else None
                        return Extracted(digest, sitemap, catch_all=page if isinstance(page, ParsedPage) else None)
                return Extracted(digest, await make_page(), is_page=True)


def is_unreadable(sitemap: Sitemap) -> bool:
    """Whether a fault has left nothing of a sitemap to use."""
    return bool(sitemap.problem) and not sitemap.pages and not sitemap.sitemaps


def _hash_if_new(url: Url, answer: Response) -> str | None:
    if answer.failure or answer.status not in (200, 203):
        return None
    digest = answer_hash(answer.headers, answer.body)
    return None if digest == url.answer_hash else digest


def _is_page_in_place_of(sitemap: Sitemap | ParseFailure, url: Url, answer: Response) -> bool:
    """Sites redirect a missing sitemap to a page. As a URL is known once, it would never be fetched as one."""
    is_page = answer.mime_type == "text/html" and url.last_checked_at is None
    return is_page and (isinstance(sitemap, ParseFailure) or is_unreadable(sitemap))
