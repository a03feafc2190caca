import asyncio
import sys

import pytest

from roundcrawl.errors import InputError
from roundcrawl.net.exchange import Failure, FetcherOptions, Response
from roundcrawl.net.fetchers import Fetchers
from tests.net.wire import fetching, request


class MoodyFetcher:
    def __init__(self, options):
        self.user_agent = options.user_agent

    async def fetch(self, request):
        if request.url.endswith("/raise"):
            raise KeyError("mood")
        if request.url.endswith("/hang"):
            await asyncio.Event().wait()
        return Response(200, body=self.user_agent.encode()) if request.url.endswith("/ok") else None

    async def close(self):
        raise RuntimeError("mood")


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    folder = tmp_path / "moody-1.0.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text("Name: moody\nVersion: 1.0\n")
    (folder / "entry_points.txt").write_text(
        f"[roundcrawl.fetchers]\nmoody = {__name__}:MoodyFetcher\nbroken = no_such_module:Fetcher\n"
    )
    monkeypatch.syspath_prepend(tmp_path)


def test_a_failing_plugin_costs_only_its_page(plugin):
    async def scenario():
        async with fetching(["moody"]) as fetchers:
            paths = ("raise", "hang", "nothing", "ok")
            return [await fetchers.fetch(request(f"moody://site.test/{path}", timeout=0.1)) for path in paths]

    responses = asyncio.run(scenario())
    assert [r.failure for r in responses] == [Failure.bad_response, Failure.timeout, Failure.bad_response, None]
    assert "KeyError('mood')" in responses[0].detail
    assert responses[3].body == b"tester/1.0"


@pytest.mark.parametrize(
    ("scheme", "message"),
    [("gopher", "'gopher'.*moody"), ("broken", "no_such_module"), ("ftp", r'pip install "\.\[ftp\]"')],
)
def test_a_scheme_that_cannot_be_fetched_is_named(plugin, monkeypatch, scheme, message):
    monkeypatch.setitem(sys.modules, "aioftp", None)
    with pytest.raises(InputError, match=message):
        Fetchers([scheme], FetcherOptions("x"))
