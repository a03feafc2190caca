"""Files other than HTML in a real crawl, and the downloads that are spared."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from roundcrawl.operate.summary import summarize
from tests.extract.samples import image, pdf, video
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl

EVERYTHING = ["html", "text", "pdf", "images", "media"]
FILM_MEGABYTES = 200


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """First with HTML alone, then with all content."""
    web = Web(0.01)
    site = web.site("files")
    files = {
        "/tides.pdf": Reply(pdf("High water at noon", site.url("/from-pdf")), type="application/pdf"),
        "/red.png": Reply(image("PNG"), type="image/png"),
        "/red.jpg": Reply(image("JPEG"), type="image/jpeg"),
        "/clip.mp4": Reply(video(), type="video/mp4"),
        "/notes.txt": Reply("Grüße\r\nfrom the harbour".encode("latin-1"), type="text/plain; charset=iso-8859-1"),
        "/untyped": Reply(image("PNG", "blue"), type=None),
        "/mistyped": Reply(pdf("Low water at six", site.url()), type="text/html"),
        "/page": Reply(article("page"), type="application/octet-stream"),
        "/broken.pdf": Reply(b"%PDF-1.7 and no more", type="application/pdf"),
    }
    site.pages |= files
    publish(site, "/", files)
    publish(site, "/from-pdf")
    with serving(web):
        crawl = Crawl(web, tmp_path_factory.mktemp("files"), shards=1, content=["html"]).seed()
        html_alone = SimpleNamespace(log=crawl.run(), documents=crawl.documents(), reasons=crawl.reasons())
        html_alone.summary = str(summarize(crawl.store, str))
        crawl.configure(content=EVERYTHING)
        crawl.run()
    return SimpleNamespace(crawl=crawl, site=site, files=files, html_alone=html_alone)


def test_html_alone_is_kept_if_asked_for_and_the_summary_says_what_is_missing(crawled):
    site, html_alone = crawled.site, crawled.html_alone
    assert set(html_alone.documents) == {site.url(), site.url("/page")}
    assert {html_alone.reasons[site.url(target)] for target in crawled.files if target != "/page"} == {"unwanted_type"}
    assert "leaves out 4 files (3 pdf, 1 text)" in html_alone.summary
    assert 'content = ["html", "pdf", "office", "text"]' in html_alone.summary
    assert "leaves out" not in str(summarize(crawled.crawl.store, str))


@pytest.mark.parametrize(
    ("target", "methods"),
    [
        ("/", ["GET"]),
        ("/page", ["GET"]),
        ("/untyped", ["GET"]),
        ("/tides.pdf", ["HEAD"]),
        ("/clip.mp4", ["HEAD"]),
        ("/notes.txt", ["HEAD", "GET"]),  # servers say text/plain when they do not know, so its bytes decide
    ],
)
def test_only_what_looks_unwanted_gets_a_head(crawled, target, methods):
    assert [request.method for request in crawled.html_alone.log if request.target == target] == methods


@pytest.mark.parametrize(
    ("target", "mime_type", "text", "details"),
    [
        ("/tides.pdf", "application/pdf", "High water at noon", {"pages": "2"}),
        ("/mistyped", "application/pdf", "Low water at six", {"format": "pdf"}),
        ("/red.png", "image/png", "", {"format": "png", "width": "32", "height": "24"}),
        ("/untyped", "image/png", "", {"format": "png"}),
        ("/red.jpg", "image/jpeg", "", {"format": "jpeg", "width": "32", "height": "24"}),
        ("/clip.mp4", "video/mp4", "", {"format": "mp4", "duration_seconds": "2.000", "width": "64"}),
        ("/notes.txt", "text/plain", "Grüße\nfrom the harbour", {}),
    ],
)
def test_a_file_is_stored_with_its_details_and_bytes(crawled, target, mime_type, text, details):
    query = "SELECT d.mime_type, text, body, details FROM documents d JOIN responses USING (url) WHERE url = ?"
    [(*found, found_details)] = crawled.crawl.sql(query, crawled.site.url(target))
    assert found == [mime_type, text, crawled.files[target].body]
    assert details.items() <= found_details.items()


def test_links_in_a_pdf_are_followed_and_a_broken_one_costs_only_itself(crawled):
    assert crawled.site.url("/from-pdf") in crawled.crawl.documents()
    failed = {url: reason for url, reason in crawled.crawl.reasons().items() if reason}
    assert failed == {crawled.site.url("/broken.pdf"): "parse_error"}


@pytest.mark.parametrize(("content", "reason"), [(["html"], "unwanted_type"), (["html", "media"], "too_large")])
def test_a_huge_video_is_not_downloaded(tmp_path, content, reason):
    log, sent = [], {}

    class Films(BaseHTTPRequestHandler):
        def do_HEAD(self):
            log.append((self.command, self.path))
            is_film = "film" in self.path
            self.send_response(404 if not is_film else 405 if (self.command, self.path) == refused else 200)
            if is_film and (self.command, self.path) != refused:
                self.send_header("Content-Type", "video/mp4")
                self.send_header("Content-Length", str(FILM_MEGABYTES * 2**20))
            self.end_headers()
            return is_film

        def do_GET(self):
            with suppress(OSError):
                for megabytes in range(FILM_MEGABYTES if self.do_HEAD() else 0):
                    sent[self.path] = megabytes
                    self.wfile.write(bytes(2**20))

        def log_message(self, *_):
            pass

    refused = ("HEAD", "/old-film.mp4")
    with ThreadingHTTPServer(("127.0.0.1", 0), Films) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        films = [f"http://127.0.0.1:{server.server_port}{path}" for path in ("/film.mp4", "/old-film.mp4", "/film")]
        crawl = Crawl(Web(0.01), tmp_path, shards=1, content=content).seed(*films)
        crawl.run()
        server.shutdown()
    expected = [("GET", "/film"), ("GET", "/old-film.mp4"), ("HEAD", "/film.mp4"), ("HEAD", "/old-film.mp4")]
    assert sorted(entry for entry in log if "film" in entry[1]) == expected
    assert max(sent.values()) < FILM_MEGABYTES / 10  # what the sockets' buffers hold
    assert crawl.reasons() == dict.fromkeys(films, reason)
