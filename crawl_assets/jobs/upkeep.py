"""The jobs that work on a store and send no request."""

import dagster as dg

from crawl_assets.events.ranks import ranks_metadata
from crawl_assets.events.reporter import Reporter
from crawl_assets.jobs.forms import ControlForm, PruneForm, form_job, operator_for
from crawl_assets.running.history import forget_old_runs
from crawl_assets.running.steps import reporting_errors
from crawl_resources.crawl import crawl_of
from crawl_resources.names import RANKS, Names
from crawl_resources.partitions import register
from roundcrawl.operate import prune as pruning
from roundcrawl.operate import upkeep
from roundcrawl.operate.recorded_settings import save_settings
from roundcrawl.query.ranks import count_ranks
from roundcrawl.rounds.runner import Runner


def reprocess(names: Names) -> dg.JobDefinition:
    @dg.op(name=names.of("derive_again"), required_resource_keys={names.resource})
    def op(context: dg.OpExecutionContext, config: ControlForm) -> None:
        """Derives pages again from their stored bodies, if the extractor or fields have changed. Sends no request."""
        with reporting_errors():
            reporter = Reporter.in_run(context, names, crawl_of(context, names))
            operator = operator_for(names, reporter.store, config)
            save_settings(reporter.store)
            with Runner(reporter.store) as runner:
                stale = upkeep.reprocess(runner, operator)
            reporter.report_rounds()
            reporter.report_documents(is_reprocessed=True)
        context.add_output_metadata({"pages": stale})

    return form_job(names.of("reprocess"), op)


def prune(names: Names) -> dg.JobDefinition:
    @dg.op(name=names.of("remove_outside"), required_resource_keys={names.resource})
    def op(context: dg.OpExecutionContext, config: PruneForm) -> None:
        """Counts the documents that the scope and the [[site]] rules leave out, and removes them if asked to."""
        with reporting_errors():
            reporter, removed = Reporter.in_run(context, names, crawl_of(context, names)), 0
            operator = operator_for(names, reporter.store, config)
            outside = pruning.documents_outside(reporter.store)
            if config.remove and outside.count:
                with Runner(reporter.store) as runner:
                    removed = pruning.prune(runner, operator)
                reporter.catch_up()
        examples = [f"{example.url} ({example.reason})" for example in outside.examples]
        context.log.info(f"Documents outside: {outside.count:,}. Removed: {removed:,}.")
        context.add_output_metadata({"documents_outside": outside.count, "removed": removed, "examples": examples})

    return form_job(names.of("prune"), op)


def compact(names: Names) -> dg.JobDefinition:
    @dg.op(name=names.of("merge_files"), required_resource_keys={names.resource})
    def op(context: dg.OpExecutionContext) -> None:
        """Merges files, expires the archive, ranks, deletes orphans, and takes old rounds off the partition grid."""
        with reporting_errors():
            store = operator_for(names, crawl_of(context, names).store(), ControlForm()).store
            context.add_output_metadata(vars(upkeep.compact(store)))
            context.log_event(
                dg.AssetMaterialization(names.key(RANKS), metadata=ranks_metadata(store, count_ranks(store)))
            )
            head = store.head()
            register(context.instance, names, store, head)
            forget_old_runs(context.instance, head.store_id)

    return form_job(names.of("compact"), op)
