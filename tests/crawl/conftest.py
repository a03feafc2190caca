from contextlib import ExitStack

import pytest

from tests.crawling import Crawl
from tests.simweb.model import Web
from tests.simweb.server import serving


@pytest.fixture
def web():
    return Web(delay=0)


@pytest.fixture
def start(web, tmp_path):
    """Serves `web` with the sites that it has by then, and gives a seeded crawl of it."""
    with ExitStack() as stack:

        def start(*seeds, **settings):
            stack.enter_context(serving(web))
            return Crawl(web, tmp_path, **settings).seed(*seeds)

        yield start
