"""The third stage: publishes the batch's text and links, and addresses each link to the shard that owns it."""

import time
from collections.abc import Mapping, Sequence

from roundcrawl.corpus.copies.drafts import write_drafts
from roundcrawl.corpus.holds.rendered import review_renders
from roundcrawl.corpus.reparse import reparse
from roundcrawl.corpus.revisits.keeping import keep_unchanged
from roundcrawl.corpus.templates import learn_templates
from roundcrawl.extract.parsing import PageParser
from roundcrawl.frontier.addressing import write_discoveries
from roundcrawl.store.candidates import Candidates
from roundcrawl.store.database import database
from roundcrawl.store.manifests import Output, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import OUTLINKS, PAGES, RENDERED, RENDERS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import union


def extracted_links(
    round_: OpenRound, shards: Sequence[int], parsing: PageParser, rendering: Mapping[int, Output]
) -> None:
    """Publish the winner for each URL: a render beats a new parse, which beats what the batch parsed.

    `rendering` has the outputs of rendered_pages, if that is turned on.
    """
    started_at = time.time()
    with database(round_.store) as db:
        served = Candidates(round_, round_.written(Stage.FETCH, shards))
        rendered = Candidates(round_, [file for output in rendering.values() for file in output.files])
        reviewed = review_renders(db, round_, shards, rendered)
        # The body as served never takes the place of a render, or the document would flap between the two.
        by_render = db.materialize("SELECT url_id FROM renders WHERE was_rendered", renders=db.all(RENDERS, reviewed))
        reparsed = Candidates(round_, reparse(db, round_, shards, parsing, served.rows(db, PAGES), by_render))
        beaten = db.column(
            "FROM by_render UNION SELECT url_id FROM new", by_render=by_render, new=reparsed.rows(db, PAGES)
        )
        served.reject(PAGES, beaten)
        served.reject(OUTLINKS, beaten)

        sources = (served, reparsed, rendered)
        cutter, templates = learn_templates(db, round_, shards, union(*(each.rows(db, PAGES) for each in sources)))
        outlinks = [file for each in sources for file in each.publish(OUTLINKS)]
        visited = union(served.rows(db, PAGES), rendered.rows(db, PAGES))
        editor, noise = keep_unchanged(db, round_, shards, parsing, cutter, visited=visited, outlinks=outlinks)
        pages = [file for each in sources for file in each.publish(PAGES, editor)]
        discoveries = write_discoveries(db, outlinks, round_.sharding, round_.number)
        drafts = write_drafts(db, round_, shards, [*pages, *reviewed])
        counts = db.counts(db.all(OUTLINKS, outlinks), shards, rows="sum(len(targets))")
    published, again = Snapshot.of(pages).count_by_shard(PAGES), reparsed.tables.count_by_shard(PAGES)
    for shard in shards:
        counts[shard] |= {"pages": published[shard], "reparsed": again[shard]}
        counts[shard] |= rendering[shard].counts if rendering else {}
    files = [*pages, *outlinks, *rendered.publish(RENDERED), *templates, *noise, *reviewed, *discoveries, *drafts]
    round_.publish(Stage.LINKS, files, counts, started_at)
