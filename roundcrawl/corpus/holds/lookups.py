"""What a review of holds reads from the store. Each look-up is made only in a round that needs it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from roundcrawl.extract.parts import text_of
from roundcrawl.extract.template import Template, without_template
from roundcrawl.model.holds import Hold
from roundcrawl.model.records import DAY, Host, Url
from roundcrawl.policy.copies.similarity import words
from roundcrawl.policy.holds.evidence import SECTION, WHOLE_HOST, WITNESSES, HostSection
from roundcrawl.policy.holds.rewrites import PageSignature
from roundcrawl.policy.holds.sightings import Text
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, FRONTIER, HOLDS, HOSTS, PAGES, TEMPLATES, URLS
from roundcrawl.store.sql import Relation, queries_beside, query
from roundcrawl.web.urls import host_of

_REMEMBERED_SECONDS = 7 * DAY  # of what is only noted, or has gone through
_MOST_CHARACTERS = 6000  # enough to tell what a page is
_TEXTS_AT_ONCE = 500
_TEXT_COLUMNS = (
    *("host", "title", "word_count", "mime_type"),
    *("text", "layout", "markdown", "heading_anchors", "part_details", "takes_template"),
)
_sql = queries_beside(__file__)


@dataclass(frozen=True)
class OpenHold(Hold):
    """A stored hold, with what the known URLs say of it: see sql/open_holds.sql."""

    is_probe: bool = False
    is_void: bool = False


@dataclass(frozen=True)
class PageVersions:
    """A live page as stored, beside what the batch has parsed of it, if anything."""

    url_id: int
    document: str
    page_round: int
    old_signature: bytes | None
    new_signature: bytes | None
    differs: bool | None


class Lookups:
    """Reads the URLs, hosts, holds and texts that a review compares a batch with."""

    def __init__(self, db: Database, round_: OpenRound, shards: Sequence[int], pages: Relation) -> None:
        """`pages` are the rows of the batch that is under review."""
        self._db = db
        self._round = round_
        self._shards = shards
        self._pages = pages
        self._committed = round_.committed(shards)
        self._before_batch = round_.as_of(Stage.FRONTIER, shards)

    def revisited(self) -> dict[int, Url]:
        """The URLs that were chosen for the batch and had been fetched before, as they were then."""
        frontier = self._db.all(FRONTIER, self._round.written(Stage.FRONTIER, self._shards))
        return self._urls(query("FROM frontier WHERE last_fetched_at IS NOT NULL", frontier=frontier))

    def urls(self, hosts: Mapping[int, str]) -> dict[int, Url]:
        """Return known URLs as they were before the batch. `hosts` has that of each id."""
        if not hosts:
            return {}
        return self._urls(self._db.current(URLS, self._before_batch, only=self._db.ids_with_hosts(hosts)))

    def urls_of_any_shard(self, urls: Collection[str]) -> dict[int, Url]:
        """Return the known URLs among `urls`, as committed."""
        owners = self._round.committed({self._round.shard_of(host_of(url)) for url in urls})
        return self._urls(self._db.current(URLS, owners, only=self._db.url_ids(urls))) if urls else {}

    def hosts(self, names: Collection[str]) -> dict[str, Host]:
        """Return hosts as they were before the batch."""
        if not names:
            return {}
        rows = self._db.current(HOSTS, self._committed, only=self._db.texts("host", names))
        return {host.host: host for host in self._db.records(Host, rows)}

    def holds(self, hosts: Collection[str], visited: Collection[int]) -> list[OpenHold]:
        """The open holds of `hosts`, and of any host that has one in force or on a page that was `visited`."""
        db = self._db
        if not self._committed.has(HOLDS):
            return []
        holds = db.materialize(
            _sql(
                "holds_to_review",
                holds=db.current(HOLDS, self._committed),
                hosts=db.texts("host", hosts),
                visited=self._db.ids(visited),
                forgotten_at=self._round.plan.opened_at - _REMEMBERED_SECONDS,
            )
        )
        if not holds.count:
            return []
        urls = db.current(URLS, self._before_batch, only=holds)
        return db.records(OpenHold, _sql("open_holds", holds=holds, urls=urls))

    def versions(self, hosts: Mapping[int, str]) -> list[PageVersions]:
        """Return the stored and the new version of each live page. `hosts` has the host of each id."""
        if not hosts:
            return []
        catalog = self._db.current(CATALOG, self._committed, only=self._db.ids_with_hosts(hosts))
        return self._db.records(PageVersions, _sql("versions", catalog=catalog, pages=self._pages))

    def new_texts(self, ids: Collection[int]) -> dict[int, Text]:
        """Return the texts that the batch has parsed, without their templates."""
        if not ids:
            return {}
        return self._texts(query("FROM pages SEMI JOIN ids USING (url_id)", pages=self._pages, ids=self._db.ids(ids)))

    def old_texts(self, versions: Sequence[PageVersions]) -> dict[int, Text]:
        """Return the stored texts, without their templates."""
        if not versions:
            return {}
        ids, rounds = pa.array([each.url_id for each in versions], pa.uint64()), [each.page_round for each in versions]
        wanted = self._db.load({"url_id": ids, "round": rounds})
        return self._texts(self._db.versions(PAGES, self._committed, wanted, _TEXT_COLUMNS))

    def signed(self, hosts: Collection[str]) -> list[PageSignature]:
        """The batch's pages on `hosts` that have a signature."""
        if not hosts:
            return []
        rows = "SELECT url_id, host, word_count, signature FROM pages SEMI JOIN hosts USING (host)"
        found = self._db.rows(
            f"{rows} WHERE signature IS NOT NULL", pages=self._pages, hosts=self._db.texts("host", hosts)
        )
        return list(map(PageSignature._make, found))

    def hosts_ending_in_short_pages(self, few: int, short_words: int) -> list[str]:
        """Return the hosts whose last `few` pages in the batch were all short."""
        return self._db.column(_sql("ending_in_short_pages", pages=self._pages, few=few, short_words=short_words))

    def sections(self, hosts: Iterable[str], doubted: Collection[int]) -> dict[str, dict[str, HostSection]]:
        """Return the live pages and the witnesses of `hosts`, by host and folder."""
        urls = self._db.current(URLS, self._before_batch, only=self._db.texts("host", hosts), by="host")
        found: dict[str, dict[str, HostSection]] = defaultdict(dict)
        arguments = {"folder": SECTION, "whole_host": WHOLE_HOST, "witnesses": WITNESSES}
        rows = self._db.rows(_sql("sections", urls=urls, doubted=self._db.ids(doubted), **arguments))
        for host, folder, live, witnesses, others, diverted in rows:
            found[host][folder] = HostSection(live, witnesses or [], others or [], diverted)
        return found

    def failed_like(self, recovered: Sequence[Url]) -> dict[int, Url]:
        """Return the URLs that wait after a failure which another URL of their host has got over."""
        if not recovered:
            return {}
        names = ("host", "reason", "attempts")
        failures = self._db.load({name: [getattr(url, name) for url in recovered] for name in names})
        urls = self._db.current(URLS, self._before_batch, only=failures, by="host")
        return self._urls(_sql("failed_alike", urls=urls, recovered=failures))

    def _texts(self, pages: Relation) -> dict[int, Text]:
        templates = self._db.current(TEMPLATES, self._committed)
        rows = _sql("texts", pages=pages, templates=templates, most_characters=_MOST_CHARACTERS)
        batches = self._db.batches(rows, _TEXTS_AT_ONCE)
        return {row["url_id"]: _own_text(row) for batch in batches for row in batch.to_pylist()}

    def _urls(self, rows: Relation) -> dict[int, Url]:
        return {url.url_id: url for url in self._db.records(Url, rows)}


def _own_text(row: Mapping[str, Any]) -> Text:
    """Without its host's template, which would make different pages alike."""
    text, word_count = row["text"], row["word_count"]
    if row["layout"] and (own := without_template(row, Template.from_row({**row, "sampled": []}).keys())):
        text = text_of(own)
        word_count = len(words(text))
    return Text(row["title"], text[:_MOST_CHARACTERS], word_count, row["mime_type"])
