import shutil
from types import SimpleNamespace

import pytest

from crawl_cli.main import main
from tests.crawling import Crawl
from tests.query import town as town_web
from tests.simweb.server import serving


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    """The crawled town, which no test may change. `before` is the last round before the sites changed."""
    web, shop, news = town_web.build()
    with serving(web):
        sites = [{"host": shop.host, "fields": {"price": ".price"}}]
        crawl = Crawl(web, tmp_path_factory.mktemp("town"), scope="host", site=sites, linger_seconds=0.5).seed()
        crawl.run()
        before, documents = crawl.store.head().round, crawl.documents()
        town_web.change(shop, news)
        crawl.operator.recrawl(everything=True)
        crawl.run()
        yield SimpleNamespace(
            crawl=crawl, shop=shop, news=news, before=before, documents_before=documents, requests=len(web.log)
        )


@pytest.fixture
def own(town, tmp_path):
    """A crawl on a copy of the town's store."""
    shutil.copytree(town.crawl.location, tmp_path / "store")
    return Crawl(town.crawl.web, tmp_path, **town.crawl.settings)


@pytest.fixture
def command(capsys):
    """Runs a command on a crawl's store in this process, and returns its `out` and `err`."""

    def run(crawl, *words, status=0):
        returned = main(crawl.command(*words)[1:])
        output = capsys.readouterr()
        assert returned == status, output.err
        return output

    return run
