"""Whether a route counts depends on the host that it is on, not on the host that names it."""

import pytest

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.visit.extracting import Extracted
from roundcrawl.fetch.visit.judging import ResponseClassifier
from roundcrawl.model.records import Host, Purpose, Url
from roundcrawl.net.exchange import Response
from roundcrawl.policy.admission import Admission
from roundcrawl.policy.outcomes import Revisits
from roundcrawl.settings import Settings
from roundcrawl.web.sitemaps.entries import Sitemap, SitemapEntry

SETTINGS = Settings(site=[{"host": "app.test", "render": "auto"}])


def targets(url, answer, extracted=None):
    admission = Admission(SETTINGS, ())
    classifier = ResponseClassifier(admission, Revisits(admission, 1, 3600), SETTINGS.agent)
    outcome = classifier.judge(HostState(Host(host=url.host), SETTINGS), url, answer, extracted, 1)
    return [target for links in outcome.links for target in links.targets]


@pytest.mark.parametrize(
    ("source", "location", "target"),
    [
        ("https://plain.test/old", "https://app.test/#/a", "https://app.test/#/a"),
        ("https://plain.test/old", "/#/a", "https://plain.test/"),
        ("https://app.test/old#/a", "/", "https://app.test/#/a"),
        ("https://app.test/old#/a", "https://plain.test/", "https://plain.test/"),
    ],
)
def test_a_redirect_leads_to_a_route_only_on_a_host_that_is_rendered(source, location, target):
    assert targets(Url.new(source, 0), Response(301, (("location", location),))) == [target]


@pytest.mark.parametrize("host", ["app.test", "plain.test"])
def test_a_feed_lists_routes_only_on_a_host_that_is_rendered(host):
    posts = [SitemapEntry(f"https://{name}/#/a", None) for name in ("app.test", "plain.test")]
    feed = Extracted("hash", Sitemap(posts, [], None, is_feed=True))
    url = Url.new(f"https://{host}/feed", 0, purpose=Purpose.SITEMAP)
    assert targets(url, Response(200), feed) == ["https://app.test/#/a", "https://plain.test/"]
