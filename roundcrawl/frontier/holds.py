"""What holds do to the known URLs outside a batch's own review (corpus/holds)."""

from collections.abc import Collection

from roundcrawl.frontier.intake.seeding import posted_seeds
from roundcrawl.frontier.url_edits import UrlEdits, without_pages
from roundcrawl.model.controls import Action
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, HOLDS
from roundcrawl.store.snapshot import Source
from roundcrawl.store.sql import queries_beside, query

_sql = queries_beside(__file__)


def make_held_pages_due(db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits) -> None:
    """Make held pages due whose change was accepted or that were seeded again, or all if `hold_days` is 0."""
    if not round_.committed(shards).has(HOLDS):
        return
    due = db.materialize(
        _sql(
            "held_pages_due",
            holds=db.current(HOLDS, round_.committed(shards)),
            accepted=db.texts("host", {control.host for control in round_.controls(Action.ACCEPT) if control.host}),
            seeded=query("SELECT url FROM seeds", seeds=posted_seeds(db, round_, shards)),
            holds_nothing=not db.settings.hold_days,
        )
    )
    if due.count:
        urls = query("FROM known WHERE state <> 'excluded'", known=edits.rows(due))
        rows = "SELECT * REPLACE ($now AS next_due_at, coalesce(hint, 'probe') AS hint) FROM urls"
        edits.put(query(rows, urls=urls, now=edits.now))


def forget_renamed_pages(
    db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits, catalog: Source
) -> None:
    """Take the pages from the dead URLs whose documents the round's `catalog` has given to their new names."""
    if not round_.as_of(Stage.FETCH, shards).has(HOLDS):
        return
    removed = db.materialize(
        "SELECT url_id, host FROM entries WHERE standing = 'removed'", entries=db.all(CATALOG, catalog)
    )
    if removed.count:
        edits.put(without_pages(query("FROM urls WHERE content_hash IS NOT NULL", urls=edits.rows(removed))))
