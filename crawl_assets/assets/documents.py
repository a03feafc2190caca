"""The asset that others depend on, and those that are made from it. Materializing `documents` crawls."""

import math
from collections.abc import Iterator
from typing import Any

import dagster as dg
from pydantic import Field

from crawl_assets.assets.committed_round import after_stages
from crawl_assets.events.documents import last_versions, product_events, product_names
from crawl_assets.events.reporter import Reporter
from crawl_assets.events.status import STATUS_CHECK, crawl_status, status_spec
from crawl_assets.events.versions import DATA_VERSION, extractor_version, has_stale_pages
from crawl_assets.running.rounds import CrawlObserver, log_outcome
from crawl_assets.running.steps import reporting_errors, stopping_when_terminated
from crawl_resources.crawl import CrawlResource, crawl_of
from crawl_resources.names import CHUNKS, DELTA_TABLE, DOCUMENTS, RECORDS, Names
from crawl_resources.seeds import add_declared_seeds, add_seeds, require_seeds
from roundcrawl.fetch.progress import Progress, Work
from roundcrawl.operate.controls import Operator
from roundcrawl.operate.upkeep import reprocess
from roundcrawl.query.followers import catch_up_followers
from roundcrawl.rounds.loop import run_crawl
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings import Settings

_DESCRIPTIONS = {
    DOCUMENTS: "One row for each live, distinct page. Materializing it crawls from the seeds until nothing is due."
    "\n\nIt counts as materialized only when documents have changed, so a quiet round starts nothing downstream."
    f"\n\nThe crawl's summary, its totals and the controls in force are on the **Checks** tab, under `{STATUS_CHECK}`.",
    CHUNKS: "The documents, cut at their headings into pieces for a search index or a model.",
    RECORDS: "The rows that `[[site.records]]` rules take from pages.",
    DELTA_TABLE: "The documents as a Delta table, at the setting delta_table.",
}


class CrawlForm(dg.Config):
    """The Launchpad's form for the asset `documents`."""

    seeds: list[str] = Field(default=[], description="URLs or host names to add before crawling.")
    max_pages: int | None = Field(default=None, ge=1, description="Stop after so many pages.")
    max_rounds: int | None = Field(default=None, ge=1, description="Stop after so many rounds.")


def documents(names: Names, settings: Settings) -> dg.AssetsDefinition:
    """Define `documents`, which crawls when it is materialized, together with the assets that are made from it."""
    key = names.key(DOCUMENTS)
    specs = [
        dg.AssetSpec(
            names.key(name),
            description=_DESCRIPTIONS[name],
            deps=[after_stages(names) if name == DOCUMENTS else key],
            group_name=names.group,
            kinds={"deltalake"} if name == DELTA_TABLE else {"parquet", "duckdb"},
            code_version=extractor_version(settings) if name == DOCUMENTS else None,
            skippable=True,
        )
        for name in product_names(settings)
    ]

    @dg.multi_asset(
        name=key.to_python_identifier(),
        specs=specs,
        check_specs=[status_spec(names)],
        can_subset=True,
        required_resource_keys={names.resource},
    )
    def asset(context: dg.AssetExecutionContext, config: CrawlForm) -> Iterator[Any]:
        crawl = crawl_of(context, names)
        with reporting_errors():
            reporter = Reporter.in_run(context, names, crawl)
            before = last_versions(context.instance, names)
            crawls = key in context.selected_asset_keys
            work = _crawl(context, reporter, crawl, config) if crawls else None
            require_seeds(names, reporter.store)
            if context.selected_asset_keys:  # a check alone writes nothing
                catch_up_followers(reporter.store)
            # A backfill counts an asset that is skipped as failed.
            always = not crawls or "dagster/backfill" in context.run.tags
            events = list(product_events(names, reporter.store, before, is_reprocessed=crawls, always=always))
            is_checked = bool(context.selected_asset_check_keys)
            status = crawl_status(names, reporter.store, work, in_full=True) if crawls or is_checked else None
        for event in events:
            if isinstance(event, dg.AssetMaterialization) and event.asset_key in context.selected_asset_keys:
                version = dg.DataVersion((event.tags or {})[DATA_VERSION])
                yield dg.MaterializeResult(
                    asset_key=event.asset_key, metadata=event.metadata, tags=event.tags, data_version=version
                )
            elif crawls:
                context.log_event(event)
        if crawls:
            reporter.report_ranks()
        if status:
            log_outcome(context, status)
            if is_checked:
                yield status.as_result()
            else:
                reporter.emit(status.as_event())

    return asset


def _crawl(context: dg.AssetExecutionContext, reporter: Reporter, crawl: CrawlResource, form: CrawlForm) -> Work:
    """Add the seeds, derive stale pages again if the extractor has changed, and crawl until nothing is due."""
    instance, names, store = reporter.instance, reporter.names, reporter.store
    add_declared_seeds(instance, names, store, crawl.seeds)
    if form.seeds:
        *said, _how_to_crawl = add_seeds(instance, names, Operator(store), form.seeds).lines
        context.log.info(" ".join(said))
    require_seeds(names, store)
    work = Work(Progress(pages_left=form.max_pages or math.inf), store.head().round)
    if last_versions(instance, names).code != extractor_version(store.settings) and has_stale_pages(store):
        with Runner(store) as runner:
            stale = reprocess(runner, Operator(store, reason=f"run {context.run.run_id}"))
        context.log.info(f"The extractor has changed. Derived {stale:,} pages again from their stored bodies.")
    with stopping_when_terminated(context, work.progress.stop):
        if store.head().is_demo:
            context.log.warning(f"The store holds the demo, whose web is gone. Launch {names.of('seed')} first.")
        else:
            run_crawl(store, work.progress, CrawlObserver(reporter, context.log.info), max_rounds=form.max_rounds)
        reporter.report_rounds()
        if work.progress.stop.is_set():
            reporter.report_documents()
    return work
