"""What a batch does with a page's links to its own host."""

from array import array

from roundcrawl.fetch.following import LinkFollower
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.progress import Progress
from roundcrawl.fetch.results import BatchResults
from roundcrawl.model.records import Host, LinkKind, Outlinks, RulesFile
from roundcrawl.policy.admission import Admission
from roundcrawl.settings import Settings
from roundcrawl.web.robots.rules import Robots
from roundcrawl.web.urls import url_id

SITE, RULES = "https://example.org", "Disallow: /private"


def follow(targets, problem=None):
    """The URLs that are queued, and those that are settled."""
    settings, results = Settings(scope="web"), BatchResults(Progress())
    host = HostState(Host(host="example.org"), settings)
    host.follows_links = True
    host.rules_files[SITE], host.robots[SITE] = RulesFile(SITE, "roundcrawl", 1, RULES, problem), Robots(RULES)
    links = Outlinks(1, f"{SITE}/", host.name, 1, LinkKind.LINK, targets, target_depth=1)
    LinkFollower(Admission(settings, ()), results, array("Q")).record(host, [links])
    return [host.queue.pop().url for _ in range(len(host.queue))], list(results.latest.values())


def test_a_forbidden_link_is_settled_by_the_rules_of_its_own_origin_alone():
    others = [f"{SITE}/public", f"{SITE}:8443/private", "http://example.org/private"]
    queued, (settled,) = follow([*others, forbidden := f"{SITE}/private/1"])
    assert queued == others
    assert (settled.url, settled.url_id, settled.depth) == (forbidden, url_id(forbidden), 1)
    assert (settled.state, settled.reason, settled.detail) == ("excluded", "robots", RULES)


def test_the_gate_decides_where_the_rules_could_not_be_read_again():
    assert follow([f"{SITE}/private"], problem="robots_unavailable") == ([f"{SITE}/private"], [])


def test_no_link_is_lost_on_a_page_with_more_than_are_checked_at_once():
    targets = [f"{SITE}/private/{n}" for n in range(2000)]
    queued, settled = follow(targets)
    assert queued
    assert [url.url for url in settled] + queued == targets
