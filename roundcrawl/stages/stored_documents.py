"""The last stage: writes a shard's chunks, events and totals, and merges its small files. The commit follows."""

import time
from collections.abc import Sequence

from roundcrawl.corpus.chunks.saving import save_chunks
from roundcrawl.frontier.totals import shard_totals
from roundcrawl.model.controls import STANDING
from roundcrawl.store.controls import controls_after
from roundcrawl.store.database import database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, CHANGES, COVERAGE
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import query
from roundcrawl.store.upkeep.compaction import merge_piled_up


def stored_documents(round_: OpenRound, shards: Sequence[int]) -> None:
    started_at = time.time()
    with database(round_.store) as db:
        entries = db.all(CATALOG, round_.written(Stage.DEDUP, shards))
        events = query("FROM entries WHERE op IS NOT NULL ORDER BY url_id", entries=entries)
        files = db.write(CHANGES, events, round_.number, by_shard=True)
        counts = db.counts(
            entries,
            shards,
            rows="count(op)",
            upserts="count(*) FILTER (op = 'upsert')",
            deletes="count(*) FILTER (op = 'delete')",
        )
        chunks = save_chunks(db, entries, round_.as_of(Stage.LINKS, shards), round_.number)
        controls = controls_after(round_.store, round_.head, round_.controls(*STANDING))
        totals, counted = shard_totals(db, round_, shards, controls)
        files += [*chunks.files, *counted]
        merges = {shard: merge_piled_up(db, round_.files_after(shard, files), round_.number) for shard in shards}
    hosts = Snapshot.of(counted).count_by_shard(COVERAGE)
    counts = {shard: own | chunks.counts[shard] | {"hosts": hosts[shard]} for shard, own in counts.items()}
    round_.publish(Stage.DOCUMENTS, files, counts, started_at, totals, merges=merges)
