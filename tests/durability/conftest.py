import shutil

import pytest

from roundcrawl.stages.commits import open_round
from roundcrawl.stages.runner import Runner
from roundcrawl.store.manifests import Stage
from tests.crawling import Crawl
from tests.durability.webs import revise, two_sites
from tests.simweb.server import serving


@pytest.fixture(scope="package")
def _mid_round(tmp_path_factory):
    with serving(two_sites()) as web:
        crawl = Crawl(web, tmp_path_factory.mktemp("mid-round")).seed()
        with Runner(crawl.store) as runner:
            runner.run_round()
            revise(web)
            crawl.operator.recrawl(everything=True)
            round_ = open_round(crawl.store)
            runner.run(Stage.FRONTIER, round_.number, [0, 1])
            runner.run(Stage.FETCH, round_.number, [0])
        crawl.operator.block("unwanted.test")
        yield crawl


@pytest.fixture
def mid_round(_mid_round, tmp_path):
    """A store with one round committed and one open, in which one of two shards has fetched. Its inbox has a block."""
    shutil.copytree(_mid_round.location, tmp_path / "store")
    return Crawl(_mid_round.web, tmp_path)
