"""A file that is only the source or the print view of a page is a copy of it."""

import re
import shutil

import pytest

from roundcrawl.policy.copies.names import name_key
from roundcrawl.store.upkeep.verify import verify
from tests.durability.kept_store import DATA, kept_web
from tests.simweb.model import Reply, Web
from tests.simweb.pages import prose
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.small_webs import names_in_shards


def page(key, paragraphs=8):
    return Reply(f"<title>{key} - The manual of the harbour</title><main>{prose(key, paragraphs)}</main>")


def text(key, paragraphs=8, more=""):
    return Reply(re.sub("</?p>", "\n", prose(key, paragraphs) + more), type="text/plain")


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("/a/page.html", "/a/page.md", True),
        ("/a/page/", "/a/page.pdf", True),
        ("/a/", "/a/index.html.md", True),
        ("/", "/README.md", True),
        ("/v1/a/page.html", "/v1/_sources/a/page.rst.txt", True),
        ("/os.html", "/os.path.md", False),
        ("/page.html", "/page.csv", False),
        ("/page.php?id=1", "/page.pdf?id=2", False),
    ],
)
def test_a_name_leaves_out_the_type(one, other, is_same):
    assert (name_key(f"http://site.md{one}") == name_key(f"http://site.md{other}")) == is_same


@pytest.mark.parametrize("first", ["files", "pages", "both"])
def test_the_page_is_kept_whichever_came_first(tmp_path, first):
    web = Web(0, settings={"shards": 2})
    site, mirror = (web.site(name, name=name) for name in names_in_shards([0, 1], 2))
    pages = {f"/{key}.html": page(key) for key in ("tides", "fares", "boats", "mirrored")}
    pages["/report.html"] = page("report", 3)
    files = {
        "/tides.txt": text("tides", more=prose("a menu that only the print view has", 2)),
        "/_sources/fares.rst.txt": Reply(".. include:: ../FARES.rst", type="text/plain"),
        "/download?id=7": text("boats"),
        "/_sources/mirrored.rst.txt": Reply(".. include:: ../MIRRORED.rst", type="text/plain"),
        "/report.txt": text("report"),
        "/_sources/orphan.rst.txt": text("orphan"),
    }
    site.pages |= pages | files
    mirror.pages["/original"] = pages["/mirrored.html"]
    with serving(web):
        crawl = Crawl(web, tmp_path, site=[{"host": "*", "fields": {"name": "title"}}])
        crawl.seed(mirror.url("/original")).run()
        for targets in {"files": [files, pages], "pages": [pages, files], "both": [pages | files]}[first]:
            crawl.seed(*map(site.url, targets)).run()
        assert dict(crawl.sql("SELECT url, copy_of FROM duplicates")) == {
            site.url("/tides.txt"): site.url("/tides.html"),
            site.url("/_sources/fares.rst.txt"): site.url("/fares.html"),
            site.url("/download?id=7"): site.url("/boats.html"),
            site.url("/mirrored.html"): mirror.url("/original"),
            site.url("/_sources/mirrored.rst.txt"): mirror.url("/original"),
        }
        if first == "both":
            site.pages["/tides.html"] = site.pages["/mirrored.html"] = Reply("Gone", 410)
            crawl.operator.recrawl([site.url("/tides.html"), site.url("/mirrored.html")])
            crawl.run()
            assert {site.url("/tides.txt"), site.url("/_sources/mirrored.rst.txt")} <= crawl.documents().keys()
    assert verify(crawl.store) == []


def test_the_source_of_a_page_of_format_2_is_a_copy(tmp_path):
    shutil.copytree(DATA / "store-format-2", tmp_path / "store")
    crawl = Crawl(kept_web(), tmp_path)
    zoo, _ = crawl.web.sites.values()
    zoo.pages["/_sources/new.rst.txt"] = Reply(".. include:: NEWT.rst", type="text/plain")
    with serving(crawl.web):
        crawl.seed(zoo.url("/_sources/new.rst.txt")).run()
    assert (zoo.url("/_sources/new.rst.txt"), zoo.url("/new")) in crawl.sql("SELECT url, copy_of FROM duplicates")
