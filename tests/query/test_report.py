"""The report of a site with 72 broken links, empty pages and a held host."""

import json
import re
import shlex
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright
from turbohtml import parse

from roundcrawl.model.reasons import MEANINGS
from tests.corpus.holds.outages import OUTAGES, break_site, recrawled
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, home, publish, redirect, robots
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.programs import require

CARRIERS = [f"/guide/{name}" for name in ("ant", "bee", "cow", "dog", "eel")]
LONG = "/missing/" + "x" * 400
MISSING = [LONG, *(f"/missing/{first}{second}" for first in "abcdefg" for second in "abcdefghij")]
HELD = [f"/p{number}" for number in range(12)]


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    web = Web(delay=0)
    site, failing = web.site("a site", name="site.test"), web.site("held", name="failing.test")
    publish(site, "/", [*CARRIERS, *MISSING, "/blank", "/app", "/thin", "/huge", "/copy", "/private"])
    for path in CARRIERS:
        publish(site, path, ["/old"])
    robots(site, "User-agent: *\nDisallow: /private")
    site.pages |= {
        "/old": redirect("/older"),
        "/older": redirect("/nowhere"),
        "/blank": Reply(""),
        "/app": Reply("<title>App</title><div id=app></div><script src=/app.js></script>"),
        "/thin": Reply(article("thin", lead="<p>We open at nine on weekdays.</p>", paragraphs=0)),
        "/huge": Reply(article("huge", lead=" " * 2**21)),
        "/copy": Reply(article(site.host + CARRIERS[0])),
    }
    home(failing, HELD)
    with serving(web):
        settings = {"scope": "host", "shards": 1, "linger_seconds": 0.3, "max_megabytes": {"html": 1}}
        crawl = Crawl(web, tmp_path_factory.mktemp("report"), **settings).seed()
        crawl.run()
        break_site(failing, OUTAGES["maintenance"])
        recrawled(crawl, failing.url(), *map(failing.url, HELD))
    crawl.cli("rank")
    crawl.cli("report", "--output", path := crawl.folder / "report.html")
    return SimpleNamespace(crawl=crawl, site=site, failing=failing, path=path, tree=parse(path.read_text()))


def cells(reported, section):
    return [[cell.text for cell in row.select("td")] for row in reported.tree.select(f"#{section} tr")[1:]]


def test_a_browser_shows_the_broken_links_the_empty_pages_and_the_held_host(reported):
    site, requested = reported.site, []
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        page = playwright.chromium.launch(executable_path=require("chromium"), args=flags).new_page()
        page.on("request", lambda request: requested.append(request.url))
        page.set_viewport_size({"width": 375, "height": 700})
        page.goto(reported.path.as_uri())

        def shown(selector):
            return [" ".join(text.split()) for text in page.locator(f"{selector}:visible").all_inner_texts()]

        assert {"Broken links 76", "Empty pages 2", "Held pages 13"} <= set(shown("dl div"))
        assert "100%" not in page.inner_text("body")
        assert shown("#broken-links .total") == ["72 targets, with 76 links in all."]
        assert sorted(shown("#broken-links td:first-child a")) == sorted(map(site.url, ["/old", *MISSING]))
        assert shown("#empty-pages a") == [site.url("/app"), site.url("/blank")]
        assert shown("#held-hosts td:first-child") == [reported.failing.host]
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert shown("#broken-links tr:nth-child(2) td:last-child a") == list(map(site.url, CARRIERS))
        assert page.evaluate("[...document.querySelectorAll('td a')].every(a => a.href == a.innerText)")
        for width in (375, 720, 1100):
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert requested == [reported.path.as_uri()]


def test_the_content_is_described(reported):
    site = reported.site
    assert reported.tree.select_one("h1").text == "Crawl of failing.test, site.test"
    assert cells(reported, "sites")[0][:2] == ["failing.test", "Story"]
    assert [site.url("/guide/"), "4"] in [row[:2] for row in cells(reported, "folders")]
    for section, path in {"thin-pages": "/thin", "cut-pages": "/huge", "unrendered-pages": "/app"}.items():
        assert [row[0] for row in cells(reported, section)] == [site.url(path)]
    assert ["robots.txt forbids it", "1", site.url("/private")] in cells(reported, "left-out")
    assert cells(reported, "broken-links")[0][:4] == [site.url("/old"), "HTTP 404", site.url("/nowhere"), "5"]
    assert len(cells(reported, "top-pages")) == 10
    assert reported.tree.select_one("#held-pages .total").text == "13 pages. The first 10 are shown."


def test_every_list_agrees_with_the_command_that_it_prints(reported, command):
    def as_shown(name, value):
        if isinstance(value, list):
            return "".join(value)
        if isinstance(value, int | float):
            return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
        return MEANINGS[value] if name == "reason" and value else value or ""

    sections = reported.tree.select("section:not(.plot)")
    assert [each.attrs["id"] for each in sections if not each.select("table")] == ["traps"]
    for section in sections:
        printed = section.select_one("code").text
        assert not re.search(r"internal\.|[$`!\\]", printed)
        _, verb, query = shlex.split(printed)
        rows = list(map(json.loads, command(reported.crawl, verb, query, "--format", "jsonl").out.splitlines()))
        total = "".join(each.text for each in section.select(".total"))
        assert total.startswith(f"{len(rows):,} ") if rows else not total
        if summed := re.search(r"with ([\d,]+) (\w+?)s? in all", total):
            assert summed[1] == f"{sum(row[summed[2] + 's'] for row in rows):,}"
        first = re.search(r"The first (\d+)", total)
        expected = [[as_shown(*each) for each in row.items()] for row in rows[: first and int(first[1])]]
        found = [
            [re.sub(r"\d+ more(?=http)", "", text) for text in row] for row in cells(reported, section.attrs["id"])
        ]
        assert [list(filter(None, row)) for row in found] == [list(filter(None, row)) for row in expected]
