"""The fourth stage: merges the batch's outcomes and every shard's links into the known URLs, and finds copies."""

import time
from collections.abc import Sequence

from roundcrawl.corpus.copies.catalog import decide_catalog
from roundcrawl.frontier.holds import forget_renamed_pages
from roundcrawl.frontier.indexing import read_entries, write_index
from roundcrawl.frontier.merging import add_redirected_seeds, links_to, merge_links, without_withdrawn_seeds
from roundcrawl.frontier.outcomes import take_outcomes
from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.store.database import database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import HOSTS, LINK_UPDATES, URLS
from roundcrawl.store.seeds import seeds_so_far
from roundcrawl.store.snapshot import Snapshot


def dedup_set(round_: OpenRound, shards: Sequence[int]) -> None:
    started_at = time.time()
    with database(round_.store) as db:
        decided, judged = decide_catalog(db, round_, shards)
        edits = UrlEdits(db, round_, shards, seeds_so_far(round_, shards))
        take_outcomes(db, round_, shards, edits)
        forget_renamed_pages(db, round_, shards, edits, decided)
        links = without_withdrawn_seeds(db, edits, links_to(db, round_, shards), round_.number)
        seeds = add_redirected_seeds(db, edits, links, round_.sharding)
        hosts = db.current(HOSTS, round_.as_of(Stage.FETCH, shards))
        news = merge_links(db, edits, links, read_entries(db, round_, shards, edits, links), hosts)
        urls, index = edits.write(), write_index(db, round_, shards, edits, news)
        told = db.counts(news, shards, new_urls="count_if(effect = 'new')", updated_urls="count_if(effect = 'update')")
        counts = db.counts(links, shards, links="count(*)")
    written = Snapshot.of(urls).count_by_shard(URLS) - Snapshot.of(urls).count_by_shard(LINK_UPDATES)  # whole rows
    for shard in shards:
        counts[shard] |= {"rows": written[shard], **told[shard], **judged[shard]}
    round_.publish(Stage.DEDUP, [*urls, *index, *seeds, *decided], counts, started_at)
