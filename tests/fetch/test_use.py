"""The setting `use` and the view `uses`, on sites that publish the examples of each standard."""

import gzip
import io
import json
import zipfile

from roundcrawl.corpus.uses import judge_pages
from roundcrawl.operate.plan import plan
from roundcrawl.rounds.review import review
from roundcrawl.store.database import database
from roundcrawl.store.sql import query
from roundcrawl.web.tdmrep import TDMREP_PATH
from tests.extract.samples import pdf
from tests.operate.test_import import SITE, response, warc
from tests.simweb.model import Reply
from tests.simweb.pages import article, home, publish, redirect, robots
from tests.support.crawling import Crawl

NO_TRAINING = "User-agent: *\nContent-Signal: search=yes, ai-train=no\nAllow: /"
NOAI = '<meta name="robots" content="noai">'
HEADERS = {
    "/usage": ("Content-Usage", "train-ai=n"),
    "/usage-reversed": ("Content-Usage", "train-ai=y, search=n"),
    "/no-tokens": ("Content-Usage", 'train-ai=y, train-ai, search=n, search="n"'),
    "/last-value": ("Content-Usage", "train-ai;allow=n, train-ai=y"),
    "/parameters": ("Content-Usage", 'train-ai;has;parameters="?";'),
    "/signal": ("Content-Signal", "search=no, ai-train=yes"),
    "/reserved": ("tdm-reservation", "1"),
    "/noai": ("X-Robots-Tag", "noai"),
}


def reservations(*rules):
    return json.dumps([{"location": location, "tdm-reservation": value} for location, value in rules])


def reserve(site, *rules):
    site.pages[TDMREP_PATH] = Reply(reservations(*rules), type="application/json")


def epub(meta):
    files = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
        '<rootfile full-path="book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>',
        "book.opf": f'<package xmlns="http://www.idpf.org/2007/opf"><metadata>{meta}</metadata><manifest>'
        '<item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>'
        '<spine><itemref idref="a"/></spine></package>',
        "a.xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml"><body><p>A book of {len(meta)}.</p></body></html>',
    }
    with zipfile.ZipFile(body := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return Reply(body.getvalue(), type="application/epub+zip")


def examples(web):
    """Return the URLs that refuse training in a file of their site, or themselves, and those that refuse search."""
    aipref, named, signals, whole, parts, own = (web.site(f"site {number}") for number in range(6))
    groups = "User-Agent: *\nAllow: /\nDisallow: /never/\nContent-Usage: train-ai=n\nContent-Usage: /ai-ok/ train-ai=y"
    for site, agent in ((aipref, "ExampleBot"), (named, "roundcrawl")):
        robots(site, f"{groups}\n\nUser-Agent: {agent}\nAllow: /\nContent-Usage: train-ai=y")
        home(site, ["/test", "/ai-ok/test"])
    robots(signals, f"{NO_TRAINING}\nContent-Signal: /about ai-train=yes, search=no")
    home(signals, ["/about"])
    reserve(whole, ("/", 1))
    whole.pages |= {"/moved.json": whole.pages[TDMREP_PATH], TDMREP_PATH: redirect("/moved.json")}
    home(whole)
    reserve(parts, ("/directory-a/", 1), ("/directory-b/html/", 1), ("/directory-b/images/*.jpg", 0))
    home(parts, ["/directory-a/1", "/directory-b/html/1", "/directory-b/other"])
    parts.pages["/directory-b/images/1.jpg"] = Reply(article("picture"))
    own.pages |= {target: Reply(article(target), headers=dict([header])) for target, header in HEADERS.items()}
    publish(own, "/tag", ["/behind"], head='<meta name="tdm-reservation" content="1">')
    publish(own, "/behind")
    publish(own, "/waived", head='<meta name="tdm-reservation" content="0">').headers["TDM-Reservation"] = "1"
    xmp = b"%<rdf:Description><tdm:reservation>1</tdm:reservation></rdf:Description>\n"
    own.pages |= {
        "/xmp.pdf": Reply(pdf("A paper that reserves its rights", own.url()) + xmp, type="application/pdf"),
        "/two.epub": epub('<meta name="tdm:reservation" content="1"/>'),
        "/three.epub": epub('<meta property="tdm:reservation">1</meta>'),
    }
    publish(own, "/", own.pages.keys() - {"/behind"})
    unasked = {aipref.url(), aipref.url("/test"), signals.url(), whole.url()}
    unasked |= {parts.url("/directory-a/1"), parts.url("/directory-b/html/1")}
    asked = {*map(own.url, ["/usage", "/reserved", "/noai", "/tag", "/xmp.pdf", "/two.epub", "/three.epub"])}
    return unasked, asked, {signals.url("/about"), own.url("/usage-reversed"), own.url("/signal")}


def refusals(crawl):
    return dict(crawl.sql("SELECT url, detail FROM urls WHERE reason = 'use'"))


def requested(crawl):
    return {url for (url,) in crawl.sql("SELECT url FROM fetches")}


def test_crawls_for_training_and_for_search_differ_as_the_sites_ask(web, start, tmp_path, command):
    unasked, asked, no_search = examples(web)
    pages = {
        site.url(target)
        for site in web.sites.values()
        for target in site.pages
        if not target.endswith((".txt", ".json"))
    }
    seeds = sorted(url for url in pages if not url.endswith("/behind"))
    search = start(*seeds, use=["search"])
    assert TDMREP_PATH not in {request.target for request in search.run()}
    (tmp_path / "other").mkdir()
    train = Crawl(web, tmp_path / "other", use=["ai-train"]).seed(*seeds)
    assert [request.target for request in train.run()].count(TDMREP_PATH) == len(web.sites)

    assert (set(search.documents()), set(refusals(search))) == (pages - no_search, no_search)
    assert (set(train.documents()), set(refusals(train))) == (pages - unasked - asked, unasked | asked)
    assert pages - requested(train) == unasked
    for table in ("responses", "chunks", "changes", "internal.pages"):
        assert {url for (url,) in train.sql(f"SELECT url FROM {table}")} == set(train.documents())
    aipref, _, _, whole, parts, own = web.sites.values()
    assert refusals(train)[aipref.url("/test")] == "ai-train is refused (robots.txt): Content-Usage: train-ai=n"
    assert refusals(train)[whole.url()].endswith('(tdmrep.json): {"location": "/", "tdm-reservation": 1}')

    view = "SELECT answer, source, tdmrep_checked_at IS NOT NULL FROM uses WHERE url = ? AND use = 'ai-train'"
    assert search.sql(view, own.url("/noai")) == [("refused", "header", False)]
    assert search.sql(view, whole.url()) == [("not_said", None, False)]
    assert train.sql(view, parts.url("/directory-b/images/1.jpg")) == [("allowed", "tdmrep.json", True)]
    assert train.sql(view, own.url("/waived")) == [("allowed", "meta", True)]
    assert train.sql(view, own.url("/no-tokens")) == [("not_said", None, True)]
    assert train.sql("SELECT count(*) FROM uses") == [(3 * len(train.documents()),)]
    assert not any(review(train.store, train.store.head()).faults.values())
    said = command(train, "try", aipref.url("/test"), own.url("/tag"), status=1)
    assert (said.out, said.err.count("use: ai-train is refused")) == ("", 2)

    # The one crawl becomes the other, as `plan` has said.
    search.configure(use=["ai-train"])
    planned, cursor = plan(search.store), search.cursor()
    by_tdmrep = {url for url in unasked if "tdmrep" in refusals(train)[url]}
    assert planned.documents_refused.count == len(asked | unasked - by_tdmrep)
    assert (planned.urls_retried.count, planned.documents_unchecked.count) == (3, len(search.documents()))
    assert "ai-train is refused" in command(search, "plan").out
    search.run()
    assert (search.documents(), refusals(search)) == (train.documents(), refusals(train))
    events = {("delete", url, "use") for url in unasked | asked} | {("upsert", url, "new") for url in no_search}
    assert set(search.feed(cursor)) == events
    command(search, "export", "warc", tmp_path)
    exported = gzip.decompress((tmp_path / "crawl-00000.warc.gz").read_bytes())
    assert {url for url in pages if f"Target-URI: {url}\r".encode() in exported} == set(train.documents())
    command(search, "verify")


def test_a_site_that_refuses_later_loses_its_documents_and_gets_them_back(web, start, command):
    by_robots, by_file, by_header = sites = [web.site(f"site {number}") for number in range(3)]
    targets, added = [f"/{number}" for number in range(12)], {}

    def answer(request):
        if "if-none-match" in request.headers:
            return Reply(status=304, headers=added, type=None)
        return Reply(article(request.target), headers={"ETag": '"1"'})

    for site in sites:
        home(site, targets)
    by_header.pages |= dict.fromkeys(targets, answer)
    crawl = start(use=["ai-input", "ai-train"])

    def revisit():
        cursor = crawl.cursor()
        crawl.operator.recrawl([by_robots.url(), by_file.url()])  # no other page of theirs is due
        crawl.operator.recrawl(host=by_header.host)
        return crawl.run(), crawl.feed(cursor)

    crawl.run()
    before, chunks = crawl.documents(), set(crawl.sql("SELECT chunk_id FROM chunks"))
    robots(by_robots, NO_TRAINING)
    reserve(by_file, ("/", 1))
    added["TDM-Reservation"] = "1"
    requests, events = revisit()
    assert sorted(events) == [("delete", url, "use") for url in sorted(before.keys() - {by_header.url()})]
    assert {each.target for each in requests if each.host != by_header.host} == {"/robots.txt", TDMREP_PATH}
    assert (crawl.sql("SELECT url FROM internal.responses"), crawl.sql("FROM held")) == ([(by_header.url(),)], [])
    deleted = set(crawl.sql("SELECT chunk_id FROM chunk_changes WHERE op = 'delete'"))
    assert deleted == chunks - set(crawl.sql("SELECT chunk_id FROM chunks"))
    assert "38  its site refuses a use" in command(crawl, "crawl").err
    for words in (["changes"], ["changes", "--chunks"]):  # a reader that starts late gets none of the text
        assert max(before[by_file.url()].split("."), key=len).strip() not in command(crawl, *words).out
    command(crawl, "verify")

    robots(by_robots, "User-agent: *\nAllow: /")
    del by_file.pages[TDMREP_PATH], added["TDM-Reservation"]
    revisit()
    assert (crawl.documents(), set(crawl.sql("SELECT chunk_id FROM chunks"))) == (before, chunks)
    assert crawl.sql("SELECT DISTINCT answer FROM uses") == [("not_said",)]
    command(crawl, "verify")


def test_without_use_the_view_follows_robots_txt_and_nothing_more_is_asked(web, start):
    site = web.site("site")
    robots(site, NO_TRAINING)
    home(site, ["/a"])
    crawl, view = start(), "SELECT answer, rule FROM uses WHERE url LIKE '%/a' AND use = 'ai-train'"
    assert {request.target for request in crawl.run()} == {"/robots.txt", "/sitemap.xml", "/", "/a"}
    assert crawl.sql(view) == [("refused", "Content-Signal: search=yes, ai-train=no")]
    robots(site, "User-agent: *\nAllow: /")
    crawl.operator.recrawl([site.url()])
    assert {request.target for request in crawl.run()} == {"/robots.txt", "/"}
    assert crawl.sql(view) == [("not_said", None)]


def test_an_outage_of_the_tdmrep_file_is_no_permission(web, start):
    down, replaced, forbidden = sites = [web.site(f"site {number}") for number in range(3)]
    for site in sites:
        home(site)
        reserve(site, ("/", 1))
    down.pages[TDMREP_PATH] = Reply(status=500)
    robots(forbidden, "User-agent: *\nDisallow: /.well-known/")
    crawl = start(use=["ai-train"], linger_seconds=0)
    crawl.run()
    replaced.pages[TDMREP_PATH] = Reply(article("maintenance"))
    crawl.operator.recrawl([replaced.url()])
    assert [each.target for each in crawl.run() if each.host == replaced.host] == ["/robots.txt", TDMREP_PATH]
    assert crawl.reasons() == {down.url(): "use_unknown", replaced.url(): "use", forbidden.url(): None}
    assert requested(crawl).isdisjoint([down.url(), replaced.url(), forbidden.url(TDMREP_PATH)])
    assert crawl.sql("SELECT DISTINCT tdmrep_checked_at FROM uses") == [(None,)]


def test_a_tdmrep_redirect_that_comes_back_obeys_robots_txt(web, start):
    site, detour = web.site("home"), web.site("detour")
    robots(site, "User-agent: *\nDisallow: /private")
    home(site)
    site.pages[TDMREP_PATH] = redirect(detour.url("/back"))
    detour.pages["/back"] = redirect(site.url("/private.json"))
    targets = {request.target for request in start(site.url(), use=["ai-train"]).run()}
    assert {"/back", "/"} <= targets
    assert "/private.json" not in targets


def test_an_import_obeys_the_archived_rules_and_a_reprocess_remembers_them(web, tmp_path, command):
    archive = warc(
        tmp_path / "old.warc.gz",
        response("/robots.txt", "User-agent: *\nContent-Signal: /a ai-train=no\nContent-Signal: /open search=no"),
        response(TDMREP_PATH, reservations(("/b", 1)), type_="application/json"),
        *map(response, ["/a", "/b", "/open"]),
        response("/c", article("c", head=NOAI)),
        response("/d.pdf", b"%PDF-1.4 cut short", "TDM-Reservation: 1", type_="application/pdf"),
    )
    crawl = Crawl(web, tmp_path, use=["ai-train"])
    assert "4  its site refuses a use" in command(crawl, "import", archive).err
    assert crawl.sql("SELECT url FROM responses") == [(f"{SITE}/open",)]
    crawl.configure(extractor="blocks")
    command(crawl, "reprocess")
    assert crawl.sql("SELECT count(*) FROM internal.pages") == [(2,)]
    assert crawl.sql("SELECT url, use, source FROM uses WHERE answer = 'refused'") == [
        (f"{SITE}/open", "search", "recorded")
    ]


def test_the_signals_of_a_page_from_an_older_format_count(web, tmp_path):
    crawl = Crawl(web, tmp_path, use=["ai-train"])
    older = query(
        "SELECT 1::UBIGINT AS url_id, 'http://h/' AS url, 'h' AS host, "
        "MAP {'noai': '1'} AS signals, NULL::INT[] AS statements"
    )
    crawl.store.create()
    with database(crawl.store) as db:
        ((row,),) = judge_pages(db, [], older, set())
    assert str(row["refusal"]) == "ai-train is refused (recorded): noai: 1"
