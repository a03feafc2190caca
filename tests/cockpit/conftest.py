import dagster as dg
import pytest

from tests.cockpit.sites import pinging_site
from tests.crawling import Crawl
from tests.simweb.model import Web
from tests.simweb.pages import home
from tests.simweb.server import serving


@pytest.fixture
def crawl(tmp_path):
    """No store yet, for a web of two small sites that different shards own."""
    web = Web(delay=0.01)
    pinging_site(web)
    home(web.site("plain", name="shop.example"), ["/c"])
    with serving(web):
        yield Crawl(web, tmp_path, shards=2, scope="host")


@pytest.fixture
def news(crawl):
    return crawl.web.sites["news.example"]


@pytest.fixture
def instance():
    with dg.DagsterInstance.ephemeral() as instance:
        yield instance


@pytest.fixture
def instance_on_disk(tmp_path):
    """On SQLite, which keeps the events of each run apart, as under `roundcrawl ui`."""
    with dg.DagsterInstance.local_temp(str(tmp_path), overrides={"telemetry": {"enabled": False}}) as instance:
        yield instance
