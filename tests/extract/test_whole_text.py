"""Pages that are repetitive, large or XHTML lose none of their text and none of its structure."""

from dataclasses import replace

import pytest

from roundcrawl.extract.blocks import reading
from roundcrawl.extract.workers.protocol import ParseLimits
from tests.extract.samples import BLOCKS, FAST, parse, prose, source

WARNING = (
    "Contains peanuts and sesame, and is made in a kitchen that also handles shellfish, so it is not safe for all."
)
XHTML = "application/xhtml+xml"


def framed(content):
    return f"<title>Menu</title><nav><a href=/>Home</a></nav><h1>Menu</h1>{content}<footer>Imprint</footer>"


@pytest.mark.parametrize(
    "dish",
    [
        "<h2>Dish {n}</h2><p>{text}</p><p>{warning}</p>",
        "<h2>Dish {n}</h2><h3>Allergens</h3><p>{warning}</p>",
        "<p><b>Dish {n}</b></p><p>{warning}</p>",
        "<h2>Dish {n}</h2><p>{text}</p><aside class=warning>{warning}</aside>",
    ],
)
def test_a_warning_stays_with_each_thing_that_it_warns_of(dish):
    dishes = "".join(dish.format(n=n, text=prose(n, 36), warning=WARNING) for n in range(10))
    assert parse(framed(f"<main><p>{prose(99, 120)}</p>{dishes}</main>"), options=BLOCKS).text.count(WARNING) == 10


def test_a_text_that_is_there_for_two_screens_is_kept_once():
    paragraphs = [prose(n, 60) for n in range(4)]
    story = "<div><h2>Story</h2>" + "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs) + "</div>"
    text = parse(framed(story * 2), options=BLOCKS).text
    assert [text.count(paragraph) for paragraph in paragraphs] == [1] * 4


def test_a_table_of_more_blocks_than_the_model_takes_keeps_its_rows_and_empty_cells():
    rows = "".join(f"<tr class=comment><td>r{n}<td>1<td>{n % 2 or ''}<td>2<td>3<td>4" for n in range(37_000))
    found = parse(framed(f"<form><table>{rows}</table></form><p hidden>Unseen"), options=BLOCKS)
    lines = [f"| r{n} | 1 | {n % 2 or ''} | 2 | 3 | 4 |" for n in range(37_000)]
    assert found.markdown.split("\n") == ["# Menu", "", lines[0], "|" + " --- |" * 6, *lines[1:]]
    assert not found.details


def test_blocks_steps_in_for_a_library_on_a_large_listing():
    found = parse(framed("<pre>" + "<span>x</span> = <span>1</span>\n" * 51_000 + "</pre>"), options=FAST)
    assert "```\n" + "x = 1\n" * 51_000 + "```" in found.markdown
    assert found.details["extractor"] == "blocks"


def test_a_page_that_takes_too_much_memory_keeps_its_lines(monkeypatch):
    def run_out(*_):
        raise MemoryError

    monkeypatch.setattr(reading, "read_outline", run_out)
    table = "<table><tr><td>a<td><td>b\nc<tr><td><td>d</table><script>e</script><ul><li>f<li class=ad>g</ul>"
    found = parse(table + "<i></i>" * 100_000, options=replace(BLOCKS, drop=(".ad",)))
    assert (found.text, found.details["extractor"]) == ("a\t\tb c\n\td\nf", "whole_page")


def test_only_large_html_gets_more_time():
    sources = [source(b"x"), source(bytes(10 << 20)), source(bytes(10 << 20), "application/pdf")]
    assert [ParseLimits().for_page(each).cpu_seconds for each in sources] == [10, 50, 10]


@pytest.mark.parametrize("options", [BLOCKS, FAST, replace(FAST, extractor="trafilatura")], ids=lambda o: o.extractor)
@pytest.mark.parametrize(("mime_type", "encoding"), [(XHTML, "utf-8"), (XHTML, "utf-16"), ("text/html", "iso-8859-2")])
def test_xhtml_has_empty_elements_and_cdata(options, mime_type, encoding):
    markup = (
        f'<?xml version="1.0" encoding="{encoding}"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/>'
        '<script src="a.js" /><style/><script>//<![CDATA[\nwrite("<script/>")//]]></script></head><body>'
        f'<div hidden="hidden"/><textarea/><p>{prose(1)} \u0141\u00f3d\u017a&nbsp;<![CDATA[<b> & co]]></p>'
        '<a href="/next"/></body></html>'
    )
    found = parse(markup.encode(encoding), mime_type, [("Content-Type", mime_type)], options)
    assert " ".join(found.text.split()) == f"{prose(1)} \u0141\u00f3d\u017a <b> & co"
    assert found.link_urls == ["http://site.test/next"]


def test_html_ignores_the_slash():
    assert parse("<p>Seen<div hidden/>Unseen</div><script/>code()</script>", options=BLOCKS).text == "Seen"
