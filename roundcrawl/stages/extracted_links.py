"""The third stage: publishes the batch's text and links, and addresses each link to the shard that owns it."""

import time
from collections.abc import Mapping, Sequence

from roundcrawl.corpus.copies.drafts import write_drafts
from roundcrawl.corpus.holds.rendered import review_renders
from roundcrawl.corpus.reparse import reparse
from roundcrawl.corpus.templates import cut_templates
from roundcrawl.extract.parsing import PageParser
from roundcrawl.frontier.addressing import write_discoveries
from roundcrawl.store.database import Database, TempTable, database
from roundcrawl.store.manifests import DataFile, Output, Stage, files_of, rows_by_shard
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import HOLDS, OUTLINKS, PAGES, RENDERED, RENDERS, URLS, Table
from roundcrawl.store.sql import query


def extracted_links(
    round_: OpenRound, shards: Sequence[int], parsing: PageParser, rendering: Mapping[int, Output]
) -> None:
    """`rendering` has the outputs of rendered_pages, if that is turned on."""
    started_at = time.time()
    with database(round_.store) as db:
        rendered = review_renders(db, round_, shards, [file for output in rendering.values() for file in output.files])
        renders = files_of(RENDERS, rendered)
        # The body as served never takes the place of a render, or the document would flap between the two.
        held = db.materialize("SELECT url_id FROM renders WHERE was_rendered", renders=db.all(RENDERS, renders))
        reparsed = reparse(db, round_, shards, parsing, held)
        pages, outlinks = (
            [*_served(db, round_, shards, table, reparsed, held), *files_of(table, [*reparsed, *rendered])]
            for table in (PAGES, OUTLINKS)
        )
        pages = cut_templates(db, round_, shards, pages)
        discoveries = write_discoveries(db, outlinks, round_.sharding, round_.number)
        drafts = write_drafts(db, round_, shards, [*pages, *renders])
        counts = db.counts(db.all(OUTLINKS, outlinks), shards, rows="sum(len(targets))")
    published, again = rows_by_shard(files_of(PAGES, pages)), rows_by_shard(files_of(PAGES, reparsed))
    for shard in shards:
        counts[shard] |= {"pages": published[shard], "reparsed": again[shard]}
        counts[shard] |= rendering[shard].counts if rendering else {}
    files = [*pages, *outlinks, *discoveries, *drafts, *renders]
    files += [file for table in (RENDERED, HOLDS, URLS) for file in files_of(table, rendered)]
    round_.publish(Stage.LINKS, files, counts, started_at)


def _served(
    db: Database, round_: OpenRound, shards: Sequence[int], table: Table, reparsed: Sequence[DataFile], held: TempTable
) -> list[DataFile]:
    """The batch's own files, unless pages in them have been parsed again or are held back for a render."""
    files, newer = round_.files(Stage.FETCH, table, shards), files_of(table, reparsed)
    if not files or not (newer or held.count):
        return files
    rest = "FROM served ANTI JOIN newer USING (url_id) ANTI JOIN held USING (url_id)"
    rows = query(rest, served=db.all(table, files), newer=db.all(table, newer), held=held)
    return db.write(table, rows, round_.number, by_shard=True)
