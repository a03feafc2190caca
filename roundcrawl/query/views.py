"""The views that analysts query, as one script for a given commit."""

import logging
from functools import cache
from importlib.resources import files

from roundcrawl.errors import InputError
from roundcrawl.model.controls import Controls
from roundcrawl.query import columns
from roundcrawl.store import schema, sql
from roundcrawl.store.controls import controls_after
from roundcrawl.store.manifests import Commit
from roundcrawl.store.privacy import is_private, make_private
from roundcrawl.store.store import VIEWS, Store
from roundcrawl.web.uses import USES

_HEADER = (
    b"-- From the store's folder: duckdb -init views.sql\n"
    b"-- The schema `internal` serves the views, and may change in any release.\n\n"
)
_log = logging.getLogger(__name__)


def views_script(head: Commit, controls: Controls, uri: sql.Uri) -> str:
    """Return the SQL that creates every view. `uri` turns a file's key into the path that DuckDB reads."""
    statements = [(files("roundcrawl.store") / "wildcards.sql").read_text().rstrip(";\n")]
    for table in schema.TABLES.values():
        if table.has_view:
            rows = (sql.current_rows if table.key else sql.all_rows)(table, head.files_of(table), uri)
            statements.append(f"CREATE OR REPLACE VIEW internal.{table.name} AS {rows.text}")
    statements.append(f"CREATE OR REPLACE VIEW internal.standing_controls AS {_as_rows(controls)}")
    statements += [f"CREATE OR REPLACE VIEW {name} AS\n{_definition(name)}" for name in columns.VIEWS]
    statements.append(f"CREATE OR REPLACE MACRO documents_at(at_round) AS TABLE\n{_definition('documents_at')}")
    return "".join(f"{statement};\n\n" for statement in statements)


def create_store(store: Store, *, is_demo: bool = False) -> Commit:
    """As `Store.create`, with the views.sql that makes even an empty store readable."""
    if not store.exists():
        require_own_views(store)
    if is_private(store):
        make_private(store)
    head = store.create(is_demo=is_demo)
    publish_views(store)
    return head


def publish_views(store: Store) -> None:
    """Update the store's views.sql to its head. Checking again after the write repairs a race between two writers."""
    while True:
        head = store.head()
        script = _HEADER + (views_script(head, controls_after(store, head), lambda key: key) + _comments()).encode()
        published = store.blobs.read(VIEWS)
        if published == script:
            return
        if _is_foreign(published):
            _log.warning("%s is not the store's own file: move it to get the views.", store.where(VIEWS))
            return
        store.blobs.write(VIEWS, script)


def require_own_views(store: Store) -> None:
    """Refuse a folder in which the store's views.sql would replace a file of the user's."""
    if _is_foreign(store.blobs.read(VIEWS)):
        raise InputError(f"{store.where(VIEWS)} exists, and a store has a file of that name: choose another folder")


def _is_foreign(script: bytes | None) -> bool:
    return bool(script and _HEADER.splitlines()[0] not in script)


def _as_rows(controls: Controls) -> str:
    rows = [(each.action, each.host, each.delay_seconds, each.until_at) for each in controls.standing()]
    values = "".join(f", ({', '.join(map(sql.literal, row))})" for row in rows)
    types = "(NULL::VARCHAR, NULL::VARCHAR, NULL::DOUBLE, NULL::DOUBLE)"
    return f"FROM (VALUES {types}{values}) t(action, host, delay_seconds, until_at) WHERE action IS NOT NULL"


def _comments() -> str:
    lines = []
    for name, view in columns.VIEWS.items():
        lines.append(f"COMMENT ON VIEW {name} IS {sql.literal(view.description)};\n")
        lines += [f'COMMENT ON COLUMN {name}."{key}" IS {sql.literal(text)};\n' for key, text in view.columns.items()]
    return "".join(lines)


@cache
def _definition(name: str) -> str:
    """A view can have no parameter, so its one constant is written into it."""
    return (files("roundcrawl.query") / "sql" / f"{name}.sql").read_text().rstrip().replace("$uses", str(list(USES)))
