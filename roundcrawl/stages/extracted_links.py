"""The third stage: publishes the batch's text and links, and addresses each link to the shard that owns it."""

import time
from collections.abc import Sequence

from roundcrawl.corpus.copies.drafts import write_drafts
from roundcrawl.corpus.entries import StoredEntries
from roundcrawl.corpus.reparse import reparse
from roundcrawl.corpus.revisits.keeping import keep_unchanged
from roundcrawl.corpus.revisits.rescheduling import reschedule_unchanged
from roundcrawl.corpus.templates import learn_templates
from roundcrawl.corpus.uses import review_uses
from roundcrawl.extract.parsing import PageParser
from roundcrawl.frontier.addressing import write_discoveries
from roundcrawl.store import parquet
from roundcrawl.store.candidates import Candidates
from roundcrawl.store.database import database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import OUTLINKS, PAGES, URLS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import query, union

_PAGELESS = "SELECT url_id, host FROM urls WHERE content_hash IS NULL"


def extracted_links(round_: OpenRound, shards: Sequence[int], parsing: PageParser) -> None:
    """Publish the winner for each URL: a new parse beats what the batch parsed."""
    started_at = time.time()
    with database(round_.store) as db:
        served = Candidates(round_, round_.written(Stage.FETCH, shards))
        reparsed = Candidates(round_, reparse(db, round_, shards, parsing, served.rows(db, PAGES)))
        reread = (parquet.read(db.store, table, reparsed.tables, ["url_id"]) for table in (PAGES, URLS))
        beaten = [url_id for rows in reread for url_id in rows["url_id"].to_pylist()]
        served.reject(PAGES, beaten)
        served.reject(OUTLINKS, beaten)

        sources = (served, reparsed)
        answers, refused = review_uses(db, round_, shards, union(*(each.rows(db, PAGES) for each in sources)), beaten)
        for each in sources:
            each.reject(PAGES, refused)
        standing = union(*(each.rows(db, PAGES) for each in sources))
        catalog = StoredEntries(db, round_.committed(shards))
        catalog.read(union(standing, query(_PAGELESS, urls=served.rows(db, URLS))))
        cutter, templates = learn_templates(db, round_, shards, standing, catalog)
        outlinks = [file for each in sources for file in each.publish(OUTLINKS)]
        visited = served.rows(db, PAGES)
        editor, noise = keep_unchanged(
            db, round_, shards, parsing, cutter, visited=visited, catalog=catalog, outlinks=outlinks
        )
        pages = [file for each in sources for file in each.publish(PAGES, editor)]
        discoveries = write_discoveries(db, round_, shards, outlinks)
        shells = reparsed.tables.files(URLS)
        drafts = write_drafts(db, round_, shards, [*pages, *shells, *answers], catalog)
        hosts = reschedule_unchanged(db, round_, shards, drafts)
        counts = db.counts(
            db.all(OUTLINKS, outlinks), shards, rows="sum(if(target_purpose = 'check', 0, len(targets)))"
        )
    published, again = Snapshot.of(pages).count_by_shard(PAGES), reparsed.tables.count_by_shard(PAGES)
    for shard in shards:
        counts[shard] |= {"pages": published[shard], "reparsed": again[shard]}
    files = [*pages, *shells, *answers, *outlinks, *templates, *noise, *discoveries, *drafts, *hosts]
    round_.publish(Stage.LINKS, files, counts, started_at)
