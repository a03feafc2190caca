"""What rendering does to the known URLs: resources are queued, and a rendered noindex takes the page away.

A URL has one purpose. It is a page wherever it can be one, since a render can use a page's body too.
"""

from collections.abc import Sequence

from roundcrawl.extract.registry import Extractors
from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.model.controls import Action
from roundcrawl.model.renders import NO_PAGE
from roundcrawl.store.database import Database
from roundcrawl.store.lookups import HOST_OF_URL, admission_for, among, provide_owners
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import OUTLINKS, RENDERS, RESPONSES
from roundcrawl.store.sql import listed

_FORGOTTEN = "NULL AS content_hash, NULL AS answer_hash, NULL AS etag, NULL AS last_modified, NULL AS last_checked_at"
_QUEUED = f"'queued' AS state, NULL AS reason, NULL AS detail, 0 AS attempts, {_FORGOTTEN}"


def take_renders(db: Database, round_: OpenRound, shards: Sequence[int], edits: UrlEdits) -> None:
    """Comes after the round's links, the table `found`, have been merged."""
    files = round_.files(Stage.LINKS, RENDERS, round_.shards)
    if not files and not round_.head.files_of(RENDERS):
        return
    db.create_table("renders", f"FROM {db.all(RENDERS, files)}")
    if db.create_table("noindex", f"SELECT url_id FROM renders WHERE state = 'noindex' AND {among(shards)}"):
        edits.put(f"SELECT * REPLACE ('noindex' AS reason, {_FORGOTTEN}) FROM {edits.rows('url_id IN (FROM noindex)')}")
    _make_pages_of_linked_resources(db, round_, edits)
    _queue_resources(db, round_, shards, edits)


def _queue_resources(db: Database, round_: OpenRound, shards: Sequence[int], edits: UrlEdits) -> None:
    outlinks = db.all(OUTLINKS, round_.files(Stage.LINKS, OUTLINKS, round_.shards))
    if not db.create_table(
        "asked",
        f"""SELECT url, {HOST_OF_URL} AS host, min(depth) AS depth, min(hops) AS hops, min(source) AS discovered_from,
                max(queued_at) AS queued_at
            FROM (SELECT unnest(needs) AS url, depth + 1 AS depth, 0 AS hops, url AS source, queued_at FROM renders
                  UNION ALL SELECT unnest(targets), target_depth, target_hops, url, NULL FROM {outlinks}
                  WHERE target_purpose = 'resource')
            GROUP BY url""",
    ):
        return
    provide_owners(db, db.column("SELECT DISTINCT host FROM asked"), round_.head.shards)
    db.create_table(
        "asked",
        f"""SELECT md5_number_lower(url) AS url_id, asked.*, owner AS shard
            FROM asked JOIN owners USING (host) WHERE {among(shards, "owner")}""",
    )
    db.create_table("asked_known", f"FROM {edits.rows('url_id IN (SELECT url_id FROM asked)')}")
    inherited = {name: name for name in ("depth", "hops", "discovered_from")}
    edits.put_judged(
        edits.new_rows("FROM asked ANTI JOIN asked_known USING (url_id)", purpose="'resource'", **inherited)
    )
    edits.put_judged(
        f"""SELECT * REPLACE ('resource' AS purpose, {edits.now} AS next_due_at, {_QUEUED}) FROM asked_known
            WHERE purpose = 'page' AND reason IN {listed(NO_PAGE)} AND content_hash IS NULL"""
    )
    edits.put(
        f"""SELECT u.* REPLACE ({edits.now} AS next_due_at) FROM asked_known u JOIN asked USING (url_id)
            WHERE purpose = 'resource' AND state NOT IN ('queued', 'excluded') AND last_fetched_at < queued_at"""
    )


def _make_pages_of_linked_resources(db: Database, round_: OpenRound, edits: UrlEdits) -> None:
    """Unless it is out of scope, or has proved to be of a type that is not turned on."""
    db.provide_texts("seeded", "url", {url for control in round_.asked(Action.SEED) for url in control.urls})
    db.create_table(
        "linked",
        """SELECT url_id, min(depth) AS page_depth FROM (
               SELECT url_id, depth FROM found WHERE purpose = 'page'
               UNION ALL SELECT md5_number_lower(url), 0 FROM seeded) GROUP BY url_id""",
    )
    resources = f"FROM {edits.rows('url_id IN (SELECT url_id FROM linked)')} JOIN linked USING (url_id)"
    if not db.create_table("both_kinds", f"{resources} WHERE purpose = 'resource'"):
        return
    responses = [*round_.head.files_of(RESPONSES), *round_.files(Stage.FETCH, RESPONSES, round_.shards)]
    rows = db.rows(
        f"""SELECT url, host, page_depth, last_fetched_at IS NULL OR state = 'redirected', mime_type
            FROM both_kinds LEFT JOIN (
                SELECT url_id, arg_max(mime_type, round) AS mime_type FROM {db.all(RESPONSES, responses)}
                SEMI JOIN both_kinds USING (url_id) GROUP BY url_id) USING (url_id)"""
    )
    admission = admission_for(db, edits.seeds, {host for _, host, *_ in rows})
    extractors = Extractors(db.store.settings.content)
    pages = [
        url
        for url, host, depth, is_untried, mime_type in rows
        if (is_untried or extractors.kind_of(mime_type or "")) and not admission.refusal(url, host, "page", depth, 0)
    ]
    db.provide_texts("new_pages", "url", pages)
    edits.put_judged(
        f"""SELECT * EXCLUDE (page_depth) REPLACE (
                'page' AS purpose, page_depth AS depth, 0 AS hops, {edits.now} AS next_due_at, {_QUEUED})
            FROM both_kinds SEMI JOIN new_pages USING (url)"""
    )
