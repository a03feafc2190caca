"""Decides which page of a set of copies is kept, and which event that puts in the feed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from roundcrawl.model.records import Record
from roundcrawl.policy.copies.similarity import NEAR_COPY, band_keys, exact_key, similarity
from roundcrawl.policy.copies.titles import titles_match
from roundcrawl.web.urls import domain_of

MOST_IN_BUCKET = 32  # caps the comparisons among pages that share a bucket only by their boilerplate
_TEXTS_OF_A_STOCK_TITLE = 5  # a title on this many different texts of a host is generic


class Standing(StrEnum):
    KEPT = "kept"
    COPY = "copy"
    REMOVED = "removed"
    UNPLACED = "unplaced"  # new or changed, and not yet compared; only in a draft


@dataclass(frozen=True)
class CatalogEntry(Record):
    """A row of the catalog."""

    url_id: int
    url: str
    host: str
    standing: str
    copy_of: str | None
    similarity: float | None
    page_round: int
    fetched_round: int
    first_seen_at: float
    last_changed_at: float
    content_hash: str
    fields_hash: str
    copy_key: str | None
    signature: bytes | None
    canonical_url: str | None
    depth: int
    mime_type: str
    extractor_version: str
    markdown_hash: int | None = None
    title: str | None = None
    text_hash: str | None = None

    def removed(self) -> Self:
        return self.replace(standing=Standing.REMOVED, copy_of=None, similarity=None, signature=None)

    @property
    def clutter(self) -> tuple[int, int]:
        """A sort key that puts plain URLs first: the number of query parameters, and then of path segments."""
        path, _, query = self.url.partition("?")
        return (query.count("&") + 1, path.rstrip("/").count("/")) if query else (0, 0)

    @property
    def preferred_url(self) -> str | None:
        """The canonical URL that the page declares, unless it is its own."""
        return None if self.canonical_url == self.url else self.canonical_url


def bucket_keys(entries: Iterable[CatalogEntry]) -> dict[int, list[int]]:
    """Return, by url_id, the keys of the buckets in which each entry's copies would be."""
    entries = list(entries)
    keys = {entry.url_id: [exact_key(entry.copy_key)] if entry.copy_key else [] for entry in entries}
    signed = {entry.url_id: entry.signature for entry in entries if entry.signature}
    for url_id, bands in zip(signed, band_keys(list(signed.values())).tolist(), strict=True):
        keys[url_id] += bands
    return keys


def displaced_entries(kept: Iterable[CatalogEntry], unplaced: Sequence[CatalogEntry]) -> list[CatalogEntry]:
    """Return the kept pages to compare again, since their canonical page or a copy with a plainer URL has come."""
    kept, arriving = list(kept), {entry.url for entry in unplaced}
    cluttered = [entry for entry in kept if "?" in entry.url]
    plainer: dict[tuple[str, int], list[CatalogEntry]] = defaultdict(list)
    keys = bucket_keys([*cluttered, *unplaced]) if cluttered else {}
    for entry in sorted(unplaced, key=lambda entry: entry.clutter) if cluttered else ():
        for key in keys[entry.url_id]:
            plainer[entry.host, key].append(entry)

    def has_plainer_copy(entry: CatalogEntry) -> bool:
        near = (other for key in keys[entry.url_id] for other in plainer[entry.host, key][:MOST_IN_BUCKET])
        return any(other.clutter < entry.clutter and _likeness(entry, other) >= NEAR_COPY for other in near)

    return [
        entry for entry in kept if entry.preferred_url in arriving or ("?" in entry.url and has_plainer_copy(entry))
    ]


def place(
    unplaced: Sequence[CatalogEntry], kept: Sequence[CatalogEntry], were_kept: Collection[int]
) -> list[CatalogEntry]:
    """Make each of `unplaced` a copy of the most similar page that is kept, or else keep it.

    The order decides which copy is kept: the one that rel=canonical prefers, the plainest URL, the one kept so far,
    one with a title of its own, the shallowest.
    A copy is always compared with the kept page itself, so a chain of small differences merges nothing.
    """
    keys = bucket_keys([*kept, *unplaced])
    buckets: dict[int, list[CatalogEntry]] = defaultdict(list)
    named = {entry.preferred_url for entry in unplaced}
    texts_titled = Counter(each[:2] for each in {(entry.host, entry.title, entry.text_hash) for entry in unplaced})

    def keep(entry: CatalogEntry) -> CatalogEntry:
        for key in keys[entry.url_id]:
            if len(buckets[key]) < MOST_IN_BUCKET:
                buckets[key].append(entry)
        return entry

    def precedence(entry: CatalogEntry) -> tuple[object, ...]:
        standing = (
            entry.url not in named,
            entry.clutter,
            entry.url_id not in were_kept,
            entry.preferred_url is not None,
        )
        has_stock_title = texts_titled[entry.host, entry.title] >= _TEXTS_OF_A_STOCK_TITLE
        return *standing, has_stock_title, entry.depth, len(entry.url), entry.url

    for entry in kept:
        keep(entry)
    placed = []
    for entry in sorted(unplaced, key=precedence):
        near = {other.url: other for key in keys[entry.url_id] for other in buckets.get(key, ())}
        score, best = max(((_likeness(entry, other), url) for url, other in near.items()), default=(0, None))
        if score >= NEAR_COPY:
            placed.append(entry.replace(standing=Standing.COPY, copy_of=best, similarity=score))
        else:
            placed.append(keep(entry.replace(standing=Standing.KEPT, copy_of=None, similarity=None)))
    return placed


def event(
    before: CatalogEntry | None, after: CatalogEntry, why_removed: str | None, is_render: bool = False
) -> tuple[str | None, str | None]:
    """Return the feed's `op` and `reason` for a page that went from `before` to `after`, or two Nones."""
    was_kept = before is not None and before.standing == Standing.KEPT
    if after.standing != Standing.KEPT:
        return ("delete", why_removed or "copy") if was_kept else (None, None)
    if before is None or before.standing == Standing.REMOVED:
        return "upsert", "new"
    has_changed = (after.content_hash, after.fields_hash) != (before.content_hash, before.fields_hash)
    if after.page_round > before.page_round and after.fetched_round < after.page_round and not is_render:
        if has_changed or after.markdown_hash != before.markdown_hash:
            return "upsert", "reprocessed"
    elif has_changed:
        return "upsert", "changed"
    return (None, None) if was_kept else ("upsert", "promoted")


def _likeness(one: CatalogEntry, other: CatalogEntry) -> float:
    if one.fields_hash != other.fields_hash:  # two pages of a listing may differ in nothing but their records
        return 0
    if one.copy_key and one.copy_key == other.copy_key:
        return 1
    score = similarity(one.signature, other.signature) if one.signature and other.signature else 0
    return 0 if score >= NEAR_COPY and _are_different_things(one, other) else score


def _are_different_things(one: CatalogEntry, other: CatalogEntry) -> bool:
    """Whether two similar pages have their own titles and facts, like job adverts that share an introduction."""
    if not one.title or not other.title or one.title == other.title or one.text_hash == other.text_hash:
        return False
    if (one.canonical_url or one.url) == (other.canonical_url or other.url):
        return False
    return not titles_match(one.title, other.title, on_one_site=domain_of(one.host) == domain_of(other.host))
