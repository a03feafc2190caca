"""The round's rows of the catalog. Pages that have met across shards are placed first, and once for all."""

import time
from collections.abc import Sequence

from roundcrawl.corpus.copies.drafts import as_drafts
from roundcrawl.corpus.copies.matching import Neighbours, match_buckets
from roundcrawl.corpus.copies.placing import DuplicateResolver
from roundcrawl.policy.copies.standing import event
from roundcrawl.store import parquet
from roundcrawl.store.candidates import write_rows
from roundcrawl.store.database import Database, database
from roundcrawl.store.exchange import gathered
from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.rounds import MATCHED, OpenRound
from roundcrawl.store.schema import BUCKET_POSTS, BUCKETS, CATALOG, DRAFTS, MEETINGS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import Relation, query


def decide_catalog(db: Database, round_: OpenRound, shards: Sequence[int]) -> list[DataFile]:
    """Write the round's rows of the catalog for `shards`. Return those files, and the new ones of their buckets."""
    matched = finish_matching(db, round_)
    added = Snapshot.of(matched, shards).files(BUCKETS)
    return [*(file for shard in shards for file in _decided_alone(db, round_, shard, matched)), *added]


def match_shards(round_: OpenRound, shards: Sequence[int]) -> None:
    """Match the buckets of `shards`, in a round too large for one process. The last to do so finishes the matching."""
    started_at = time.time()
    with database(round_.store) as db:
        if shards := round_.unfinished(MATCHED, shards):
            round_.publish(MATCHED, match_buckets(db, round_, shards), {shard: {} for shard in shards}, started_at)
        if not round_.unfinished(MATCHED, round_.shards):
            finish_matching(db, round_)


def finish_matching(db: Database, round_: OpenRound) -> list[DataFile]:
    """Match the buckets that nobody has, and place the pages that have met across shards."""
    if not round_.written(Stage.LINKS, round_.shards).has(BUCKET_POSTS):
        return []

    def finish() -> list[DataFile]:
        done = round_.outputs(MATCHED)
        files = list({file: None for output in done.values() for file in output.files})
        if rest := [shard for shard in round_.shards if shard not in done]:
            files += match_buckets(db, round_, rest)
        return gathered(db.store, [*files, *_place_across_shards(db, round_, files)], round_.number)

    return round_.compute_once(MATCHED, finish)


def _place_across_shards(db: Database, round_: OpenRound, matched: Sequence[DataFile]) -> list[DataFile]:
    if not Snapshot.of(matched).has(MEETINGS):
        return []
    meetings = db.all(MEETINGS, matched)
    pages = db.materialize("SELECT DISTINCT url_id FROM meetings WHERE shard IS NULL AND is_posted", meetings=meetings)
    if not pages.count:
        return []
    drafts = db.all(DRAFTS, round_.written(Stage.LINKS, round_.shards))
    resolver = DuplicateResolver(db, round_, round_.shards, Neighbours(db, round_, matched), others=drafts)
    resolver.take(query("FROM drafts SEMI JOIN pages USING (url_id)", drafts=drafts, pages=pages))
    theirs = "FROM meetings WHERE key IN (SELECT key FROM meetings SEMI JOIN pages USING (url_id))"
    resolver.settle(query(theirs, meetings=meetings, pages=pages))
    before = [resolver.before[key] for key in resolver.after if key in resolver.before]
    rows = as_drafts(round_, before, resolver.after.values(), resolver.why_removed)
    return parquet.write(db.store, DRAFTS, rows.sort_by("shard"), round_.number)


def _decided_alone(db: Database, round_: OpenRound, shard: int, matched: Sequence[DataFile]) -> list[DataFile]:
    """Decide each shard separately, so that a retry with other shards gives the same result."""
    drafts, placed = round_.written(Stage.LINKS, [shard]), Snapshot.of(matched)
    if not drafts.plus(placed).has(DRAFTS):
        return []
    resolver = DuplicateResolver(db, round_, [shard], Neighbours(db, round_, matched), others=None)
    resolver.take(db.all(DRAFTS, drafts))
    if placed.has(DRAFTS):
        resolver.take(_own(db.all(DRAFTS, placed), shard), are_placed=True)
    resolver.settle(_own(db.all(MEETINGS, matched), shard))
    return _write(round_, resolver)


def _write(round_: OpenRound, resolver: DuplicateResolver) -> list[DataFile]:
    changed = [entry for entry in resolver.after.values() if entry != resolver.before.get(entry.url_id)]
    changed.sort(key=lambda entry: (entry.host, entry.url_id))
    events = {
        key: event(resolver.before.get(key), entry, resolver.why_removed.get(key))
        for key, entry in resolver.after.items()
    }
    return write_rows(
        round_, CATALOG, changed, op=lambda entry: events[entry.url_id][0], reason=lambda entry: events[entry.url_id][1]
    )


def _own(rows: Relation, shard: int) -> Relation:
    return query("FROM given WHERE shard = $shard", given=rows, shard=shard)
