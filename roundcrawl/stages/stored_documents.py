"""The last stage: writes the shard's events for the feed. The round is committed once every shard has."""

import time
from collections.abc import Sequence

from roundcrawl.store.database import database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, CHANGES
from roundcrawl.store.sql import query


def stored_documents(round_: OpenRound, shards: Sequence[int]) -> None:
    started_at = time.time()
    with database(round_.store) as db:
        entries = db.all(CATALOG, round_.files(Stage.DEDUP, CATALOG, shards))
        events = query("FROM entries WHERE op IS NOT NULL ORDER BY url_id", entries=entries)
        files = db.write(CHANGES, events, round_.number, by_shard=True)
        counts = db.counts(
            entries,
            shards,
            rows="count(op)",
            upserts="count(*) FILTER (op = 'upsert')",
            deletes="count(*) FILTER (op = 'delete')",
        )
    round_.publish(Stage.DOCUMENTS, files, counts, started_at)
