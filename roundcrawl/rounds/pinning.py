"""Pins the suffix list of a store that has none: a new one, or one of format 1, whose catalog is then split by shard.

Format 1 went by whichever list was installed. Hosts that today's list would place otherwise are strays. They stay
where they are for one round, which sends no request and whose commit moves them.
"""

from typing import Any

from roundcrawl.corpus.copies.index import with_index_rebuilt
from roundcrawl.store.database import database
from roundcrawl.store.manifests import Commit, DataFile, Stage, files_of
from roundcrawl.store.owners import owners_of
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, DISCOVERIES, SEEDS, SUFFIXES, TABLES
from roundcrawl.store.sql import queries_beside, query, union
from roundcrawl.store.store import Store
from roundcrawl.store.suffixes import sharding_of, write_installed
from roundcrawl.store.upkeep import compaction, rewrite

_sql = queries_beside(__file__)


def pinned(store: Store, head: Commit) -> dict[str, Any]:
    """The fields of a commit that pins the list, or none if it is pinned."""
    if head.files_of(SUFFIXES):
        return {}
    head = head.model_copy(update={"strays": _strays(store, head)})
    return {
        "files": [*_with_catalog_by_shard(store, head), *write_installed(store, head.round + 1)],
        "strays": head.strays,
    }


def _with_catalog_by_shard(store: Store, head: Commit) -> list[DataFile]:
    """Format 1 had one catalog for all shards, and no index of buckets."""
    if not (old := head.files_of(CATALOG)):
        return head.files
    with database(store) as db:
        # Named after the coming round, which keeps a sweep off them, but older than that round's own rows.
        written = rewrite.resharded(db, old, sharding_of(store, head), (), head.round + 1)
        new = [file.model_copy(update={"last_round": head.round}) for file in written]
        compaction.retire(store, old)
        files = [*(file for file in head.files if file.table != CATALOG.name), *new]
        return with_index_rebuilt(db, files, head.shards, head.round + 1)


def _strays(store: Store, head: Commit) -> dict[str, int]:
    series = [each for stage in Stage for each in OpenRound(store, head).series(stage).values()] if head.plan else []
    files = [*head.files, *{file for outputs in series for output in outputs for file in output.files}]
    if not files:
        return {}
    with database(store) as db:
        tables = [table for table in TABLES.values() if table.sharded and not table.is_derived and table is not CATALOG]
        parts = (
            query("SELECT host, shard, round FROM stored", stored=db.all(each, files_of(each, files)))
            for each in (*tables, DISCOVERIES)
        )
        placed = db.materialize("SELECT host, shard, max(round) AS round FROM parts GROUP BY ALL", parts=union(*parts))
        owners = owners_of(db, placed, sharding_of(store, head))
        return dict(db.rows(_sql("strays", placed=placed, owners=owners, seeds=db.all(SEEDS, files_of(SEEDS, files)))))
