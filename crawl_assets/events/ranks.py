"""What the page of `ranks` shows, wherever the ranking was done."""

from typing import Any

import dagster as dg

from crawl_assets.events.overview import view_metadata
from crawl_resources.names import RANKS, Names
from roundcrawl.query.connection import querying
from roundcrawl.store import schema
from roundcrawl.store.manifests import Commit
from roundcrawl.store.store import Store

_RANKING = "ranking"


def ranks_metadata(store: Store, rows: int) -> dict[str, Any]:
    """Return the view's columns and row count, and the name of the ranking that they describe."""
    ranking = ranking_of(store.head())
    with querying(store, bounded=True) as connection:
        return view_metadata(connection, RANKS, with_rows=False) | {"dagster/row_count": rows, _RANKING: ranking}


def ranking_of(head: Commit) -> str:
    """Return a name that changes with the stored ranks, or "" if there are none."""
    return next((f"round {file.first_round}, {file.sha256[:8]}" for file in head.files_of(schema.RANKS)), "")


def has_unreported_ranks(instance: dg.DagsterInstance, names: Names, head: Commit) -> bool:
    """Whether the store has been ranked outside Dagster since the asset was last materialized."""
    event = instance.get_latest_materialization_event(names.key(RANKS))
    shown = event.asset_materialization.metadata.get(_RANKING) if event and event.asset_materialization else None
    return ranking_of(head) not in ("", shown.value if shown else None)
