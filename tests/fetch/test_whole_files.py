"""A default crawl of a site with files: their pages, their new editions, and what is said of those not read in full."""

import io
import json
import re
import textwrap

import pytest
from PIL import Image

import roundcrawl
from roundcrawl.operate.plan import plan
from roundcrawl.operate.summary import summarize
from tests.extract.samples import prose
from tests.extract.test_pdf import book, lines, paragraph
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl

MANUAL = [paragraph(prose(number, 80).capitalize()) for number in range(12)]


def as_bytes(writer):
    writer.write(out := io.BytesIO())
    return out.getvalue()


def locked_pdf():
    writer = book(MANUAL[0])
    writer.encrypt("secret")
    return as_bytes(writer)


def scan(colour):
    Image.new("RGB", (595, 842), colour).save(out := io.BytesIO(), "PDF")
    return out.getvalue()


def run_on_page(number):
    """Full lines and no full stop, so that one paragraph seems to run through the file. Each word names its page."""
    words = (f"{word}{number}" for word in prose(number, 400).removesuffix(".").split())
    return lines(textwrap.wrap(" ".join(words), 80)[:30], y=600)


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    web = Web(0)
    site = web.site("files")
    pdfs = {
        "/manual.pdf": as_bytes(book(*MANUAL)),
        "/run-on.pdf": as_bytes(book(*map(run_on_page, range(1, 7)))),
        "/locked.pdf": locked_pdf(),
        "/scan-1.pdf": scan("white"),
        "/scan-2.pdf": scan("grey"),
    }
    site.pages |= {target: Reply(body, type="application/pdf") for target, body in pdfs.items()}
    site.pages["/guide.md"] = Reply(f"# Guide\n\n{prose('guide')}", type="application/octet-stream")
    site.pages["/busy"] = Reply("Service Unavailable", type="text/plain")
    publish(site, "/", list(site.pages))
    with serving(web):
        crawl = Crawl(web, tmp_path_factory.mktemp("whole"), shards=1, extractor="blocks").seed()
        crawl.run()
        crawl.site = site
        yield crawl


def test_what_is_locked_or_a_scan_says_so(crawl, command):
    url = crawl.site.url
    assert {key: reason for key, reason in crawl.reasons().items() if reason} == {
        url("/locked.pdf"): "locked",
        url("/busy"): "error_page",
    }
    for said in (str(summarize(crawl.store, str)), command(crawl, "status").out):
        assert re.search(rf"{url('/scan-1.pdf')} and 1 more like it: .*scan.*ocr = true", said)
        assert f"{url('/locked.pdf')}: the file is locked" in said
    assert json.loads(command(crawl, "status", "other.test", "--json").out)["incomplete_files"] == []
    assert "ocr = true" in command(crawl, "explain", url("/scan-2.pdf")).out
    assert "password" in command(crawl, "explain", url("/locked.pdf")).out
    assert "Incomplete" not in command(crawl, "explain", url("/manual.pdf")).out


def test_a_paragraph_that_runs_over_pages_is_cited_page_by_page(crawl):
    chunks = crawl.sql("SELECT page, link, markdown FROM chunks WHERE url = ?", url := crawl.site.url("/run-on.pdf"))
    assert {page for page, _, _ in chunks} == set(range(1, 7))
    for page, link, markdown in chunks:
        assert (link, set(re.findall(r"\d+", markdown))) == (f"{url}#page={page}", {str(page)})
    assert crawl.sql("SELECT DISTINCT page, link = url FROM chunks WHERE url LIKE '%.md'") == [(None, True)]


def test_an_inserted_page_is_the_only_event_and_the_view_has_the_new_numbers(crawl):
    url, query = crawl.site.url("/manual.pdf"), "SELECT chunk_id, page FROM chunks WHERE url = ?"
    for inserted, events in ((paragraph(prose("new", 80).capitalize()), [("upsert", 4, f"{url}#page=4")]), ("", [])):
        before, cursor = dict(crawl.sql(query, url)), crawl.sql("SELECT max(cursor) FROM chunk_changes")[0][0]
        MANUAL.insert(3, inserted)
        crawl.site.pages["/manual.pdf"] = Reply(as_bytes(book(*MANUAL)), type="application/pdf")
        crawl.operator.recrawl([url])
        crawl.run()
        assert [(each.op, each.page, each.link) for each in roundcrawl.chunk_changes(crawl.location, cursor)] == events
        assert {key: page + (page > 3) for key, page in before.items()}.items() <= dict(crawl.sql(query, url)).items()


def test_neither_a_template_nor_css_rules_make_a_file_stale(crawl):
    notice = f"<p>{prose('on every page', 40)}</p>"
    pages = {
        f"/{word}": Reply(article(word, head=f"<title>{word}</title>", lead=notice)) for word in prose(1, 30).split()
    }
    crawl.site.pages |= pages
    crawl.seed(*map(crawl.site.url, pages)).run()
    assert crawl.sql("SELECT version > 0 FROM internal.templates") == [(True,)]
    assert plan(crawl.store).text.stale == 1  # the front page
    rule = {"name": "rows", "each": "p", "fields": {"text": "b"}}
    crawl.configure(site=[{"host": "*", "keep": ["main"], "drop": ["b"], "fields": {"name": "h1"}, "records": [rule]}])
    assert plan(crawl.store).text.stale == len(pages) + 1
