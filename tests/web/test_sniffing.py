import gzip
import json

import pytest

from roundcrawl.web.sitemaps.entries import read_sitemap
from roundcrawl.web.sitemaps.sniffing import starts_as_sitemap
from tests.simweb.pages import urlset

POST = "https://a.org/post"
RSS = f'<?xml version="1.0"?><rss version="2.0"><channel><item><link>{POST}</link></item></channel></rss>'


@pytest.mark.parametrize(
    "body",
    [
        RSS.encode(),
        RSS.encode("utf-16"),
        b"\xef\xbb\xbf\n" + RSS.replace("?>", '?><?xml-stylesheet href="a"?>\n<!-- <p> -->').encode(),
        f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="{POST}"/></entry></feed>'.encode(),
        f'<rdf:RDF xmlns="http://purl.org/rss/1.0/"><item><link>{POST}</link></item></rdf:RDF>'.encode(),
        json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": [{"id": 1, "url": POST}]}).encode(),
        gzip.compress(urlset([POST, *(f"{POST}/{number**7}" for number in range(900))]).encode()),
        f"{POST}\n".encode() * 900,
    ],
    ids=["rss", "utf-16", "prolog", "atom", "rdf", "json", "gzip", "text"],
)
def test_a_sitemap_or_feed_is_known_by_its_first_bytes(body):
    assert starts_as_sitemap(body[:1445])
    assert read_sitemap(body, "https://a.org/x").pages[0].url == POST


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<!doctype html><html><feed>",
        b"<feedback>",
        b'<rdf:RDF xmlns="http://xmlns.com/foaf/0.1/">',
        b'{"items": []}',
        f"{POST} is where the story began.".encode(),
        f"{POST}\nis down".encode(),
        b"\x1f\x8bdamaged",
    ],
)
def test_other_files_are_not(body):
    assert not starts_as_sitemap(body)


@pytest.mark.parametrize("body", [b"{", b"{}", b'{"items": 3}', b'{"items": [3]}'])
def test_a_broken_json_feed_says_so(body):
    assert read_sitemap(body, "https://a.org/x").problem == "it is not a valid JSON Feed"
