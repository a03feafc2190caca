import gzip
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roundcrawl.web.sitemaps.entries import MAX_SITEMAP_BYTES, Sitemap, SitemapEntry, may_list, read_sitemap
from roundcrawl.web.urls import normalize
from tests.web.fuzzing import bytes_of, seeded

MAP = "https://h/map.xml"
PAGE = "https://h/caf%C3%A9?a=1&b=2"
LOC = "https://h/caf\u00e9?a=1&amp;b=2"
BARE = LOC.replace("&amp;", "&")


def urlset(*locs):
    entries = "".join(f"<url><loc>{loc}</loc></url>" for loc in locs)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


XML = urlset(LOC)
FORMS = {
    "plain": XML,
    "gzip": gzip.compress(XML.encode()),
    "gzip twice": gzip.compress(gzip.compress(XML.encode())),
    "gzip members and padding": gzip.compress(XML[:1].encode()) + gzip.compress(XML[1:].encode()) + b"\0\0",
    "BOM and leading space": '\ufeff\n <?xml version="1.0"?>' + XML,
    "UTF-16": ('<?xml version="1.0" encoding="UTF-16"?>' + XML).encode("utf-16"),
    "UTF-16 without BOM": XML.encode("utf-16-be"),
    "falsely UTF-16": '<?xml version="1.0" encoding="UTF-16"?>' + XML,
    "Latin-1": ('<?xml version="1.0" encoding="ISO-8859-1"?>' + XML).encode("latin-1"),
    "Shift JIS": ('<?xml version="1.0" encoding="Shift_JIS"?><!--\u65e5-->' + urlset(PAGE)).encode("shift_jis"),
    "bad byte outside a URL": XML.encode().replace(b"</url>", b"<title>caf\xe9</title></url>"),
    "warning before, banner after": '<b>Notice</b><?xml version="1.0"?>' + XML + "cached",
    "padding and repeats": urlset(f"\n {LOC}\n", LOC + "#top"),
    "bare ampersand": urlset(BARE),
    "character reference": urlset(LOC.replace("\u00e9", "&#xE9;")),
    "CDATA": urlset(f"<![CDATA[{BARE}]]>"),
    "relative": urlset(LOC.removeprefix("https://h")),
    "prefixed": f"<s:urlset><s:url><s:loc>{LOC}</s:loc></s:url></s:urlset>",
    "images": XML.replace("<url>", "<url><image:image><image:loc>/i</image:loc><loc>/j</loc></image:image>"),
    "alternates": XML.replace("<url>", '<url><xhtml:link rel="alternate" href="/de"/>'),
    "text": f"\r\n{BARE} \r\n\r\n",
    "RSS": f"<rss><channel><link>/</link><item><title>&nbsp;\b</title><link>{LOC}</link></item></channel></rss>",
    "RSS guid": f"<rss><channel><item><guid>{LOC}</guid></item></channel></rss>",
    "RSS 1.0": f"<rdf:RDF><item><link>{LOC}</link></item></rdf:RDF>",
    "Atom": f'<feed><link href="/"/><entry><link rel="edit" href="/e"/><link href="{LOC}"/></entry></feed>',
}


def read(body):
    return read_sitemap(body if isinstance(body, bytes) else body.encode(), MAP)


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    is_feed = any(name in form for name in ("RSS", "Atom", "RDF"))
    assert read(FORMS[form]) == Sitemap([SitemapEntry(PAGE, None)], [], None, is_feed)


def test_latin_1_means_windows_1252():
    body = '<?xml version="1.0" encoding="ISO-8859-1"?>' + urlset("/\u20ac")
    assert read(body.encode("cp1252")).pages == [SitemapEntry("https://h/%E2%82%AC", None)]


@pytest.mark.parametrize(
    ("feed", "entry", "link", "url"),
    [
        ('xml:base="https://o/a/"', "", "", "https://o/a/post"),
        ('xml:base="/a/b/"', 'xml:base="../c/"', 'xml:base="d/"', "https://h/a/c/d/post"),
        ("", "", "", "https://h/post"),
    ],
)
def test_atom_links_are_resolved_against_xml_base(feed, entry, link, url):
    other = '<entry xml:base="/other/"><link href="first"/></entry>'
    pages = read(f'<feed {feed}>{other}<entry {entry}><link {link} href="post"/></entry></feed>').pages
    assert pages[0].url.endswith("/other/first")
    assert pages[1:] == [SitemapEntry(url, None)]


def test_a_blank_field_gives_way_to_the_next():
    item = "<link> </link><guid>https://h/a</guid><updated/><pubDate>Tue, 05 Mar 2024 00:00:00 GMT</pubDate>"
    pages = read(f"<rss><channel><item>{item}</item></channel></rss>").pages
    assert pages == [SitemapEntry("https://h/a", datetime(2024, 3, 5, tzinfo=UTC))]


def test_index():
    body = "<sitemapindex><sitemap><loc>https://h/1.xml</loc><lastmod>2024</lastmod></sitemap></sitemapindex>"
    assert read(body) == Sitemap([], [SitemapEntry("https://h/1.xml", datetime(2024, 1, 1, tzinfo=UTC))], None)


@pytest.mark.parametrize(
    ("date", "moment"),
    [
        ("2024-03", "2024-03-01T00:00:00+00:00"),
        (" 2024-03-05 ", "2024-03-05T00:00:00+00:00"),
        ("2024-03-05Z", "2024-03-05T00:00:00+00:00"),
        ("2024-03-05+02:00", "2024-03-04T22:00:00+00:00"),
        ("2024-03-05T10:30+02:00", "2024-03-05T08:30:00+00:00"),
        ("Tue, 05 Mar 2024 10:30:00 EST", "2024-03-05T15:30:00+00:00"),
        *((bad, None) for bad in ("0000-00-00", "yesterday", "0001-01-01T00:00+05:00")),
    ],
)
def test_dates(date, moment):
    (entry,) = read(XML.replace("</url>", f"<lastmod>{date}</lastmod></url>")).pages
    assert (entry.modified_at and entry.modified_at.isoformat()) == moment


@pytest.mark.parametrize(
    ("body", "pages", "problem"),
    [
        ("", [], "empty"),
        ("Not found", [], "no URL"),
        (f"<!DOCTYPE html>\n{BARE}\n", [], "HTML"),
        (f'<?xml version="1.0"?><html>{XML}</html>', [], "not a sitemap"),
        (urlset(LOC, "https://h/second")[:-25], [PAGE], "broken"),
        (urlset(LOC, "<b>"), [PAGE], "broken"),
        (gzip.compress(XML.encode())[:-8], [PAGE], "cut off"),
        (b'<?xml version="1.0" encoding="UTF-8"?>' + urlset(PAGE, LOC).encode("cp1252"), [PAGE], "entry 2 on, are not"),
        (urlset("None", LOC), [PAGE], "1 of its entries"),
        ('<!DOCTYPE urlset [<!ENTITY a "x"><!ENTITY b "&a;&a;">]>' + urlset("/&b;", LOC), [PAGE], "1 of"),
        ('<!DOCTYPE urlset [<!ENTITY a SYSTEM "other.txt">]>' + urlset("/&a;", LOC), [PAGE], "1 of"),
        ('<!DOCTYPE urlset [<!ATTLIST url a CDATA "x">]>' + XML, [], "declares attributes"),
        (b'<?xml version="1.0" encoding="iso-2022-jp"?><urlset>\x1b' + b"(" * 12, [], "not valid"),
        ("<urlset>" + "<a>" * 200, [], "levels"),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_a_fault_is_named_and_keeps_what_was_read(body, pages, problem):
    sitemap = read(body)
    assert [entry.url for entry in sitemap.pages] == pages
    assert problem in sitemap.problem


@pytest.mark.parametrize(("count", "problem"), [(50_000, None), (50_001, "it has more than 50,000 entries")])
def test_entry_limit(count, problem):
    locs = [f"https://h/a-long-enough-path/{n}" for n in range(count)]
    sitemap = read("\n".join(locs) if problem else urlset(*locs))
    assert ([entry.url for entry in sitemap.pages], sitemap.problem) == (locs[:50_000], problem)


def test_size_limit_applies_after_inflation():
    padding = gzip.compress(b" " * (MAX_SITEMAP_BYTES // 50)) * 1000
    sitemap = read(gzip.compress(XML.removesuffix("</urlset>").encode()) + padding)
    assert sitemap == Sitemap([SitemapEntry(PAGE, None)], [], "it is larger than 50 MiB")


@pytest.mark.parametrize(
    ("entry", "named_by", "allowed"),
    [
        ("http://h:81/a", None, True),
        ("https://b/", "b", True),
        ("https://b/", "h", False),
        ("https://a.h/", None, False),
    ],
)
def test_may_list(entry, named_by, allowed):
    assert may_list(MAP, entry, named_by) is allowed


@seeded
@given(
    st.sampled_from([b"", b"<urlset><url><loc>", b"\x1f\x8b\x08", b"\xff\xfe", b'<?xml version="1.0" encoding="']),
    bytes_of(b"http://h/", b"</loc></url>", b"<url><loc>", b"<lastmod>9", b"&#0;", b"&", b"\n", b"iso-2022-jp", b'"?>'),
    st.booleans(),
)
def test_no_bytes_raise(start, rest, zipped):
    sitemap = read(gzip.compress(start + rest) if zipped else start + rest)
    assert all(normalize(entry.url) == entry.url for entry in sitemap.pages)
