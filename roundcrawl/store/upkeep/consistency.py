"""What has to hold between the tables of a commit."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from roundcrawl.policy.sharding import shard_of
from roundcrawl.store import schema
from roundcrawl.store.database import Database, database
from roundcrawl.store.manifests import Commit, Stage
from roundcrawl.store.store import DATA, Store, commit_key

_LIVE = "(FROM catalog WHERE standing <> 'removed')"
_LAST_EVENTS = """(
    SELECT url_id, any_value(url) AS url, arg_max(op, round) AS op, arg_max_null(content_hash, round) AS content_hash
    FROM changes GROUP BY url_id)"""


def _miscounted(table: str, stage: Stage) -> str:
    return f"""
        SELECT 'round ' || round FROM (SELECT round, count(*) AS held FROM {table} GROUP BY round)
        FULL JOIN (SELECT round, sum(counts['rows']) AS told FROM stages WHERE stage = '{stage}' GROUP BY round)
        USING (round) WHERE coalesce(held, 0) <> coalesce(told, 0)"""


# The table at fault, what is wrong, and a query for the cases.
_RULES = (
    ("fetches", "not as many rows as fetch_batch reported", _miscounted("fetches", Stage.FETCH)),
    ("changes", "not as many rows as stored_documents reported", _miscounted("changes", Stage.DOCUMENTS)),
    ("urls", "no row for a page in the catalog", f"SELECT url FROM {_LIVE} ANTI JOIN urls USING (url_id)"),
    (
        "pages",
        "no text for a page in the catalog",
        f"SELECT url FROM {_LIVE} c ANTI JOIN pages p ON p.url_id = c.url_id AND p.round = c.page_round",
    ),
    ("pages", "a version held twice", "SELECT any_value(url) FROM pages GROUP BY url_id, round HAVING count(*) > 1"),
    (
        "responses",
        "no body for a page in the catalog",
        f"SELECT url FROM {_LIVE} c ANTI JOIN responses r ON r.url_id = c.url_id AND r.round = c.fetched_round",
    ),
    (
        "catalog",
        "a copy of a page that is not kept",
        """SELECT url FROM (FROM catalog WHERE standing = 'copy') c
           ANTI JOIN (FROM catalog WHERE standing = 'kept') k ON k.url_id = md5_number_lower(c.copy_of)""",
    ),
    ("changes", "an event held twice", "SELECT any_value(url) FROM changes GROUP BY url_id, round HAVING count(*) > 1"),
    (
        "changes",
        "a last event that is not what the catalog says",
        f"""SELECT coalesce(c.url, e.url) FROM (FROM catalog WHERE standing = 'kept') c
            FULL JOIN (FROM {_LAST_EVENTS} WHERE op = 'upsert') e USING (url_id)
            WHERE c.content_hash IS DISTINCT FROM e.content_hash""",
    ),
)


def disagreements(store: Store, head: Commit) -> Iterator[str]:
    with database(store, Path(tempfile.gettempdir())) as db:  # the store may be read-only
        for table in schema.TABLES.values():
            rows = (db.current if table.key else db.all)(table, head.files_of(table))
            db.run(f"CREATE VIEW {table.name} AS FROM {rows}")
        for name, fault, query in (*_RULES, *_rules_of(db, head)):
            count, example = db.rows(f"SELECT count(*), min(found) FROM ({query}) cases(found)")[0]
            if count:
                yield (
                    f"{store.where(commit_key(head.number))} lists files in {DATA}{name}/ with {fault}: "
                    f"{example}" + (f", and {count - 1:,} more" if count > 1 else "")
                )


def _rules_of(db: Database, head: Commit) -> Iterator[tuple[str, str, str]]:
    rounds = f"(SELECT range AS round FROM range({head.round + 1}))"
    yield (
        "coverage",
        "no row for a committed round",
        f"SELECT 'round ' || round FROM {rounds} ANTI JOIN (FROM coverage WHERE host IS NULL) USING (round)",
    )
    for table in schema.TABLES.values():
        if table.key:
            query = f"SELECT {table.key} FROM {table.name} GROUP BY 1 HAVING count(*) > 1"
            yield table.name, f"two current rows for one {table.key}", query
        if table.sharded and head.files_of(table):
            hosts = db.column(f"SELECT DISTINCT host FROM {table.name}")
            db.provide("owners", {"host": hosts, "owner": [shard_of(host, head.shards) for host in hosts]})
            query = f"SELECT DISTINCT host FROM {table.name} JOIN owners USING (host) WHERE shard <> owner"
            yield table.name, "a host in a shard that does not own it", query
