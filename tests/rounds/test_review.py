"""The checks on a round pass on a real crawl, and each fails on a store that deserves it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from protego import Protego

from crawl_resources.names import COMMITTED_ROUND, Names
from roundcrawl.rounds.breaches import pace_breaches
from roundcrawl.rounds.review import Check, review
from roundcrawl.rounds.robots_judge import forbidden_urls
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings import Settings
from roundcrawl.store.database import database
from roundcrawl.store.schema import CHANGES, FETCHES, HOSTS, PAGES, STAGES, URLS
from roundcrawl.store.sql import query
from roundcrawl.store.store import Store
from roundcrawl.web.robots.rules import Robots
from tests.simweb.pages import publish, robots
from tests.support.in_process import launch, review_alone


def failed(crawl):
    found = review(crawl.store, crawl.store.head())
    return {check: "; ".join(faults) for check, faults in found.faults.items() if faults}


def one_round(crawl, fetching=True):
    with Runner(crawl.store) as runner:
        runner.run_round(fetching=fetching)


def rewrite(crawl, table, text):
    """Commit the query `text` over the table's rows in place of them."""
    head = crawl.store.head()
    with database(crawl.store) as db:
        rows = (db.current if table.key else db.all)(table, head.files_of(table))
        files = db.write(table, query(text.format(rows="given"), given=rows), head.round, first_round=0)
    crawl.store.commit(lambda head: {"files": [*(file for file in head.files if file.table != table.name), *files]})


def test_a_round_shows_its_figures_and_passes_its_checks(crawl, news, instance):
    publish(news, "/b", ["/missing"])
    crawl.seed()
    assert launch(crawl, instance, "start_round").success
    metadata = instance.get_latest_materialization_event(Names().key(COMMITTED_ROUND)).asset_materialization.metadata
    figures = {name: value.value for name, value in metadata.items()}
    assert (figures["round"], figures["pages"], figures["errors"]) == (0, 5, 1)
    assert (figures["requests"], figures["known"], figures["live"]) == (len(crawl.web.log), 6, 5)
    assert figures["bytes"] > 0 and figures["duration_seconds"] > 0 and 0.99 < figures["share_current"] <= 1
    assert [(row.data["host"], row.data["commonest"]) for row in metadata["worst_hosts"].records] == [
        (news.host, "HTTP 404")
    ]
    assert "failed_checks" not in figures
    checks = review_alone(crawl).get_asset_check_evaluations()
    assert {check.check_name: check.passed for check in checks} == dict.fromkeys(Check, True)


def test_a_breach_across_the_boundary_of_rounds_is_found(crawl, news):
    crawl.seed().run()
    one_round(crawl, fetching=False)
    crawl.operator.recrawl([news.url("/a")])
    one_round(crawl)
    assert failed(crawl) == {}
    last = crawl.store.head().round
    first = f"round = {last} AND started_at = (SELECT min(started_at) FROM {{rows}} WHERE round = {last})"
    rewrite(crawl, FETCHES, f"SELECT * REPLACE (if({first}, 3600, 0.0) AS required_gap_seconds) FROM {{rows}}")
    assert failed(crawl) == {Check.POLITENESS: "news.example: 1 sooner than its delay allows"}


def test_a_request_that_robots_txt_forbids_is_found(crawl, news, monkeypatch):
    robots(news, "User-agent: *\nAllow: /\nDisallow: /b")
    monkeypatch.setattr(Robots, "forbidding_rule", lambda *_: None)  # a fault in our own matching
    crawl.seed()
    one_round(crawl)
    assert "/b" in [request.target for request in crawl.web.seen(news)]
    assert failed(crawl) == {Check.POLITENESS: f"{news.host}: 1 forbidden by its robots.txt, such as {news.url('/b')}"}

    # The same request is no breach if the rules may have come after it.
    rewrite(crawl, HOSTS, "SELECT * REPLACE (true AS robots_changed) FROM {rows}")
    assert failed(crawl) == {}
    later = "[struct_update(each, checked_at := each.checked_at + 3600) FOR each IN origins]"
    rewrite(crawl, HOSTS, f"SELECT * REPLACE (false AS robots_changed, {later} AS origins) FROM {{rows}}")
    assert failed(crawl) == {}


@pytest.mark.parametrize(
    ("rules", "allowed", "forbidden"),
    [
        ("Disallow: /*?\nAllow: /abc", "/abc?x", "/ab?x"),
        ("Disallow: /*?", "/a%3Fb", "/a?b"),
        ("Disallow: /*%\nDisallow: /*3\nDisallow: /x", "/a?b", "/x"),
        ("Disallow: /a$", "/a$b", "/a"),
        ("Disallow: /%E9", "/%E8", "/%e9"),
        ("disalow /é\u2028x", "/%C3%A9", "/%C3%A9%E2%80%A8x"),
        ("Disallow: /p\nAllow: /p?to=/x", "/p?to=%2Fx", "/p?to=y"),
        ("Disallow: http://b.test/\nDisallow: /x", "/http://b.test/", "/x"),
    ],
)
def test_where_protego_departs_from_the_rfc_it_raises_no_false_alarm(rules, allowed, forbidden):
    urls = [f"http://a.test{allowed}", f"http://a.test{forbidden}"]
    assert not any(Protego.parse(f"User-agent: *\n{rules}").can_fetch(url, "*") for url in urls)
    assert forbidden_urls(rules, urls) == urls[1:]


_PIECES = st.sampled_from([*"ab/?=&*$%:", "%2F", "%3f", "%24", "%2A", "%61", "%25", "%C3", "%A9", "%E9", "index.html"])
_PATHS = st.lists(_PIECES, max_size=3).map(lambda pieces: "/" + "".join(pieces))


@given(st.lists(st.tuples(st.sampled_from(["Allow", "Disallow"]), _PATHS), max_size=6), st.lists(_PATHS, min_size=20))
def test_protego_forbids_nothing_that_the_gate_allows(lines, targets):
    rules = "\n".join(map(": ".join, lines))
    urls = [f"http://a.test{target}" for target in (*targets, *(path + "a" for _, path in lines))]
    assert all(map(Robots(rules).forbidding_rule, forbidden_urls(rules, urls)))


def test_rows_that_are_lost_between_stages_are_found(crawl):
    crawl.seed()
    one_round(crawl)
    for table in (FETCHES, PAGES, CHANGES):
        rewrite(crawl, table, "FROM {rows} WHERE host <> 'shop.example'")
    rewrite(crawl, STAGES, "FROM {rows} WHERE stage <> 'dedup_set'")
    faults = failed(crawl)[Check.COUNTS]
    for words in ("fetch_batch counts", "dedup_set counts 0 pages, not 5", "3 rows in pages", "3 rows in changes"):
        assert words in faults


def test_a_round_of_dead_links_fails_on_its_error_rate(crawl, news):
    publish(news, "/", [f"/{letter}x" for letter in "abcdefghijklmnop"])
    crawl.seed()
    one_round(crawl)
    assert failed(crawl)[Check.ERROR_RATE].startswith("16 of ")
    crawl.configure(max_error_rate=0.9)
    assert failed(crawl) == {}


def test_a_hot_page_that_is_left_for_an_hour_fails(crawl):
    crawl.configure(site=[{"host": "news.example", "hot": ["/a$"]}])
    crawl.seed().run()
    assert failed(crawl) == {}
    rewrite(crawl, URLS, "SELECT * REPLACE (last_checked_at - INTERVAL 61 MINUTE AS last_checked_at) FROM {rows}")
    one_round(crawl, fetching=False)
    assert failed(crawl) == {Check.HOT_PAGES: "hot pages that have not been checked for an hour: 1"}


# Each request is its host, start, seconds, required gap and connections. All are at one address.
@pytest.mark.parametrize(
    ("requests", "expected"),
    [
        ([("a", 0, 1, 1, 1), ("a", 2, 1, 1, 1)], []),
        ([("a", 0, 1, 1, 1), ("a", 1.5, 1, 1, 1)], ["a: 1 sooner than its delay allows"]),
        ([("a", 0, 1, 0, 1), ("a", 1, 1, 0, 1)], []),
        ([("a", 0, 9, 1, 1), ("a", 2, 1, 1, 1)], ["a: 1 beyond its connections"]),
        ([("a", 0, 9, 1, 2), ("a", 2, 1, 1, 2)], []),
        ([("a", 0, 9, 1, 2), ("a", 2, 9, 1, 2), ("a", 4, 1, 1, 2)], ["a: 1 beyond its connections"]),
        ([("a", 0, 1, 1, 1), ("a", 0.5, 1, "NULL", 1)], []),
        ([("a", 0.49, 1, 0, 1), ("b", 0.51, 1, 0, 1), ("c", 1.01, 1, 0, 1)], []),
        ([("a", 0, 1, 0, 1), ("b", 0.2, 1, 0, 1), ("c", 0.4, 1, 0, 1)], ["address x: 1 beyond 2 a second"]),
    ],
)
def test_what_counts_as_a_breach(tmp_path, requests, expected):
    rows = ", ".join(
        f"('{host}', to_timestamp({1.8e9 + start}), {1000 * seconds}, {gap}, {connections}, 'x', 7)"
        for host, start, seconds, gap, connections in requests
    )
    fetches = query(
        f"(FROM (VALUES {rows}) t(host, started_at, duration_ms, required_gap_seconds, connections, address, round))"
    )
    with database(Store.at(str(tmp_path), Settings(ip_requests_per_second=2))) as db:
        assert pace_breaches(db, fetches, 7) == expected
        assert pace_breaches(db, fetches, 8) == []
