"""What a shard can tell of its entries alone: which are new, changed or removed, and which buckets to ask."""

from collections.abc import Collection, Mapping, Sequence

import pyarrow as pa

from roundcrawl.corpus.copies.index import in_buckets
from roundcrawl.corpus.copies.renames import find_dying_urls
from roundcrawl.corpus.entries import StoredEntries
from roundcrawl.model.controls import Action
from roundcrawl.model.reasons import BY_RULE, OUT_OF_SCOPE, Reason
from roundcrawl.policy.copies.standing import CatalogEntry, Standing
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import BUCKET_POSTS, CATALOG, DRAFTS, PAGES, URLS
from roundcrawl.store.seeds import live_seeds, seeds_so_far
from roundcrawl.store.snapshot import Source
from roundcrawl.store.sql import Relation, queries_beside
from roundcrawl.web.currencies import CURRENCY

Entries = Mapping[int, CatalogEntry]  # by url_id
_sql = queries_beside(__file__)
_AMOUNT = "[0-9](?:[0-9.,]*[0-9])?"
_PRICE = f"{CURRENCY} ?{_AMOUNT}|{_AMOUNT} ?{CURRENCY}"


def write_drafts(
    db: Database, round_: OpenRound, shards: Sequence[int], files: Source, catalog: StoredEntries
) -> list[DataFile]:
    """Write `drafts` and `bucket_posts`, given the `files` that extracted_links publishes for `shards`."""
    seeds = live_seeds(db, seeds_so_far(round_, shards))
    fresh = db.records(CatalogEntry, _sql("round_entries", pages=db.all(PAGES, files), seeds=seeds, price=_PRICE))
    pageless = _pageless(db, round_, shards, files)
    dying = find_dying_urls(db, round_, shards, ())
    if not (fresh or pageless or dying):
        return []
    wanted = db.url_ids({*(entry.url for entry in fresh), *pageless, *dying})
    before = {entry.url_id: entry for entry in db.records(CatalogEntry, catalog.of(wanted))}
    after = {key: entry.removed() for key, entry in before.items() if entry.url in pageless}
    why_removed = {key: pageless[entry.url] for key, entry in after.items()}
    after |= {entry.url_id: _carried_over(before.get(entry.url_id), entry) for entry in fresh}
    return post_drafts(db, round_, before, after, why_removed, dying)


def post_drafts(
    db: Database, round_: OpenRound, before: Entries, after: Entries, why_removed: Mapping[int, str], dying: set[str]
) -> list[DataFile]:
    """Write entries as they were and as they are now, and post them to their buckets."""
    drafts = as_drafts(round_, before.values(), after.values(), why_removed)

    # A kept page that may lose its place asks its old buckets too, for they hold its copies.
    leaving = dying | {entry.url for entry in after.values() if entry.standing != Standing.KEPT}
    may_leave = [entry.standing == Standing.KEPT and entry.url in leaving for entry in before.values()]
    is_unplaced = [entry.standing == Standing.UNPLACED for entry in after.values()]
    old, new = drafts.slice(0, len(before)), drafts.slice(len(before))
    leaves, arrives = (
        db.load(in_buckets(entries.filter(pa.array(chosen, pa.bool_())), round_.head.shards, round_.number))
        for entries, chosen in ((old, may_leave), (new, is_unplaced))
    )
    return [
        *parquet.write(db.store, DRAFTS, drafts, round_.number, by_shard=True),
        *db.write(BUCKET_POSTS, _sql("bucket_posts", leaves=leaves, arrives=arrives), round_.number),
    ]


def as_drafts(
    round_: OpenRound, before: Collection[CatalogEntry], after: Collection[CatalogEntry], why_removed: Mapping[int, str]
) -> pa.Table:
    """Return the rows of `drafts` for some entries as they were before the round, and as they are after it."""
    return pa.concat_tables(
        to_arrow(
            DRAFTS,
            list(entries),
            op=None,
            reason=lambda entry: why_removed.get(entry.url_id),
            shard=lambda entry: round_.shard_of(entry.host),
            round=round_.number,
            is_stored=is_stored,
        )
        for entries, is_stored in ((before, True), (after, False))
    )


def stored_entries(db: Database, catalog: Source, wanted: Relation) -> dict[int, CatalogEntry]:
    """Return the committed entries of the URLs in `wanted`, by url_id."""
    return {entry.url_id: entry for entry in db.records(CatalogEntry, db.current(CATALOG, catalog, only=wanted))}


def _pageless(db: Database, round_: OpenRound, shards: Sequence[int], files: Source) -> dict[str, str]:
    """The URLs that the round leaves without a page, and why."""
    visited = db.all(URLS, round_.written(Stage.FETCH, shards).plus(files))
    pageless = dict(db.rows("SELECT url, reason FROM visited WHERE content_hash IS NULL", visited=visited))
    if round_.controls(Action.PRUNE):
        urls = db.all(URLS, round_.written(Stage.FRONTIER, shards))
        pruned = "SELECT url FROM urls WHERE content_hash IS NULL AND reason IN $by_rule"
        pageless |= dict.fromkeys(db.column(pruned, urls=urls, by_rule=BY_RULE), OUT_OF_SCOPE)
    if hosts := round_.purged_hosts:
        catalog, purged = db.all(CATALOG, round_.committed(shards)), db.texts("host", hosts)
        of_hosts = db.column("SELECT url FROM catalog SEMI JOIN purged USING (host)", catalog=catalog, purged=purged)
        pageless |= dict.fromkeys(of_hosts, Reason.PURGED)
    return pageless


def _carried_over(before: CatalogEntry | None, entry: CatalogEntry) -> CatalogEntry:
    """A page keeps its standing unless it has changed in a way that bears on its copies."""
    if before is None:
        return entry
    changed_at = before.last_changed_at if _is_unchanged(before, entry) else entry.last_changed_at
    entry = entry.replace(first_seen_at=before.first_seen_at, last_changed_at=changed_at)
    # An older entry was placed without its language and prices. A revisit leaves it there, and `reprocess` does not.
    is_reprocessed = before.fetched_round == entry.fetched_round and entry.language_fit is not None
    knows_more = is_reprocessed and before.language_fit is None
    if before.standing == Standing.REMOVED or knows_more or _likeness_of(before) != _likeness_of(entry):
        return entry
    return entry.replace(standing=before.standing, copy_of=before.copy_of, similarity=before.similarity)


def _is_unchanged(before: CatalogEntry, after: CatalogEntry) -> bool:
    """Other fields from the same body come from our rules, not from the site."""
    has_same_fields = before.fields_hash == after.fields_hash or before.fetched_round == after.fetched_round
    return before.content_hash == after.content_hash and has_same_fields


def _likeness_of(entry: CatalogEntry) -> tuple[object, ...]:
    comments = entry.comment_hashes or ()
    return entry.copy_key, entry.signature, entry.canonical_url, entry.fields_hash, entry.title, *comments
