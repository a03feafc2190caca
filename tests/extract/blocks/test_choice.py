"""Which blocks are kept. A page with its whole expected Markdown belongs in tests/extract/cases/choosing."""

import re
from dataclasses import replace

import numpy as np
import pytest

from roundcrawl.extract.blocks import reading
from roundcrawl.extract.blocks.choosing.measures import Measures
from roundcrawl.extract.blocks.choosing.structure import Selection
from roundcrawl.extract.blocks.cutting.walk import read_outline
from roundcrawl.web.html import Document
from tests.extract.samples import BLOCKS, FAST, parse
from tests.simweb.pages import prose

MENU = '<header><nav><a href="/">Home</a></nav></header>'
FOOTER = "<footer><p>Copyright Example Works.</p></footer>"
CONSENT = (
    '<div id="cmp" role="dialog"><p>We and our partners use cookies to store and read information on your device, '
    "to measure how the site is used and to show advertising that suits you.</p><button>Accept</button></div>"
)


def page(body, options=BLOCKS):
    return parse(f"<!doctype html><title>Story</title>{MENU}{body}{FOOTER}", options=options)


def written(key, paragraphs=2):
    return "\n\n".join(re.findall("<p>(.*?)</p>", prose(key, paragraphs)))


@pytest.mark.parametrize(
    ("kind", "words", "is_kept"),
    [
        ("article", "Ferry fares rise for the third time in two years", False),
        ("article", "https://harbour.test/reports/fares-and-tides.pdf", True),
        ("website", "Ferry fares rise for the third time in two years", True),
    ],
)
def test_a_linked_headline_within_an_article_is_a_teaser(kind, words, is_kept):
    story = f"<h1>Story</h1>{prose('start', 3)}<p>Read more: <a href=/fares>{words}</a></p>{prose('end', 3)}"
    found = page(f"<meta property=og:type content={kind}><article>{story}</article>")
    assert (words in found.text) == is_kept
    assert written("end", 3) in found.text


@pytest.mark.parametrize(
    ("paragraphs", "cards", "score", "after", "is_kept"),
    [
        (2, 2, 0.45, "", False),
        (2, 2, 0.6, "", True),
        (2, 2, 0.45, "<h2>Care</h2><p>Wash it by hand.</p>", True),
        (1, 60, 0.45, "", True),
    ],
)
def test_doubtful_teasers_that_end_a_longer_text_are_left_out(paragraphs, cards, score, after, is_kept):
    teasers = "".join(f"<h3><a href=/{n}>Enamel pot {n}</a></h3><p>£{n}.50</p>" for n in range(cards))
    body = f"<h1>Kettle</h1>{prose('kettle', paragraphs)}<h2>Recently viewed</h2>{teasers}{after}"
    outline = read_outline(Document(body.encode(), "text/html; charset=utf-8").tree, {})
    scores = np.array([0.55 if number <= paragraphs else score for number in range(len(outline.blocks))])
    reasons = Selection(outline, Measures(outline), scores, is_article=False).reasons
    assert [not reason for reason in reasons] == [True] * (1 + paragraphs) + [is_kept] * (len(reasons) - 1 - paragraphs)


def test_a_copy_of_the_text_in_one_piece_is_left_out():
    copy = written("story", 6).replace("\n\n", " ")
    found = page(f"<article><h1>Story</h1>{prose('story', 6)}<p>{copy}</p></article>")
    assert found.text == f"Story\n\n{written('story', 6)}"


@pytest.mark.parametrize("lines", [4, 40, 400])
def test_facts_and_a_message_stay_before_a_diff(lines):
    facts = (
        "<table class=commit-info><tr><th>author<td>Ada Marsh<td>2031-03-14 09:15"
        "<tr><th>parent<td><a href=/commit/89b9045598>89b9045598</a></table>"
    )
    diff = "".join(f"<div class=add>+ # Reads the tide of day {n} from the table.</div>" for n in range(lines))
    found = page(
        f"<div class=content>{facts}<div class=commit-subject>Read the tides</div><div class=commit-msg>For ferries."
        f"</div><table class=diff><tr><td>{diff}</table></div>"
        "<div class=sidebar><table><tr><th>Stars<td>12<tr><th>Forks<td>3</table></div>"
    )
    assert found.text.startswith(
        "author\tAda Marsh\t2031-03-14 09:15\nparent\t89b9045598\n\nRead the tides\n\nFor ferries.\n\n+ # Reads"
    )
    assert "Stars" not in found.text


@pytest.mark.parametrize("extractor", ["blocks", "fast", "trafilatura"])
def test_keep_and_drop_decide_before_any_extractor(extractor):
    body = f"<main>{prose('story', 2)}<p class=edit>Edit this page at once.</p></main><aside>Tide <b>high</b> <i>x</i>"
    options = replace(BLOCKS, extractor=extractor, drop=(".edit", "i"), lists_dropped=True)
    unmatched = page(body, replace(options, keep=("#none",)))
    assert unmatched.markdown == written("story")
    assert unmatched.rule_matches == {"keep #none": 0, "drop .edit": 1, "drop i": 1}
    kept = page(body, replace(options, keep=("aside", "nav a")))
    assert kept.markdown == "[Home](http://site.test/)\n\nTide **high**\n\nCopyright Example Works."
    assert {block.reason for block in kept.dropped} == {"outside_keep", "drop"}


def test_each_block_that_is_left_out_has_its_reason():
    body = f"{CONSENT}<main>{prose('story')}<p hidden>Thanks</p><button>Print</button></main>"
    dropped = page(body, replace(BLOCKS, lists_dropped=True)).dropped
    assert [(block.text[:6], block.reason) for block in dropped] == [
        *(("Home", "links"), ("We and", "dialog"), ("Accept", "dialog")),
        *(("Thanks", "hidden"), ("Print", "control"), ("Copyri", "low_score")),
    ]
    assert dropped[1].element == "div#cmp p"


def test_when_blocks_fails_the_page_says_what_stepped_in(monkeypatch):
    monkeypatch.setattr(reading, "read_outline", lambda *_: 1 / 0)
    found = page(prose("story"))
    assert found.text == page(prose("story"), FAST).text
    assert found.details == {"extractor": "fast", "extractor_failure": "blocks: ZeroDivisionError: division by zero"}


@pytest.mark.parametrize(
    ("markup", "extractor"),
    [
        ("<div>" * 100_000, None),
        ("".join(f'<p><font size="{n}" color="#{n:06x}">some words</p>' for n in range(5000)), None),
        ("".join(f"<b id={n}><i id={n}>" for n in range(240)) + "<p>some words" * 2000, None),
        ("<a href=/a>x</a>" * 100_001, None),
    ],
    ids=["nested", "unclosed", "unclosed around many blocks", "many tags"],
)
def test_awkward_pages_keep_their_text(markup, extractor):
    found = parse(f"{markup}<p>{prose('end', 1)}", options=BLOCKS)
    assert found.text.endswith(written("end", 1))
    assert found.details.get("extractor") == extractor


def test_a_manual_keeps_its_heading_and_summary_although_most_of_its_text_is_below_them():
    summary = "<table><tr><th>Type<th>Method<tr><td>int<td><a href=#m0>size()</a></table>"
    members = "".join(f"<h4>m{n}</h4><pre>int m{n}()</pre><div>{prose(f'member {n}', 2)}</div>" for n in range(5))
    text = page(
        '<main><div class="header"><h2>Class Tank</h2></div><div><pre>public class Tank</pre>'
        f'<div class="summary"><h3>Summary</h3>{summary}</div><div class="details">{members}</div></div></main>'
    ).text
    assert text.startswith("Class Tank\n\npublic class Tank\n\nSummary\n\nType\tMethod\nint\tsize()")
