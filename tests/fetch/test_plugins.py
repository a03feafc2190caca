"""Plugins, installed as packages of their own, in a real crawl."""

import subprocess
import sys
from pathlib import Path

from roundcrawl.net.exchange import Response
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl


class ShelfFetcher:
    """Serves the scheme `shelf` from memory."""

    def __init__(self, options):
        self.pages = {
            "/robots.txt": "User-agent: *\nDisallow: /locked",
            "/": article("shelf", ["/book", "/locked", "/cursed"]),
            "/book": article("book"),
        }

    async def fetch(self, request):
        body = self.pages["/" + request.url.split("/", 3)[3]]
        return Response(200, body=body.encode(), mime_type="text/html")

    async def close(self):
        pass


def test_the_example_plugin_adds_a_file_type(tmp_path, monkeypatch):
    example, packages = Path(__file__).parents[2] / "examples" / "plugin", tmp_path / "packages"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", packages, example], check=True)
    monkeypatch.syspath_prepend(packages)
    monkeypatch.setenv("PYTHONPATH", str(packages))
    web = Web(0.01)
    site = web.site("tables")
    publish(site, "/", ["/huge-cell.csv", "/staff.csv"])
    publish(site, "/bo")
    site.pages["/staff.csv"] = Reply(f"name,site\nBo,{site.url('/bo')}\n", type="text/csv")
    site.pages["/huge-cell.csv"] = Reply("x" * 200_000, type="text/csv")  # more than the csv module takes
    with serving(web):
        crawl = Crawl(web, tmp_path, shards=1, content=["html", "csv"]).seed()
        crawl.run()
    stored = crawl.sql("SELECT text, details['rows'] FROM documents WHERE mime_type = 'text/csv'")
    assert stored == [(f"name site\nBo {site.url('/bo')}", "2")]
    assert site.url("/bo") in crawl.documents()
    assert crawl.reasons()[site.url("/huge-cell.csv")] == "parse_error"


def test_a_fetcher_plugin_adds_a_scheme_behind_the_gate(tmp_path, monkeypatch):
    folder = tmp_path / "packages" / "shelf-1.0.dist-info"
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text("Name: shelf\nVersion: 1.0\n")
    (folder / "entry_points.txt").write_text(f"[roundcrawl.fetchers]\nshelf = {__name__}:ShelfFetcher\n")
    monkeypatch.syspath_prepend(folder.parent)
    origin = "shelf://127.10.0.1"
    crawl = Crawl(Web(0.01), tmp_path, shards=1, schemes=["shelf"]).seed(f"{origin}/")
    crawl.run()
    assert set(crawl.documents()) == {f"{origin}/", f"{origin}/book"}
    failed = {url: reason for url, reason in crawl.reasons().items() if reason}
    assert failed == {f"{origin}/locked": "robots", f"{origin}/cursed": "bad_response"}
