"""The asset for the view `ranks`."""

from typing import Any

import dagster as dg

from crawl_assets.events.overview import view_metadata
from crawl_assets.running.steps import reporting_errors
from crawl_resources.crawl import crawl_of
from crawl_resources.names import DOCUMENTS, RANKS, Names
from crawl_resources.seeds import require_seeds
from roundcrawl.operate.upkeep import rank
from roundcrawl.query.connection import querying
from roundcrawl.store.store import Store


def ranks(names: Names) -> dg.AssetsDefinition:
    @dg.asset(
        key=names.key(RANKS),
        deps=[names.key(DOCUMENTS)],
        group_name=names.group,
        kinds={"parquet", "duckdb"},
        required_resource_keys={names.resource},
    )
    def asset(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        """The PageRank of each document. Materializing it ranks the stored links, and sends no request."""
        with reporting_errors():
            store = crawl_of(context, names).store()
            require_seeds(names, store)
            return dg.MaterializeResult(metadata=ranks_metadata(store, rank(store)))

    return asset


def ranks_metadata(store: Store, rows: int) -> dict[str, Any]:
    """Return what the asset's page shows."""
    with querying(store, bounded=True) as connection:
        return view_metadata(connection, RANKS, with_rows=False) | {"dagster/row_count": rows}
