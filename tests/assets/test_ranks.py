"""The asset of the ranks, under a key that leaves `ranks` to the team."""

import dagster as dg

from crawl_assets.definitions import defs
from roundcrawl.operate.upkeep import rank
from tests.support.in_process import failure_of, latest, launch, materialize, tick

RANKS = dg.AssetKey(["roundcrawl", "ranks"])


def test_the_asset_and_upkeep_both_rank(crawl, instance):
    theirs = dg.asset(name="ranks")(lambda: None)
    dg.Definitions.validate_loadable(dg.Definitions.merge(defs, dg.Definitions(assets=[theirs])))
    assert "launch the seed job" in failure_of(materialize(crawl, instance, "roundcrawl/ranks"))
    crawl.seed().run(rounds=1)
    assert materialize(crawl, instance, "roundcrawl/ranks").success
    assert latest(instance, "roundcrawl/ranks")["dagster/row_count"] == len(crawl.documents()) > 0
    assert launch(crawl, instance, "compact").success
    assert len(instance.fetch_materializations(RANKS, 9).records) == 2


def test_a_ranking_by_a_command_or_a_crawl_is_reported_once(crawl, instance):
    def ranks_reported_by_a_tick():
        events = tick(crawl, instance, "commit_sensor").asset_events
        for event in events:
            instance.report_runless_asset_event(event)
        return [event.metadata["dagster/row_count"].value for event in events if event.asset_key == RANKS]

    crawl.seed().run(rounds=1)
    assert ranks_reported_by_a_tick() == []
    rank(crawl.store)
    assert ranks_reported_by_a_tick() == [len(crawl.documents())]
    crawl.operator.block("angry.example")
    assert ranks_reported_by_a_tick() == []

    crawl.operator.recrawl(everything=True)
    assert materialize(crawl, instance, "documents").success
    assert len(instance.fetch_materializations(RANKS, 9).records) == 2
