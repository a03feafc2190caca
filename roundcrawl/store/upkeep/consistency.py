"""What has to hold between the tables of a commit."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from roundcrawl.store import schema
from roundcrawl.store.database import Database, database
from roundcrawl.store.derived.faults import derived_faults
from roundcrawl.store.manifests import Commit
from roundcrawl.store.owners import owners_of
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import Relation, queries_beside, query
from roundcrawl.store.store import DATA, Store, commit_key
from roundcrawl.store.suffixes import sharding_of

_sql = queries_beside(__file__)
_SUMMARY = "SELECT name, fault, count(*), min(place) FROM cases c(name, fault, place) GROUP BY ALL ORDER BY ALL"


def disagreements(store: Store, head: Commit) -> Iterator[str]:
    """Yield a line for each way in which the tables of a commit contradict each other."""
    with database(store, Path(tempfile.gettempdir())) as db:  # the store may be read-only
        for cases in _rules(db, head):
            for name, fault, count, example in db.rows(_SUMMARY, cases=cases):
                yield (
                    f"{store.where(commit_key(head.number))} lists files in {DATA}{name}/ with {fault}: "
                    f"{example}" + (f", and {count - 1:,} more" if count > 1 else "")
                )


def _rules(db: Database, head: Commit) -> Iterator[Relation]:
    """Yield queries with a row for each fault: its table, what is wrong, and where."""
    stored = Snapshot.of(head)
    tables = {name: (db.current if table.key else db.all)(table, head) for name, table in schema.TABLES.items()}
    yield _sql(
        "round_faults",
        rounds=head.round + 1,
        **{name: tables[name] for name in ("stages", "fetches", "changes", "coverage")},
    )
    yield _sql("catalog_faults", **{name: tables[name] for name in ("catalog", "urls", "pages", "responses")})
    if stored.has(schema.SUFFIXES):  # or the store is from format 1, and has yet to get its buckets
        yield _sql("bucket_faults", catalog=tables["catalog"], buckets=tables["buckets"])
    yield _sql("feed_faults", catalog=tables["catalog"], changes=tables["changes"])
    yield from derived_faults(db, head)
    for name, table in schema.TABLES.items():
        if table.key and stored.has(table):
            twice = f"SELECT $name, $fault, {table.key} FROM stored GROUP BY {table.key} HAVING count(*) > 1"
            yield query(twice, name=name, fault=f"two current rows for one {table.key}", stored=tables[name])
        is_placed = table.sharded and not table.is_derived
        if is_placed and stored.has(table) and head.is_sharded_by_its_list:
            yield _sql(
                "misplaced",
                name=name,
                stored=tables[name],
                owners=owners_of(db, tables[name], sharding_of(db.store, head)),
            )
