"""Finds the documents whose URL has died while their text has turned up under another."""

from collections.abc import Collection, Sequence

from roundcrawl.policy.copies.standing import CatalogEntry
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import HOLDS, URLS
from roundcrawl.store.sql import queries_beside

_sql = queries_beside(__file__)


def find_dying_urls(db: Database, round_: OpenRound, shards: Sequence[int], originals: Collection[str]) -> set[str]:
    """Return the URLs that have just given a 404 or a redirect but keep their page, and such among `originals`."""
    tables = round_.as_of(Stage.FETCH, shards)
    if not (round_.written(Stage.FETCH, shards).has(HOLDS) or (originals and tables.has(HOLDS))):
        return set()
    holds, named = db.current(HOLDS, tables), db.texts("url", originals)
    return set(db.column(_sql("dying_urls", holds=holds, originals=named, round=round_.number)))


def find_renamed(
    db: Database, round_: OpenRound, shards: Sequence[int], pairs: Sequence[tuple[CatalogEntry, CatalogEntry]]
) -> dict[int, str]:
    """Of some (dying original, copy), find the originals whose copy is their new name.

    Return why each is gone, by id.
    """
    pairs = [
        (original, copy)
        for original, copy in pairs
        # A mirror on another host that has been known for a while is no new name.
        if copy.fetched_round > original.fetched_round
        if copy.host == original.host or copy.first_seen_at >= round_.plan.opened_at
    ]
    if not pairs:
        return {}
    ids = db.url_ids(entry.url for pair in pairs for entry in pair)
    urls = db.current(URLS, round_.as_of(Stage.FETCH, shards), only=ids)
    rows = db.rows("SELECT url_id, reason, status, epoch(last_checked_at) FROM urls", urls=urls)
    known = {url_id: rest for url_id, *rest in rows}
    found = {}
    for original, copy in pairs:
        reason, status, alive_at = known[original.url_id]
        is_dead = reason == "not_found" or (reason == "redirect" and status not in (302, 303, 307))
        if is_dead and known[copy.url_id][0] is None and copy.first_seen_at > (alive_at or 0):
            found[original.url_id] = reason
    return found
