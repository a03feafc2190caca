"""The asset of the ranks, under a key that leaves `ranks` to the team."""

import dagster as dg

from crawl_assets.definitions import defs
from tests.support.in_process import failure_of, latest, launch, materialize


def test_the_asset_and_upkeep_both_rank(crawl, instance):
    theirs = dg.asset(name="ranks")(lambda: None)
    dg.Definitions.validate_loadable(dg.Definitions.merge(defs, dg.Definitions(assets=[theirs])))
    assert "launch the seed job" in failure_of(materialize(crawl, instance, "roundcrawl/ranks"))
    crawl.seed().run(rounds=1)
    assert materialize(crawl, instance, "roundcrawl/ranks").success
    assert latest(instance, "roundcrawl/ranks")["dagster/row_count"] == len(crawl.documents()) > 0
    assert launch(crawl, instance, "compact").success
    assert len(instance.fetch_materializations(dg.AssetKey(["roundcrawl", "ranks"]), 9).records) == 2
