import json
import pickle
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roundcrawl.errors import InputError
from roundcrawl.extract import main_text
from roundcrawl.extract.scraping.rules import FieldRule, Rule
from roundcrawl.web.html import check_selector
from roundcrawl.web.links import MAX_ANCHOR_LENGTH
from tests.extract.samples import BLOCKS, FAST, parse, prose

TRAFILATURA = replace(FAST, extractor="trafilatura")
each_extractor = pytest.mark.parametrize("options", [BLOCKS, FAST, TRAFILATURA], ids=lambda options: options.extractor)


@pytest.mark.parametrize(
    ("markup", "paths"),
    [
        ('<a href="\n /a\t ">x</a><a href="http://[bad]/">x</a><a href=b#top>x</a><a href=b>x</a>', ["/a", "/dir/b"]),
        ('<base target=_top><base href="/shop/"><base href="/other/"><a href=hats>x</a>', ["/shop/hats"]),
        ('<base href="javascript:x"><a href=hats>x</a>', ["/dir/hats"]),
        ('<a href="?a=1&amp;b=2&copy=3">x</a>', ["/dir/page?a=1&b=2&copy=3"]),
        ('<a href="mailto:a@b.test">x</a><a href="javascript:go()">x</a><a name=top>x</a>', []),
        ('<!-- <a href=/a>x</a> --><script>"<a href=/b>"</script><textarea><a href=/c></textarea>', []),
        ("<map><area href=/a></map><iframe src=/b></iframe><img src=/c>", ["/a", "/b"]),
        ("<frameset><frame src=left><frame src=right></frameset>", ["/dir/left", "/dir/right"]),
        ("<link rel=NEXT href=/2><link rel=alternate hreflang=de href=/de><link rel=icon href=/i>", ["/2", "/de"]),
        ('<meta http-equiv=refresh content="30; url=/later">', ["/later"]),
        ("<nav><a href=/a>x</a></nav><aside><a href=/b>x</a></aside><footer><a href=/c>x</a>", ["/a", "/b", "/c"]),
    ],
)
def test_links_are_those_of_a_browser(markup, paths):
    assert parse(markup).link_urls == [f"http://site.test{path}" for path in paths]


def test_the_same_href_resolves_against_each_page():
    markup = "<a href=/a>x</a><a href=b>x</a><a href=//other.test>x</a>"
    parse(markup)
    assert parse(markup, url="https://two.test/x/y").link_urls == [
        "https://two.test/a",
        "https://two.test/x/b",
        "https://other.test/",
    ]


def test_a_query_is_escaped_in_the_encoding_of_the_page():
    page = parse('<meta charset=windows-1252><a href="/é?q=é&#9731;">x</a>'.encode("cp1252"))
    assert page.link_urls == ["http://site.test/%C3%A9?q=%E9%26%239731%3B"]


def test_a_link_is_followed_if_it_is_ever_plain_and_keeps_its_first_text():
    markup = (
        '<a href=/a rel="ugc NoFollow">one</a><a href=/b rel=nofollow></a><a href=/b> two\n words </a><a href=/b>x</a>'
        f'<a href=/c><span><img alt="A map"></span></a><a href=/d>{"y" * 999}</a>'
    )
    page = parse(markup)
    assert page.link_follows == [False, True, True, True]
    assert page.link_texts == ["one", "two words", "A map", "y" * MAX_ANCHOR_LENGTH]
    assert parse("<meta name=robots content=nofollow>" + markup).link_follows == [False] * 4


@pytest.mark.parametrize(
    ("markup", "headers", "url"),
    [
        ('<meta content="0; URL=/moved" http-equiv="Refresh">', [], "http://site.test/moved"),
        ("<meta http-equiv=refresh content=0;url=b>", [("Refresh", "1;url=a")], "http://site.test/dir/a"),
        ("<meta http-equiv=refresh content=0>", [], None),
        ('<meta http-equiv=refresh content="0;url=page#top">', [], None),
        ('<meta http-equiv=refresh content="30;url=/later">', [], None),
        ('<meta name=refresh content="0;url=/moved">', [], None),
        ('<noscript><meta http-equiv=refresh content="0;url=/enable-scripts"></noscript>' + prose(0), [], None),
    ],
)
def test_only_a_quick_refresh_to_another_page_is_a_redirect(markup, headers, url):
    assert parse(markup, headers=headers).refresh_url == url


def test_metadata():
    page = parse(
        '<html lang="de-AT"><title> Die\n Brücke </title><meta name=Description content="Über sie">'
        '<link rel=canonical href="../bridge?utm_source=x"><meta name=tdm-reservation content=1>'
        '<script type="application/ld+json">//<![CDATA[\n{"a": "b\nc", "datePublished": "2024-03-01T12:00+02:00"}'
        '\n//]]></script><script type="application/ld+json">{"broken":</script>'
        '<script type="application/ld+json">{"a": NaN}</script><p>drei kleine Wörter'
    )
    assert (page.title, page.language, page.description) == ("Die Brücke", "de", "Über sie")
    assert (page.canonical_url, page.word_count) == ("http://site.test/bridge", 3)
    assert page.published_at == datetime(2024, 3, 1, 10, tzinfo=UTC)
    assert [json.loads(item)["a"] for item in page.json_ld] == ["b\nc"]
    assert page.signals == {"tdm-reservation": "1"}


@pytest.mark.parametrize(
    "script",
    [
        '{"url": "http://a.test/*,]", "tags": ["b",],}, {"name": "\\"//"}',
        '{"url": "http://a.test/*,]", // its "address\n"tags": ["b", /* more\nto come */]}, {"name": "\\"//"}, // end',
    ],
)
def test_json_ld_may_be_written_as_javascript(script):
    page = parse(f'<script type="application/ld+json">{script}</script><p>Tides')
    assert list(map(json.loads, page.json_ld)) == [{"url": "http://a.test/*,]", "tags": ["b"]}, {"name": '"//'}]


def test_the_title_of_a_drawing_is_not_the_pages():
    assert parse("<svg><title>Icon</title></svg>").title is None


def test_language_falls_back_on_the_header_and_then_on_the_text():
    markup = "<p>" + "Le pont est fermé pour les travaux, et les habitants de la ville doivent prendre le bateau. " * 3
    assert parse("<p>Ciao", headers=[("content-language", "it, en")]).language == "it"
    assert parse(markup).language == "fr"
    assert parse("<p>Oui").language is None


def test_fields_see_the_whole_page():
    fields = (("price", "aside .price"), ("author", "meta[name=author]"), ("absent", "#none"))
    markup = "<meta name=author content=Ann><p>Hat</p><aside><b class=price> 5\n<i>EUR</i></b></aside>"
    assert parse(markup, options=replace(FAST, fields=fields)).fields == {"price": "5 EUR", "author": "Ann"}


def test_fields_and_records_read_a_selector_alike():
    markup = "<h1>Red<br>Shoe<script>var x=1</script><style>b{}</style></h1><img src=a.png><script id=s>[1]</script>"
    fields = (("name", "h1"), ("picture", "img"), ("data", "#s"))
    rule = Rule("shoe", tuple(FieldRule(*each) for each in fields))
    page = parse(markup, options=replace(FAST, fields=fields, records=(rule,)))
    expected = {"name": "Red Shoe", "picture": "http://site.test/dir/a.png", "data": "[1]"}
    assert page.fields == page.records[0].data == expected


@pytest.mark.parametrize("css", ["", "p >", "a[", "p::text", "//div"])
def test_a_bad_selector_is_named(css):
    with pytest.raises(InputError, match="not a valid CSS selector"):
        check_selector(css)


@each_extractor
def test_main_text_leaves_out_the_furniture(options):
    page = parse(
        f"<style>p{{}}</style><nav><a href=/>Home</a></nav><main><p>{prose(1)}</p><script>code()</script></main>"
        f"<aside><p>{prose(2)}</p><footer>More</footer></aside><footer>Imprint</footer>",
        options=options,
    )
    assert page.text == prose(1)


@each_extractor
@pytest.mark.parametrize(
    "markup",
    [
        "<nav>the last words</nav>",
        f"<aside><main><p>{prose(1)} the last words",
        f"<article><p>{prose(1)}</p>{'<div>' * 300}<p>{prose(2)} the last words",
        f"<article><p>{prose(1)}</p>{'<p id=a><x:y></z>' * 200}{'<div>' * 3000}<p>{prose(2)} the last words",
        f"<article><p>{prose(1)} \x08\x0b&#1; the last words",
    ],
    ids=["only a menu", "unclosed aside", "300 deep", "3000 deep", "control characters"],
)
def test_text_is_not_lost(markup, options):
    assert parse(markup, options=options).text.endswith("the last words")


@each_extractor
@pytest.mark.parametrize("menu", ["<nav>{}</nav>", "<div class=menu>{}</div>", "<div id=nav><ul>{}</ul></div>"])
@pytest.mark.parametrize("item", ["<li>{}</li>", "{} | "])
@pytest.mark.parametrize("content", ["<img src=1.jpg>", "<main><h1>Photo 1</h1><img src=1.jpg></main>"])
def test_a_menu_is_no_ground_for_comparing_pages(menu, item, content, options):
    links = "".join(item.format(f"<a href=/{n}>{prose(n, 3)}</a>") for n in range(100))
    assert parse(menu.format(links) + content, options=options).signature is None
    assert parse(f"{menu.format(links)}{content}<p>{prose(0)}", options=options).signature is not None


@each_extractor
def test_the_links_in_the_main_part_of_an_index_are_its_content(options):
    links = "".join(f"<li><a href=/{n}>{prose(n, 3)}</a></li>" for n in range(100))
    index = parse(f"<div><main><h1>Index</h1><ul>{links}</ul></main></div>", options=options)
    assert prose(99, 3) in index.text
    assert index.signature is not None
    photo = parse(f"<main><h1>Photo 1</h1><div class=SideBar><ul>{links}</ul></div></main>", options=options)
    assert photo.signature is None


def test_trafilatura_gives_way_when_it_runs_out_of_time(monkeypatch):
    markup = "<article>" + "".join(f"<p>{prose(n, 10)}</p>" for n in range(2000))
    assert parse(markup, options=TRAFILATURA).text != parse(markup).text
    monkeypatch.setattr(main_text, "_TRAFILATURA_CPU_SECONDS", 0.001)
    page = parse(markup, options=TRAFILATURA)
    assert page.text == parse(markup).text
    assert page.details == {"extractor": "fast", "extractor_failure": "trafilatura: over 0.001 CPU seconds"}


def test_a_timestamp_is_not_read_as_a_day():
    assert parse("<meta name=date content=1712011212000>").published_at is None
    assert parse("<meta name=date content=20250304>").published_at.year == 2025


def test_the_hash_follows_title_and_text_alone():
    def digest(title, text, extra=""):
        return parse(f"<title>{title}</title>{extra}<p>{text}").content_hash

    assert digest("a", "b") == digest("a", "b", "<script>now = 5</script>")
    assert len({digest("a", "b"), digest("a", "c"), digest("c", "b"), digest("ab", "")}) == 4


FRAGMENTS = [
    *(b"<a href=", b"<base href=", b"<title>", b"<aside>", b"<footer>", b"<table>", b"<svg>", b"<template>", b">"),
    *(b"<frameset>", b"<meta charset=", b"utf-16", b"iso-2022-kr", b"&#xD800;", b"\0", b"\xed\xa0\x80", b"\xff\xfe"),
    b'<script type="application/ld+json">["\\ud800"]</script>',
    b'<meta name=date content="0001-01-01T00:00+05:00">',
]


@each_extractor
@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=8), max_size=15).map(b"".join))
def test_any_bytes_give_a_page_that_can_be_stored(options, body):
    page = parse(body, options=options)
    for text in (page.title or "", page.text, *page.link_urls, *page.link_texts, *page.json_ld):
        assert b"\0" not in text.encode()
    assert len(set(page.link_urls)) == len(page.link_texts) == len(page.link_follows)
    assert pickle.loads(pickle.dumps(page)) == page
