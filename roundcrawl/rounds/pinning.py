"""Pins the suffix list of a store that has none: a new one, or one of format 1.

Format 1 went by whichever list was installed. Hosts that today's list would place otherwise are strays. They stay
where they are for one round, which sends no request and whose commit moves them.
"""

from typing import Any

from roundcrawl.store.database import database
from roundcrawl.store.manifests import Commit, Stage, files_of
from roundcrawl.store.owners import owners_of
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import DISCOVERIES, SEEDS, SUFFIXES, TABLES
from roundcrawl.store.sql import queries_beside, query, union
from roundcrawl.store.store import Store
from roundcrawl.store.suffixes import sharding_of, write_installed

_sql = queries_beside(__file__)


def pinned(store: Store, head: Commit) -> dict[str, Any]:
    """The fields of a commit that pins the list, or none if it is pinned."""
    if head.files_of(SUFFIXES):
        return {}
    return {"files": [*head.files, *write_installed(store, head.round + 1)], "strays": _strays(store, head)}


def _strays(store: Store, head: Commit) -> dict[str, int]:
    series = [each for stage in Stage for each in OpenRound(store, head).series(stage).values()] if head.plan else []
    files = [*head.files, *{file for outputs in series for output in outputs for file in output.files}]
    if not files:
        return {}
    with database(store) as db:
        tables = [
            table for table in TABLES.values() if (table.sharded and not table.is_derived) or table is DISCOVERIES
        ]
        parts = (
            query("SELECT host, shard, round FROM stored", stored=db.all(each, files_of(each, files)))
            for each in tables
        )
        placed = db.hold("SELECT host, shard, max(round) AS round FROM parts GROUP BY ALL", parts=union(*parts))
        owners = owners_of(db, placed, sharding_of(store, head))
        return dict(db.rows(_sql("strays", placed=placed, owners=owners, seeds=db.all(SEEDS, files_of(SEEDS, files)))))
