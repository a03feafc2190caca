"""The third stage: publishes the batch's text and links, and addresses each link to the shard that owns it."""

import time
from collections.abc import Mapping, Sequence

from roundcrawl.corpus.reparse import reparse
from roundcrawl.extract.parsing import Parsing
from roundcrawl.store.database import Database, database
from roundcrawl.store.lookups import HOST_OF_URL, best_source_first, provide_owners, rows_by_shard
from roundcrawl.store.manifests import DataFile, Output, Stage, files_of
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import DISCOVERIES, OUTLINKS, PAGES, RENDERED, RENDERS, Table
from roundcrawl.store.sql import Relation, query


def extracted_links(
    round_: OpenRound, shards: Sequence[int], parsing: Parsing, rendering: Mapping[int, Output]
) -> None:
    """`rendering` has the outputs of rendered_pages, if that is turned on."""
    started_at = time.time()
    rendered = [file for output in rendering.values() for file in output.files]
    renders = files_of(RENDERS, rendered)
    with database(round_.store) as db:
        # The body as served never takes the place of a render, or the document would flap between the two.
        held = query("SELECT url_id FROM renders WHERE was_rendered", renders=db.all(RENDERS, renders))
        reparsed = reparse(db, round_, shards, parsing, held)
        pages, outlinks = (
            [*_served(db, round_, shards, table, reparsed, held if renders else None), *files_of(table, rendered)]
            for table in (PAGES, OUTLINKS)
        )
        discoveries = _discoveries(db, round_, outlinks)
        links = dict(db.rows(f"SELECT shard, sum(len(targets)) FROM {db.all(OUTLINKS, outlinks)} GROUP BY shard"))
    again = rows_by_shard(files_of(PAGES, reparsed), shards)
    counts = {
        shard: {"rows": links.get(shard, 0), "pages": count, "reparsed": again[shard]}
        for shard, count in rows_by_shard(pages, shards).items()
    }
    for shard, output in rendering.items():
        counts[shard] |= output.counts
    files = [*pages, *outlinks, *discoveries, *renders, *files_of(RENDERED, rendered)]
    round_.publish(Stage.LINKS, files, counts, started_at)


def _served(
    db: Database,
    round_: OpenRound,
    shards: Sequence[int],
    table: Table,
    reparsed: Sequence[DataFile],
    held: Relation | None,
) -> list[DataFile]:
    """The batch's own files, unless pages in them have been parsed again or are held back for a render."""
    files, newer = round_.files(Stage.FETCH, table, shards), files_of(table, reparsed)
    if files and (newer or (held and db.value(f"SELECT count(*) FROM {held}"))):
        rest = f"FROM {db.all(table, files)} ANTI JOIN {db.all(table, newer)} USING (url_id)"
        rest += f" ANTI JOIN {held} USING (url_id)" if held else ""
        files = db.write(table, rest, round_.number, by_shard=True)
    return [*files, *newer]


def _discoveries(db: Database, round_: OpenRound, outlinks: Sequence[DataFile]) -> list[DataFile]:
    if not outlinks:
        return []
    # Where a resource redirects to is queued with the other resources, in render_urls.py.
    followed = f"(FROM {db.all(OUTLINKS, outlinks)} WHERE kind <> 'nofollow' AND target_purpose <> 'resource')"
    provide_owners(db, db.column(f"SELECT DISTINCT host FROM {followed}"), round_.head.shards)
    # Each link carries the rank of its source and no strings but its own. The best source gives it its place.
    best = best_source_first("target_purpose", "target_depth", "target_hops")
    db.create_table(
        "sources",
        f"""SELECT url_id, fetched_at, kind, url AS discovered_from, target_purpose AS purpose, target_depth AS depth,
                target_hops AS hops, named_by, is_reread, if(kind = 'link', domain_bit, 0::UBIGINT) AS linker_bit,
                row_number() OVER (ORDER BY {best}, fetched_at) AS rank
            FROM {followed} JOIN owners USING (host)""",
    )
    db.create_table(
        "targets",
        f"""SELECT url, {HOST_OF_URL} AS host, min(rank) AS rank, bit_or(linker_bit) AS linker_bits,
                max(listed_at) AS listed_at, max(lastmod) AS lastmod_at, bool_or(is_reread) AS is_reread
            FROM (SELECT unnest(targets) AS url, unnest(lastmods) AS lastmod, rank, linker_bit, s.is_reread,
                      if(kind IN ('listed', 'sitemap'), fetched_at, NULL) AS listed_at
                  FROM {followed} JOIN sources s USING (url_id, fetched_at, kind))
            GROUP BY url""",
    )
    provide_owners(db, db.column("SELECT DISTINCT host FROM targets"), round_.head.shards)
    rows = f"""
        SELECT md5_number_lower(url) AS url_id, url, host, purpose, depth, hops, discovered_from, named_by,
            linker_bits & ~domain_bit AS linker_bits, listed_at, lastmod_at, t.is_reread, owner AS shard,
            {round_.number} AS round
        FROM targets t JOIN owners USING (host) JOIN sources USING (rank) ORDER BY shard"""
    return db.write(DISCOVERIES, rows, round_.number)
