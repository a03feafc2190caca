"""Decides which page of a set of copies is kept, and which event that puts in the feed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Self

from roundcrawl.model.records import Record
from roundcrawl.policy.copies.names import SOURCES_FOLDER, name_key
from roundcrawl.policy.copies.print_views import is_print_url, is_print_view, is_view_url
from roundcrawl.policy.copies.similarity import NEAR_COPY, band_keys, exact_key, similarity
from roundcrawl.policy.copies.titles import titles_match
from roundcrawl.web.urls import domain_of, route_of

MOST_IN_BUCKET = 32  # caps the comparisons among pages that share a bucket only by their boilerplate
TEXTS_OF_A_STOCK_TITLE = 5  # a title on this many different texts of a host is generic
# A file with a page's name is a view of it if the page has this share of its text. A report is no view of its abstract.
_SHARE_IN_PAGE = 0.7
_LEAST_MEASURABLE = 0.2  # with a lower similarity, the estimate of that share is mostly noise


class Standing(StrEnum):
    KEPT = "kept"
    COPY = "copy"
    REMOVED = "removed"
    UNPLACED = "unplaced"  # new or changed, and not yet compared; only in a draft


class LanguageFit(IntEnum):
    """How a page's URL fits its language. The numbers are stored."""

    OTHER_LANGUAGE = -1
    FITS = 0
    DEFAULT = 1  # it fits, and is the `x-default` of its `hreflang` links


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
    word_count: int | None = None
    kind: str | None = None
    language_fit: int | None = None  # these four are None in an entry from before format 3
    is_seeded: bool | None = None
    prices: list[int] | None = None
    comment_hashes: list[int] | None = None

    def removed(self) -> Self:
        return self.replace(standing=Standing.REMOVED, copy_of=None, similarity=None, signature=None)

    @property
    def is_file(self) -> bool:
        return "html" not in self.mime_type

    @property
    def clutter(self) -> tuple[int, int]:
        """A sort key that puts plain URLs first: the number of query parameters, and then of path segments."""
        path, _, query = self.url.partition("?")
        return (query.count("&") + 1, path.rstrip("/").count("/")) if query else (0, 0)

    def drawbacks(self, is_kept: bool) -> tuple[bool, tuple[int, int], bool, bool]:
        """Return a sort key that puts the copy with the best URL first.

        What an older entry lacks counts for it if it is kept, and else against it, so that no page moves on a guess.
        """
        if self.language_fit is None:
            return not is_kept, self.clutter, not is_kept, not is_kept
        is_aside = self.language_fit == LanguageFit.OTHER_LANGUAGE or is_print_url(self.url)
        return is_aside, self.clutter, not self.is_seeded, self.language_fit != LanguageFit.DEFAULT

    @property
    def preferred_url(self) -> str | None:
        """The canonical URL that the page declares, unless it is its own."""
        return None if self.canonical_url == self.url else self.canonical_url


def bucket_keys(entries: Iterable[CatalogEntry]) -> dict[int, list[int]]:
    """Return, by url_id, the keys of the buckets in which each entry's copies would be."""
    entries = list(entries)
    keys = {entry.url_id: [name_key(entry.url)] for entry in entries}
    for entry in entries:
        keys[entry.url_id] += [exact_key(entry.copy_key)] if entry.copy_key else []
    signed = {entry.url_id: entry.signature for entry in entries if entry.signature}
    for url_id, bands in zip(signed, band_keys(list(signed.values())).tolist(), strict=True):
        keys[url_id] += bands
    return keys


def displaced_entries(kept: Iterable[CatalogEntry], unplaced: Sequence[CatalogEntry]) -> list[CatalogEntry]:
    """Return the kept pages to compare again, since their canonical page, their HTML or a better URL has come."""
    kept, arriving = list(kept), {entry.url for entry in unplaced}
    outdone = _find_outdone(kept, unplaced)
    return [entry for entry in kept if entry.preferred_url in arriving or entry.url_id in outdone]


def place(
    unplaced: Sequence[CatalogEntry], settled: Sequence[CatalogEntry], were_kept: Collection[int]
) -> list[CatalogEntry]:
    """Make each of `unplaced` a copy of the most similar page that is kept, or else keep it.

    The order decides which copy is kept: HTML before a file, the one that rel=canonical prefers, the best URL, the
    one kept so far, one with a title of its own, the shallowest.
    A copy is compared with the kept page itself, so a chain of small differences merges nothing. Only the view of a
    page that is a copy follows that page to its original.
    """
    kept = [entry for entry in settled if entry.standing == Standing.KEPT]
    copies = {name_key(each.url): each for each in settled if each.standing == Standing.COPY and not each.is_file}
    keys = bucket_keys([*kept, *unplaced])
    buckets: dict[int, list[CatalogEntry]] = defaultdict(list)
    outdone = _find_outdone([entry for entry in unplaced if entry.url_id in were_kept], unplaced)
    named = {entry.preferred_url for entry in unplaced}
    texts_titled = Counter(each[:2] for each in {(entry.host, entry.title, entry.text_hash) for entry in unplaced})

    def keep(entry: CatalogEntry) -> CatalogEntry:
        for key in keys[entry.url_id]:
            if len(buckets[key]) < MOST_IN_BUCKET:
                buckets[key].append(entry)
        return entry

    def drawbacks(entry: CatalogEntry) -> tuple[bool, tuple[int, int], bool, bool]:
        is_kept = entry.url_id in were_kept
        own = entry.drawbacks(is_kept)
        return (*own[:2], False, False) if is_kept and entry.url_id not in outdone else own

    def precedence(entry: CatalogEntry) -> tuple[object, ...]:
        standing = (
            entry.is_file,
            entry.url not in named,
            drawbacks(entry),
            entry.url_id not in were_kept,
            entry.preferred_url is not None,
        )
        has_stock_title = texts_titled[entry.host, entry.title] >= TEXTS_OF_A_STOCK_TITLE
        return *standing, has_stock_title, entry.depth, len(entry.url), entry.url

    for entry in kept:
        keep(entry)
    placed = []
    for entry in sorted(unplaced, key=precedence):
        near = {other.url: other for key in keys[entry.url_id] for other in buckets.get(key, ())}
        originals = [(_likeness(entry, other), url) for url, other in near.items() if _is_copy(entry, other)]
        if entry.is_file and (page := copies.get(name_key(entry.url))) and page.copy_of and _is_view(entry, page):
            originals.append((_likeness(entry, page), page.copy_of))
        if originals:
            score, best = max(originals, key=lambda each: (each[0], -len(each[1]), each[1]))
            placed.append(entry.replace(standing=Standing.COPY, copy_of=best, similarity=score))
            if not entry.is_file:
                copies[name_key(entry.url)] = placed[-1]
        else:
            placed.append(keep(entry.replace(standing=Standing.KEPT, copy_of=None, similarity=None)))
    return placed


def event(before: CatalogEntry | None, after: CatalogEntry, why_removed: str | None) -> tuple[str | None, str | None]:
    """Return the feed's `op` and `reason` for a page that went from `before` to `after`, or two Nones."""
    was_kept = before is not None and before.standing == Standing.KEPT
    if after.standing != Standing.KEPT:
        return ("delete", why_removed or "copy") if was_kept else (None, None)
    if before is None or before.standing == Standing.REMOVED:
        return "upsert", "new"
    has_changed = (after.content_hash, after.fields_hash) != (before.content_hash, before.fields_hash)
    if after.page_round > before.page_round and after.fetched_round < after.page_round:
        if has_changed or after.markdown_hash != before.markdown_hash:
            return "upsert", "reprocessed"
    elif has_changed:
        return "upsert", "changed"
    return (None, None) if was_kept else ("upsert", "promoted")


def _find_outdone(kept: Sequence[CatalogEntry], unplaced: Sequence[CatalogEntry]) -> set[int]:
    """The ids of the kept pages that have a better copy among `unplaced`."""
    best = min((entry.drawbacks(is_kept=False) for entry in unplaced), default=None)
    may_yield = [entry for entry in kept if best and (entry.is_file or best < entry.drawbacks(is_kept=True))]
    if not may_yield:
        return set()
    arrivals: dict[int, list[CatalogEntry]] = defaultdict(list)
    keys = bucket_keys([*may_yield, *unplaced])
    for entry in sorted(unplaced, key=lambda entry: (entry.is_file, entry.drawbacks(is_kept=False))):
        for key in keys[entry.url_id]:
            arrivals[key].append(entry)

    def has_better_copy(entry: CatalogEntry) -> bool:
        near = (other for key in keys[entry.url_id] for other in arrivals[key][:MOST_IN_BUCKET] if other is not entry)
        return any(_is_better(other, than=entry) and _is_copy(entry, other) for other in near)

    return {entry.url_id for entry in may_yield if has_better_copy(entry)}


def _is_better(entry: CatalogEntry, than: CatalogEntry) -> bool:
    """A better URL, such as a seed's, wins over a kept page only on its own site."""
    has_better_url = entry.drawbacks(is_kept=False) < than.drawbacks(is_kept=True)
    return entry.is_file < than.is_file or (has_better_url and domain_of(entry.host) == domain_of(than.host))


def _is_copy(entry: CatalogEntry, original: CatalogEntry) -> bool:
    """A file may be a copy of an HTML page, but never the other way round."""
    if entry.is_file == original.is_file:
        if entry.fields_hash != original.fields_hash:  # two pages of a listing may differ in nothing but their records
            return False
        if _have_other_prices(entry, original) or _has_other_comments(entry, original):
            return False
    elif original.is_file:
        return False
    elif name_key(entry.url) == name_key(original.url) and _is_view(entry, original):
        return True
    return _likeness(entry, original) >= NEAR_COPY and not _are_different_things(entry, original)


def _is_view(file: CatalogEntry, page: CatalogEntry) -> bool:
    """Whether a file is only the source or the print view of the page whose name it has."""
    if not file.word_count or page.word_count == 0:
        return False
    if SOURCES_FOLDER in file.url or file.text_hash == page.text_hash:
        return True
    score, page_words = _likeness(file, page), page.word_count or file.word_count
    shared_words = score * (file.word_count + page_words) / (1 + score)  # by the definition of the Jaccard index
    return score >= _LEAST_MEASURABLE and shared_words >= _SHARE_IN_PAGE * file.word_count


def _likeness(one: CatalogEntry, other: CatalogEntry) -> float:
    if one.copy_key and one.copy_key == other.copy_key:
        return 1
    return similarity(one.signature, other.signature) if one.signature and other.signature else 0


def _have_other_prices(one: CatalogEntry, other: CatalogEntry) -> bool:
    """Whether each has a price that the other lacks, as regional variants do.

    One page with a parameter added is exempt, since its two URLs see a new price at different times.
    """
    ours, theirs = set(one.prices or ()), set(other.prices or ())
    return not (ours <= theirs or theirs <= ours) and not (
        _share_canonical_url(one, other) and one.url.partition("?")[0] == other.url.partition("?")[0]
    )


def _has_other_comments(entry: CatalogEntry, original: CatalogEntry) -> bool:
    """Whether these are two pages of one discussion. Such pages may share a pinned comment, or a "Thanks!"."""
    ours, theirs = set(entry.comment_hashes or ()), set(original.comment_hashes or ())
    return 2 * len(ours & theirs) < min(len(ours), len(theirs)) and not is_view_url(entry.url)


def _share_canonical_url(one: CatalogEntry, other: CatalogEntry) -> bool:
    return (one.canonical_url or one.url) == (other.canonical_url or other.url)


def _are_different_things(one: CatalogEntry, other: CatalogEntry) -> bool:
    """Whether two similar pages have their own titles and facts, like job adverts that share an introduction."""
    routes = {route_of(each.url).partition("?")[0] for each in (one, other)}
    if len(routes - {""}) == 2 and one.text_hash != other.text_hash:  # most apps give all routes one title
        return True
    if not one.title or not other.title or one.title == other.title or one.text_hash == other.text_hash:
        return False
    if one.copy_key == other.copy_key or _share_canonical_url(one, other):
        return False
    ours, theirs = (one.url, one.title), (other.url, other.title)
    if is_print_view(*ours, *theirs) or is_print_view(*theirs, *ours):
        return False
    # A file's title lacks the site's name, as one on another site does.
    on_one_site = domain_of(one.host) == domain_of(other.host) and one.is_file == other.is_file
    return not titles_match(one.title, other.title, on_one_site=on_one_site)
