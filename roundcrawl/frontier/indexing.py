"""Reads and writes the index of the known URLs, on behalf of a stage that edits them."""

from collections.abc import Collection

from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.store.database import Database
from roundcrawl.store.derived.url_index import entries_of, indexed_shards, large_shards, look_up, packed
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import URL_INDEX, URLS
from roundcrawl.store.sql import Relation, in_order, queries_beside, query, union

_sql = queries_beside(__file__)


def entries(db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits, wanted: Relation) -> Relation:
    """The index entries of at least those of `wanted` that are known, as they now stand, with `is_edited`."""
    files = round_.head.files_of(URL_INDEX, shards)
    indexed = indexed_shards(files)
    stored = [look_up(db, files, wanted, indexed)] if indexed else []
    if others := set(shards) - indexed:
        stored.append(entries_of(db.current(URLS, round_.head.files_of(URLS, others)), edits.now))
    text = """SELECT *, false AS is_edited FROM stored ANTI JOIN edited USING (url_id)
              UNION ALL BY NAME SELECT *, true AS is_edited FROM edited"""
    return query(text, stored=union(*stored), edited=entries_of(edits.edited, edits.now))


def write_index(
    db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits, news: Relation
) -> list[DataFile]:
    """The entries that the round has changed, and all those of a large shard that has none. `news` is from merging."""
    head, number = round_.head, round_.number
    indexed = indexed_shards(head.files_of(URL_INDEX, shards))
    files = []
    if indexed:
        edited = entries_of(edits.edited, edits.now)
        rows = _sql("changed_entries", edited=edited, news=news, shards=indexed, round=number)
        files += db.write(URL_INDEX, in_order(URL_INDEX, packed(rows)), number)
    for shard in large_shards(head.files_of(URLS, shards)) - indexed:
        text = "SELECT *, false AS is_new, $round AS round FROM entries WHERE shard = $shard"
        rows = query(text, entries=entries_of(edits.rows(), edits.now), shard=shard, round=number)
        files += db.write(URL_INDEX, in_order(URL_INDEX, packed(rows)), number, first_round=0)
    return files
