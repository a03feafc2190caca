"""Answers a browser's requests from the store, and notes what the store lacks."""

from dataclasses import dataclass
from functools import lru_cache

from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import Purpose, State, Url
from roundcrawl.model.renders import MOST_RESOURCES, NO_PAGE, Render
from roundcrawl.policy.admission import MAX_HOPS
from roundcrawl.policy.sharding import ShardMap
from roundcrawl.render.browser import BrowserResponse
from roundcrawl.settings import Settings
from roundcrawl.store.arrow import to_records
from roundcrawl.store.database import Database
from roundcrawl.store.schema import RESPONSES, URLS
from roundcrawl.store.snapshot import Snapshot, Source
from roundcrawl.store.sql import Relation, query
from roundcrawl.web.urls import MAX_URL_LENGTH, host_of, normalize, origin_of, url_id

_CACHED_BODIES = 32
_NAMED_LACKS = 5
_NOT_SHARED = "not shared with this origin"
_INTENDED_BY_SITE = (Reason.NOT_FOUND, Reason.GONE, Reason.ROBOTS, _NOT_SHARED)


@dataclass(frozen=True)
class StoredResponse:
    """The latest stored response of a URL."""

    round: int
    mime_type: str
    headers: tuple[tuple[str, str], ...]
    body: bytes

    def header(self, name: str) -> str:
        return ", ".join(value for key, value in self.headers if key.lower() == name)

    def answer(self) -> BrowserResponse:
        """Return the body and its type. Other headers could send the browser elsewhere, or describe encoded bytes."""
        given = self.header("content-type")
        return BrowserResponse(
            200, {"content-type": given if given and given.isprintable() else self.mime_type}, self.body
        )


class StoredUrls:
    """Looks up known URLs and their latest responses, and caches them."""

    def __init__(self, db: Database, tables: Source, sharding: ShardMap) -> None:
        self._db = db
        self._tables = Snapshot.of(tables)
        self._sharding = sharding
        self.url = lru_cache(maxsize=10_000)(self._url)
        self.response = lru_cache(maxsize=_CACHED_BODIES)(self._response)

    def _url(self, url: str) -> Url | None:
        shard = self._sharding.shard_of(host_of(url))
        urls = self._db.all(URLS, Snapshot.of(self._tables, [shard]))
        of_host = query("FROM urls WHERE host = $host", urls=urls, host=host_of(url))
        found = self._db.arrow(_latest(url, of_host, "*"))
        return next(iter(to_records(Url, found)), None)

    def _response(self, url: str) -> StoredResponse | None:
        if not (found := self._db.column(_latest(url, self._db.all(RESPONSES, self._tables), "round"))):
            return None
        responses = self._db.all(RESPONSES, self._tables.of_rounds(found))
        [(number, mime_type, headers, body)] = self._db.rows(_latest(url, responses, "round, mime_type, headers, body"))
        return StoredResponse(number, mime_type or "", tuple((each["name"], each["value"]) for each in headers), body)


def _latest(url: str, rows: Relation, columns: str) -> Relation:
    text = f"SELECT {columns} FROM stored WHERE url_id = $id::UBIGINT ORDER BY round DESC LIMIT 1"
    return query(text, stored=rows, id=url_id(url))


class PageResources:
    """Serves one pass of one page. A stale body is served and also requested, so that the pass can go on."""

    def __init__(self, stored: StoredUrls, render: Render, settings: Settings) -> None:
        self._stored = stored
        self._render = render
        self._settings = settings
        self._seen: set[str] = set()
        self.needs: set[str] = set()
        self._lacks: dict[str, str] = {}  # what it got no body for, and why

    def answer(self, written: str, is_script: bool) -> BrowserResponse | None:
        """Return the stored response for a URL as the page wrote it, or None. Note it in `needs` if it is due."""
        url = normalize(written)
        for _ in range(MAX_HOPS + 1):  # the browser would follow a redirect past interception
            if url is None or not url.startswith(("http://", "https://")) or len(url) > MAX_URL_LENGTH:
                return None
            if url not in self._seen and len(self._seen) >= MOST_RESOURCES:
                self._lacks.setdefault("further resources", "too many")
                return None
            self._seen.add(url)
            known = self._stored.url(url)
            if known is None or self._is_to_be_fetched(known, is_script):
                self.needs.add(url)
            if known is None or not known.redirect_target:
                return self._body(url, known, is_script)
            url = known.redirect_target
        return None

    def describe_lacks(self) -> str | None:
        """Return the resources that the page had to do without, in words."""
        named = [f"{url} ({why})" for url, why in sorted(self._lacks.items())[:_NAMED_LACKS]]
        return f"it did without {', '.join(named)}" if named else None

    def met_outage(self) -> bool:
        """Return whether a resource is missing for a reason that its site did not intend."""
        return any(why not in _INTENDED_BY_SITE for why in self._lacks.values())

    def _is_to_be_fetched(self, known: Url, is_script: bool) -> bool:
        if known.purpose == Purpose.PAGE and known.reason in NO_PAGE:
            return True
        if known.url in self._render.needs:  # it has been waited for
            return False
        is_stale = (known.last_fetched_at or 0) < self._render.fresh_since(is_script)
        is_refreshed = known.purpose == Purpose.RESOURCE and known.state != State.EXCLUDED
        return known.state == State.QUEUED or (is_stale and is_refreshed)

    def _body(self, url: str, known: Url | None, is_script: bool) -> BrowserResponse | None:
        response = self._stored.response(url) if known and known.answer_hash else None
        if response is None:
            self._lacks[url] = (known and known.reason) or "not fetched"
            return None
        if not is_script and not self._may_read(url, response):
            self._lacks[url] = _NOT_SHARED
            return None
        return response.answer()

    def _may_read(self, url: str, response: StoredResponse) -> bool:
        """CORS, which Playwright waives. Without it a page could read what was fetched with another site's secrets."""
        origin = origin_of(self._render.url)
        allowed = response.header("access-control-allow-origin")
        # We send no Origin, so a server that echoes it only shows that in Vary.
        echoes = not allowed and "origin" in response.header("vary").lower()
        has_secrets = self._settings.sends_secrets_to(host_of(url))
        return origin in (origin_of(url), allowed) or (not has_secrets and (allowed == "*" or echoes))
