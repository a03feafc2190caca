"""What rendering does to the known URLs: resources are queued, and a rendered noindex takes the page away.

A URL has one purpose. One that is both a page and a resource is a page, since a render can use a page's body too.
"""

from collections.abc import Sequence

from roundcrawl.extract.registry import Extractors
from roundcrawl.frontier.addressing import addressed_to
from roundcrawl.frontier.intake.seeding import posted_seeds
from roundcrawl.frontier.url_edits import UrlEdits, without_pages
from roundcrawl.model.controls import Action
from roundcrawl.model.renders import NO_PAGE
from roundcrawl.store.database import Database, TempTable
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import OUTLINKS, RENDERS, RESPONSES
from roundcrawl.store.seeds import admission_for
from roundcrawl.store.sql import Relation, queries_beside, query

_sql = queries_beside(__file__)


def apply_renders(db: Database, round_: OpenRound, shards: Sequence[int], edits: UrlEdits, links: Relation) -> None:
    """Queue the resources that renders asked for, and drop rendered noindex pages. `links` is from `merge_links`."""
    written = round_.written(Stage.LINKS, round_.shards)
    # A shard with no renders of its own may know resources that another's have asked for.
    if not (written.has(RENDERS) or db.settings.renders or round_.committed(shards).has(RENDERS)):
        resources = "SELECT count(*) FROM edited WHERE purpose = 'resource'"  # from before rendering was turned off
        if round_.inbox_keys(Action.SEED) and db.value(resources, edited=edits.edited):
            _make_pages_of_linked_resources(db, round_, shards, edits, links)
        return
    renders = db.all(RENDERS, written)
    if (noindex := db.materialize("SELECT url_id, host FROM renders WHERE state = 'noindex'", renders=renders)).count:
        edits.put(query("SELECT * REPLACE ('noindex' AS reason) FROM urls", urls=without_pages(edits.rows(noindex))))
    _make_pages_of_linked_resources(db, round_, shards, edits, links)
    outlinks = db.all(OUTLINKS, written)
    asked = db.materialize(_sql("asked_resources", renders=renders, outlinks=outlinks))
    if asked.count:
        _queue_resources(db, edits, addressed_to(db, asked, shards, round_.sharding))


def _queue_resources(db: Database, edits: UrlEdits, asked: TempTable) -> None:
    known = db.materialize(edits.rows(asked))
    edits.put_judged(edits.new_rows(query("FROM asked ANTI JOIN known USING (url_id)", asked=asked, known=known)))
    pageless = "FROM known WHERE purpose = 'page' AND reason IN $no_page AND content_hash IS NULL"
    _requeue(edits, query(pageless, known=known, no_page=NO_PAGE), "resource")
    edits.put(_sql("stale_resources", known=known, asked=asked, now=edits.now))


def _make_pages_of_linked_resources(
    db: Database, round_: OpenRound, shards: Sequence[int], edits: UrlEdits, links: Relation
) -> None:
    """Queue a linked resource as a page, unless it is out of scope or of a type that is not turned on."""
    seeds = posted_seeds(db, round_, shards)
    linked = db.materialize(_sql("linked_pages", links=links, seeds=seeds))
    placed = "SELECT u.* REPLACE (l.depth AS depth, 0 AS hops) FROM urls u JOIN linked l USING (url_id)"
    urls = db.materialize(f"{placed} WHERE purpose = 'resource'", urls=edits.rows(linked), linked=linked)
    if not urls.count:
        return
    responses = db.all(RESPONSES, round_.as_of(Stage.FETCH, shards))
    rows = db.rows(_sql("resource_types", urls=urls, responses=responses))
    admission = admission_for(db, edits.seeds, {host for _, host, *_ in rows})
    extractors = Extractors(db.settings.content)
    pages = [
        url
        for url, host, depth, is_untried, mime_type in rows
        if (is_untried or extractors.kind_of(mime_type or "")) and not admission.refusal(url, host, "page", depth, 0)
    ]
    _requeue(edits, query("FROM urls SEMI JOIN pages USING (url)", urls=urls, pages=db.texts("url", pages)), "page")


def _requeue(edits: UrlEdits, urls: Relation, purpose: str) -> None:
    edits.put_judged(_sql("requeued", urls=without_pages(urls), purpose=purpose, now=edits.now))
