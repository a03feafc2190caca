"""Decides the standing of the round's pages: kept, a copy, or removed.

Copies cross shards, so the first process to get here decides for the whole round, and the others take its word.
"""

import time
from collections.abc import Collection, Iterable

import pyarrow as pa

from roundcrawl.corpus.renames import dying_urls, renamed
from roundcrawl.model.controls import Action
from roundcrawl.model.reasons import BY_RULE, OUT_OF_SCOPE, Reason
from roundcrawl.model.renders import RenderState
from roundcrawl.policy.copies.standing import MOST_IN_BUCKET, Entry, Standing, bucket_keys, event, giving_way, place
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow, to_records
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, Output, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, PAGES, RENDERS, URLS
from roundcrawl.store.sql import queries_beside
from roundcrawl.web.urls import url_id as id_of

_SHARED_NAME = "catalog"
_sql = queries_beside(__file__)


def agreed_catalog(db: Database, round_: OpenRound) -> list[DataFile]:
    """The round's rows of the catalog, in a file for each shard."""
    output = round_.shared(_SHARED_NAME)
    if output is None:
        started_at = time.time()
        files = parquet.write(db.store, CATALOG, _Decision(db, round_).rows(), round_.number, by_shard=True)
        output = round_.share(_SHARED_NAME, Output(files=files, started_at=started_at, finished_at=time.time()))
    return output.files


class _Decision:
    def __init__(self, db: Database, round_: OpenRound) -> None:
        self._db = db
        self._round = round_
        self._files = round_.head.files_of(CATALOG)
        self._before: dict[int, Entry] = {}
        self._after: dict[int, Entry] = {}
        self._why_removed: dict[int, str] = {}

    def rows(self) -> pa.Table:
        self._settle(self._take_pages_and_removals())
        self._hand_over_renamed()
        changed = [entry for entry in self._after.values() if entry != self._before.get(entry.url_id)]
        bands = bucket_keys(entry for entry in changed if entry.standing == Standing.KEPT)
        rendered = _ids_of_renders(self._db, self._round, RenderState.RENDERED)
        events = {
            entry.url_id: event(
                self._before.get(entry.url_id), entry, self._why_removed.get(entry.url_id), entry.url_id in rendered
            )
            for entry in changed
        }
        return to_arrow(
            CATALOG,
            changed,
            bands=lambda entry: bands.get(entry.url_id),
            op=lambda entry: events[entry.url_id][0],
            reason=lambda entry: events[entry.url_id][1],
            shard=lambda entry: self._round.shard_of(entry.host),
            round=self._round.number,
        )

    def _take_pages_and_removals(self) -> list[Entry]:
        """Return the pages whose standing is open: the new ones, and those whose content has moved."""
        db, round_ = self._db, self._round
        pages = db.all(PAGES, round_.files(Stage.LINKS, PAGES, round_.shards))
        fresh = to_records(Entry, db.arrow(_sql("round_entries", pages=pages)))
        visited = db.all(URLS, round_.files(Stage.FETCH, URLS, round_.shards))
        pageless = dict(db.rows("SELECT url_id, reason FROM visited WHERE content_hash IS NULL", visited=visited))
        pageless |= dict.fromkeys(_ids_of_renders(db, round_, RenderState.NOINDEX), Reason.NOINDEX)
        if round_.asked(Action.PRUNE):
            urls = db.all(URLS, round_.files(Stage.FRONTIER, URLS, round_.shards))
            pruned = "SELECT url_id FROM urls WHERE content_hash IS NULL AND reason IN $by_rule"
            pageless |= dict.fromkeys(db.column(pruned, urls=urls, by_rule=BY_RULE), OUT_OF_SCOPE)
        self._load([*(entry.url_id for entry in fresh), *pageless])
        if hosts := round_.purged_hosts:
            purged = self._ids_with("host", hosts)
            pageless |= dict.fromkeys((entry.url_id for entry in self._load(purged)), Reason.PURGED)
        for url_id, reason in pageless.items():
            if url_id in self._before:
                self._remove(url_id, reason)

        unplaced = []
        for entry in fresh:
            before = self._before.get(entry.url_id)
            if before:
                entry = entry.but(first_seen_at=before.first_seen_at)
            if before and _is_unchanged(before, entry):
                entry = entry.but(last_changed_at=before.last_changed_at)
            if before and before.standing != Standing.REMOVED and _likeness_of(before) == _likeness_of(entry):
                entry = entry.but(standing=before.standing, copy_of=before.copy_of, similarity=before.similarity)
            else:
                unplaced.append(entry)
            self._after[entry.url_id] = entry
        return unplaced

    def _remove(self, url_id: int, reason: str) -> None:
        self._why_removed[url_id] = reason
        self._after[url_id] = self._before[url_id].but(
            standing=Standing.REMOVED, copy_of=None, similarity=None, signature=None
        )

    def _hand_over_renamed(self) -> None:
        """A page under a new name does not wait for its old URL's second 404, or for a hold to end."""
        dying = dying_urls(self._db, self._round, {entry.copy_of for entry in self._after.values() if entry.copy_of})
        copies = self._copies_of(dying)
        originals = {entry.url: entry for entry in self._load([id_of(copy.copy_of or "") for copy in copies])}
        pairs = [(originals[copy.copy_of], copy) for copy in copies if copy.copy_of in originals]
        if gone := renamed(self._db, self._round, pairs):
            for key, reason in gone.items():
                self._remove(key, reason)
            self._settle([])

    def _settle(self, unplaced: list[Entry]) -> None:
        """When a kept page goes or moves, its copies are placed anew, and one of them may take its place."""
        vacated = [entry for entry in self._after.values() if self._has_vacated(entry)]
        while unplaced or vacated:
            unplaced += self._copies_of({entry.url for entry in vacated})
            kept = {entry.url_id: entry for entry in [*self._kept_near(unplaced), *self._after.values()]}
            rivals = [entry for entry in kept.values() if entry.standing == Standing.KEPT]
            yielding = giving_way(rivals, unplaced)
            moved = {entry.url_id for entry in yielding}
            staying = [entry for entry in rivals if entry.url_id not in moved]
            were_kept = {entry.url_id for entry in self._before.values() if entry.standing == Standing.KEPT}
            self._after |= {entry.url_id: entry for entry in place([*unplaced, *yielding], staying, were_kept)}
            unplaced, vacated = [], [entry for entry in yielding if self._after[entry.url_id].standing != Standing.KEPT]

    def _has_vacated(self, entry: Entry) -> bool:
        before = self._before.get(entry.url_id)
        return before is not None and before.standing == Standing.KEPT and entry.standing != Standing.KEPT

    def _copies_of(self, urls: Collection[str]) -> list[Entry]:
        if not urls:
            return []
        ids = self._ids_with("copy_of", urls)
        entries = {entry.url_id: entry for entry in [*self._load(ids), *self._after.values()]}
        return [entry for entry in entries.values() if entry.copy_of in urls]

    def _kept_near(self, entries: Iterable[Entry]) -> list[Entry]:
        keys = [key for keys in bucket_keys(entries).values() for key in keys]
        if not keys or not self._files:
            return []
        buckets = self._db.load({"key": pa.array(keys, pa.uint64())})
        catalog = self._db.current(CATALOG, self._files)
        near = _sql("kept_in_buckets", catalog=catalog, buckets=buckets, most=MOST_IN_BUCKET)
        return self._load(self._db.column(near))

    def _ids_with(self, column: str, values: Iterable[str]) -> list[int]:
        """Of the entries that have or once had one of `values`."""
        catalog, wanted = self._db.all(CATALOG, self._files), self._db.texts(column, values)
        return self._db.column("SELECT url_id FROM catalog NATURAL SEMI JOIN wanted", catalog=catalog, wanted=wanted)

    def _load(self, ids: Collection[int]) -> list[Entry]:
        """The entries as they now stand, of those of `ids` that the store has."""
        if (missing := [url_id for url_id in ids if url_id not in self._before]) and self._files:
            wanted = self._db.load({"url_id": pa.array(missing, pa.uint64())})
            catalog = self._db.current(CATALOG, self._files, only=wanted)
            rows = self._db.arrow("SELECT * EXCLUDE (bands) FROM catalog", catalog=catalog)
            self._before |= {entry.url_id: entry for entry in to_records(Entry, rows)}
        return [self._after.get(url_id, self._before[url_id]) for url_id in set(ids) if url_id in self._before]


def _ids_of_renders(db: Database, round_: OpenRound, state: RenderState) -> set[int]:
    """The pages whose render came to `state` in this round."""
    files = round_.files(Stage.LINKS, RENDERS, round_.shards)
    if not files:
        return set()
    return set(
        db.column("SELECT url_id FROM renders WHERE state = $state", renders=db.all(RENDERS, files), state=state)
    )


def _is_unchanged(before: Entry, after: Entry) -> bool:
    """Other fields from the same body come from our rules, not from the site."""
    has_same_fields = before.fields_hash == after.fields_hash or before.fetched_round == after.fetched_round
    return before.content_hash == after.content_hash and has_same_fields


def _likeness_of(entry: Entry) -> tuple[str | bytes | None, ...]:
    return entry.copy_key, entry.signature, entry.canonical_url, entry.fields_hash, entry.title
