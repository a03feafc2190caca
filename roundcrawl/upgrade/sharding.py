"""Pins the public suffix list of a store of format 1, and puts its rows in the shards that the list gives.

Format 1 had one catalog for all shards, and no table `buckets`. It also sharded by whichever list was installed, so a
host may lie in another shard than today's list gives, or in several. Format 2 left such hosts for a round to move.
"""

from collections.abc import Collection, Sequence

from roundcrawl.corpus.copies.index import with_index_rebuilt
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Commit, DataFile, Stage, files_of
from roundcrawl.store.owners import owners_of
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, HOSTS, SEEDS, SUFFIXES, TABLES, URLS, Table
from roundcrawl.store.sql import Relation, queries_beside, query, union, updated
from roundcrawl.store.suffixes import sharding_of, write_installed
from roundcrawl.store.upkeep import compaction, rewrite
from roundcrawl.store.upkeep.integrity import require_whole
from roundcrawl.upgrade.renders import with_renders_converted

_sql = queries_beside(__file__)
_LAST_USED = {URLS: "last_fetched_at", HOSTS: "last_request_at"}


def misplaced_hosts(db: Database, head: Commit) -> list[str]:
    """Return the hosts whose rows, committed or in the open round, are not all in the shard that owns them."""
    if head.is_sharded_by_its_list:
        return []
    files = list(head.files)
    for stage in (Stage.FRONTIER, Stage.FETCH) if head.plan else ():
        series = OpenRound(db.store, head).series(stage).values()
        files += {file for outputs in series for output in outputs for file in output.files}
    stored = (db.all(table, files) for table in _sharded_tables())
    parts = (query("SELECT host, shard FROM stored", stored=rows) for rows in stored)
    placed = db.materialize("SELECT DISTINCT host, shard FROM parts", parts=union(*parts))
    owners = owners_of(db, placed, sharding_of(db.store, head))
    return db.column(_sql("misplaced_hosts", placed=placed, owners=owners, seeds=db.all(SEEDS, files)))


def converted_files(db: Database, head: Commit, misplaced: Collection[str]) -> list[DataFile]:
    """Write what the store lacks, and return all the files of its next commit."""
    # New files are named after the coming round, so that no sweep takes them before the commit.
    number, shard_map = head.round + 1, sharding_of(db.store, head)
    if head.is_sharded_by_its_list:
        files = head.files
    elif misplaced:
        files = rewrite.resharded(db, _without_doubled_rows(db, head.files, misplaced, number), shard_map, number)
    else:
        files = [file for file in head.files if file.table != CATALOG.name]
        files += rewrite.resharded(db, head.files_of(CATALOG), shard_map, number)
    files = with_renders_converted(db, files, number)
    # The rewritten rows still have to count as older than that round's own.
    as_committed = {"last_round": head.round}
    files = [
        file.model_copy(update=as_committed) if TABLES[file.table].key and file.last_round == number else file
        for file in files
    ]
    files = with_index_rebuilt(db, files, head.shards, number)  # format 2 had no buckets for names
    kept = {file.key for file in files}
    compaction.retire(db.store, [file for file in head.files if file.key not in kept])
    return files if head.files_of(SUFFIXES) else [*files, *write_installed(db.store, number)]


def _sharded_tables() -> list[Table]:
    return [table for table in TABLES.values() if table.sharded and not table.is_derived and table is not CATALOG]


def _without_doubled_rows(
    db: Database, files: Sequence[DataFile], hosts: Collection[str], round_: int
) -> list[DataFile]:
    """Rewrite each table that has a key. Where a key is in two shards, keep the row that was used last."""
    for table in _sharded_tables():
        if table.key and (old := files_of(table, files)):
            require_whole(db.store, old)
            written = db.write(table, _last_used_rows(db, table, old, hosts), round_, first_round=0)
            files = [*(file for file in files if file not in old), *written]
    return list(files)


def _last_used_rows(db: Database, table: Table, files: Sequence[DataFile], hosts: Collection[str]) -> Relation:
    order = f"PARTITION BY {table.key} ORDER BY {_LAST_USED.get(table, 'round')} DESC NULLS LAST, round DESC"
    return query(
        f"""FROM stored ANTI JOIN misplaced USING (host) UNION ALL
            FROM versions SEMI JOIN misplaced USING (host) QUALIFY row_number() OVER ({order}) = 1""",
        stored=db.current(table, files),
        versions=updated(table, db.all(table, files), files, db.store.blobs.uri),
        misplaced=db.texts("host", hosts),
    )
