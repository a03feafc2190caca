"""A team's own asset, downstream of the crawl: an SQLite full-text index that follows the feed.

Run it with `dagster dev -f examples/search_index/search_index.py`, and turn on its automation sensor.
"""

import sqlite3
from contextlib import closing

import dagster as dg

import roundcrawl as crawl
from crawl_assets import definitions
from crawl_resources import CrawlResource

SCHEMA = """
    CREATE TABLE IF NOT EXISTS documents (id INTEGER PRIMARY KEY, doc_id TEXT UNIQUE);
    CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5(url UNINDEXED, title, text);
    CREATE TABLE IF NOT EXISTS position (id INTEGER PRIMARY KEY CHECK (id = 1), cursor TEXT);
"""


class IndexFile(dg.Config):
    path: str = "search.db"


@dg.asset(
    deps=["documents"],
    automation_condition=dg.AutomationCondition.eager(),
    kinds={"sqlite"},
)
def search_index(config: IndexFile, roundcrawl: CrawlResource) -> dg.MaterializeResult:
    """Query it with `SELECT url FROM search WHERE search MATCH 'some words' ORDER BY rank`."""
    events = 0
    with closing(sqlite3.connect(config.path, timeout=600)) as db, db:
        db.executescript(SCHEMA)
        db.execute("BEGIN IMMEDIATE")  # the cursor moves in the transaction that applies its events
        (cursor,) = db.execute("SELECT max(cursor) FROM position").fetchone()
        for change in crawl.changes(roundcrawl.location, after=cursor, text=True):
            db.execute("INSERT OR IGNORE INTO documents (doc_id) VALUES (?)", [change.doc_id])
            (row,) = db.execute("SELECT id FROM documents WHERE doc_id = ?", [change.doc_id]).fetchone()
            db.execute("DELETE FROM search WHERE rowid = ?", [row])
            if change.op == "upsert":
                values = [row, change.url, change.title, change.text]
                db.execute("INSERT INTO search (rowid, url, title, text) VALUES (?, ?, ?, ?)", values)
            db.execute("REPLACE INTO position VALUES (1, ?)", [change.cursor])
            events += 1
    return dg.MaterializeResult(metadata={"events": events})


defs = dg.Definitions.merge(definitions.defs, dg.Definitions(assets=[search_index]))
