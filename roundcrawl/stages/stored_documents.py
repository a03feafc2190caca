"""The last stage: writes the shard's events for the feed. The round is committed once every shard has."""

import time
from collections.abc import Sequence

from roundcrawl.store.database import database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, CHANGES


def stored_documents(round_: OpenRound, shards: Sequence[int]) -> None:
    started_at = time.time()
    with database(round_.store) as db:
        events = f"(FROM {db.all(CATALOG, round_.files(Stage.DEDUP, CATALOG, shards))} WHERE op IS NOT NULL)"
        files = db.write(
            CHANGES, f"SELECT {', '.join(CHANGES.names)} FROM {events} ORDER BY url_id", round_.number, by_shard=True
        )
        ops = db.rows(f"SELECT shard, count_if(op = 'upsert'), count_if(op = 'delete') FROM {events} GROUP BY shard")
    counts = {shard: {"rows": 0, "upserts": 0, "deletes": 0} for shard in shards}
    for shard, upserts, deletes in ops:
        counts[shard] = {"rows": upserts + deletes, "upserts": upserts, "deletes": deletes}
    round_.publish(Stage.DOCUMENTS, files, counts, started_at)
