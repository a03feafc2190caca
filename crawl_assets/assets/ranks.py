"""The asset for the view `ranks`."""

import dagster as dg

from crawl_assets.events.ranks import ranks_metadata
from crawl_assets.running.steps import reporting_errors
from crawl_resources.crawl import crawl_of
from crawl_resources.names import DOCUMENTS, RANKS, Names
from crawl_resources.seeds import require_seeds
from roundcrawl.operate.upkeep import rank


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
