"""Formats 1 and 2 rendered pages after their batch, and had what the pages asked for among the known URLs.

Their waiting renders need no step here: these stores have recorded no rules for rendering, so their next round makes
every page due that calls for a render.
"""

from collections.abc import Sequence

from roundcrawl.model.renders import RENDERED_MARK
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Commit, DataFile, files_of
from roundcrawl.store.schema import HOLDS, OUTLINKS, PAGES, RENDERS, TABLES, URLS, Table
from roundcrawl.store.sql import Relation, queries_beside, query

_sql = queries_beside(__file__)
_IS_NO_RESOURCE = {URLS: "purpose <> 'resource'", OUTLINKS: "target_purpose <> 'resource'"}


def without_renders(db: Database, head: Commit, table: Table, fetched: Relation) -> Relation:
    """Leave out of an open round its resources, and its visits to rendered pages, whose shells are no documents."""
    if "url_id" not in table.names:
        return fetched
    rendered = query("FROM renders WHERE state <> 'dropped'", renders=db.current(RENDERS, head))
    others = f"FROM fetched ANTI JOIN rendered USING (url_id) WHERE {_IS_NO_RESOURCE.get(table, 'true')}"
    return query(others, fetched=fetched, rendered=rendered)


def with_renders_converted(db: Database, files: Sequence[DataFile], round_: int) -> list[DataFile]:
    """Return `files`, with each rendered page and its hold as a visit would have left them, and no resource's URL."""
    if not files_of(RENDERS, files):
        return list(files)
    urls = query(f"FROM urls WHERE {_IS_NO_RESOURCE[URLS]}", urls=db.current(URLS, files))
    converted = {
        URLS: _sql("rendered_urls", urls=urls, pages=db.all(PAGES, files), mark=RENDERED_MARK),
        HOLDS: _sql("rendered_holds", holds=db.current(HOLDS, files)),
    }
    replaced = {file for table in converted for file in files_of(table, files)}
    kept = [file for file in files if file not in replaced and not TABLES[file.table].is_derived]
    return [
        *kept,
        *(file for table, rows in converted.items() for file in db.write(table, rows, round_, first_round=0)),
    ]
