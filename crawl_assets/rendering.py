"""The asset rendered_pages, which exists only where the settings turn rendering on."""

import dagster as dg

from crawl_assets.assets import GROUP, extracted_links, fetch_batch, frontier_snapshot, metadata_of, run_stage
from crawl_resources import CrawlResource
from crawl_resources.partitions import PARTITIONS, partition_key, round_and_shard
from roundcrawl.errors import CrawlError
from roundcrawl.settings import load_settings
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound


def is_rendering_on(crawl: CrawlResource) -> bool:
    """Bad settings are left to the runs to report. Without its asset, the stage runs inside extracted_links."""
    try:
        return load_settings(crawl.config_file, crawl.overrides).renders
    except CrawlError:
        return False


def fetch_assets(renders: bool) -> list[dg.AssetsDefinition]:
    """The assets of a round's first half."""
    if not renders:
        return [frontier_snapshot, fetch_batch, extracted_links]

    @dg.asset(partitions_def=PARTITIONS, group_name=GROUP, kinds={"parquet"}, deps=[fetch_batch])
    def rendered_pages(context: dg.AssetExecutionContext, roundcrawl: CrawlResource) -> None:
        """Pages after their scripts have run, in a browser with no network. A committed round is not rendered again."""
        try:
            with roundcrawl.runner() as runner:
                head = runner.store.head()
                partitions = map(round_and_shard, context.partition_keys)
                shards = [shard for number, shard in partitions if head.plan and number == head.plan.round]
                if shards := [shard for shard in shards if shard < head.shards]:
                    round_ = OpenRound(runner.store, head)
                    for shard, output in runner.render(round_, shards).items():
                        key = partition_key(round_.number, shard)
                        context.add_asset_metadata(metadata_of(output), partition_key=key)
        except CrawlError as error:
            raise dg.Failure(str(error)) from error

    # Defined anew, since a dependency that is added to its spec does not order the steps of a run.
    spec = extracted_links.get_asset_spec()

    @dg.multi_asset(name=Stage.LINKS.value, specs=[spec.merge_attributes(deps=[rendered_pages])])
    def after_rendering(context: dg.AssetExecutionContext, roundcrawl: CrawlResource) -> None:
        run_stage(context, roundcrawl, Stage.LINKS)

    return [frontier_snapshot, fetch_batch, rendered_pages, after_rendering]
