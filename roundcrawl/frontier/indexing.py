"""Reads and writes the index of the known URLs, on behalf of a stage that edits them."""

from collections.abc import Collection

from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.store.database import Database
from roundcrawl.store.derived.url_index import entries_of, indexed_shards, large_shards, look_up, pack_entries
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import URL_INDEX, URLS
from roundcrawl.store.sql import Relation, queries_beside, query, union

_sql = queries_beside(__file__)


def read_entries(
    db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits, wanted: Relation
) -> Relation:
    """Return the current index entries, with `is_edited`, of at least the known URLs among `wanted`."""
    committed = round_.committed(shards)
    indexed = indexed_shards(committed)
    stored = [look_up(db, committed, wanted, indexed)] if indexed else []
    if others := set(shards) - indexed:
        stored.append(entries_of(db.current(URLS, round_.committed(others)), edits.now))
    text = """SELECT *, false AS is_edited FROM stored ANTI JOIN edited USING (url_id)
              UNION ALL BY NAME SELECT *, true AS is_edited FROM edited"""
    return query(text, stored=union(*stored), edited=entries_of(edits.edited, edits.now))


def write_index(
    db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits, news: Relation
) -> list[DataFile]:
    """Write the entries that the round has changed, and the whole index of a large shard that has none.

    `news` is what `merge_links` returned.
    """
    committed, number = round_.committed(shards), round_.number
    indexed = indexed_shards(committed)
    files = []
    if indexed:
        edited = entries_of(edits.edited, edits.now)
        rows = _sql("changed_entries", edited=edited, news=news, shards=indexed)
        files += db.write(URL_INDEX, pack_entries(rows), number)
    for shard in large_shards(committed) - indexed:
        text = "SELECT *, false AS is_new FROM entries WHERE shard = $shard"
        rows = query(text, entries=entries_of(edits.rows(), edits.now), shard=shard)
        files += db.write(URL_INDEX, pack_entries(rows), number, first_round=0)
    return files
