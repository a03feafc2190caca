import random
import re
import unicodedata
from collections import Counter
from pathlib import Path

import pytest

from roundcrawl.corpus.chunks.cutting import cut
from roundcrawl.extract.commonmark import parse_markdown
from roundcrawl.extract.html import HtmlExtractor
from roundcrawl.extract.layout import columns_of, parts_of
from roundcrawl.extract.page import build_page
from roundcrawl.extract.records import Options, Source
from tests.support.chunks import assert_adds_up

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")
URL = "https://example.org/page"
HEADER = "| Name | Size |\n| --- | --- |\n"


def texts(markdown, limit, earlier=()):
    return [chunk.markdown for chunk in cut(URL, parse_markdown(markdown), limit, earlier)]


def test_each_section_has_its_trail_and_the_nearest_anchor():
    markdown = (
        "Before.\n\n# The `*args` of [x](<https://x.example/(a)>)\n\nOne.\n\n## **Bold** \\[1\\]\n\n"
        "```sh\n# no heading\n\n```\n\n### Deep\n\nTwo.\n\n## Größe\n\n\\# nor this"
    )
    parts = parse_markdown(markdown, ["", "bold", "", "größe 2"])
    assert [(chunk.headings, chunk.anchor) for chunk in cut(URL, parts, 2000)] == [
        ((), ""),
        (("The *args of x",), ""),
        (("The *args of x", "Bold [1]"), "bold"),
        (("The *args of x", "Bold [1]", "Deep"), "bold"),
        (("The *args of x", "Größe"), "gr%C3%B6%C3%9Fe%202"),
    ]
    assert "\n\n".join(texts(markdown, 2000)) == markdown
    assert texts("", 100) == []


def paged(pages):
    parts = [part._replace(page=number) for number, page in enumerate(pages, 1) for part in parse_markdown(page)]
    return parts_of(columns_of(None, parts))


def test_a_chunk_lies_on_the_page_that_it_cites():
    pages = ["# Tides\n\nHigh at six.", "Low at noon, or near it. High again by six.", "Calm.\n\n## Winds", "West."]
    assert [(chunk.markdown, chunk.page) for chunk in cut(URL, paged(pages), 26)] == [
        ("# Tides\n\nHigh at six.", 1),
        ("Low at noon, or near it.", 2),
        ("High again by six.", 2),
        ("Calm.", 3),
        ("## Winds", 3),
        ("West.", 4),
    ]
    bare = [f"Only this is on page {number}." for number in range(1, 200)]
    assert [(chunk.page, chunk.markdown) for chunk in cut(URL, paged(bare), 2000)] == list(enumerate(bare, 1))


def test_text_that_flows_on_to_later_pages_keeps_its_chunks():
    def edition(paragraphs):
        return paged("\n\n".join(paragraphs[start : start + 5]) for start in range(0, len(paragraphs), 5))

    paragraphs = [f"Paragraph {number} of the manual." for number in range(200)]
    before = cut(URL, edition(paragraphs), 2000)
    paragraphs[12:12] = [f"Addition {number}." for number in range(7)]
    after = cut(URL, edition(paragraphs), 2000, [chunk.markdown for chunk in before])
    assert [chunk.page for chunk in set(before) - set(after)] == [3]
    assert {chunk.page for chunk in set(after) - set(before)} == {3, 4, 5}
    assert all(chunk.page == paragraphs.index(chunk.markdown.split("\n")[0]) // 5 + 1 for chunk in after)


def test_an_id_follows_the_content_and_is_unique():
    parts = ["## A\n\nOne.", "## B\n\nTwo.", "## A\n\nOne."]
    orders = (parts, [parts[1], parts[0], parts[2]])
    before, after = (cut(URL, parse_markdown("\n\n".join(order)), 100) for order in orders)
    assert len({chunk.chunk_id for chunk in before}) == 3
    assert set(before) == set(after)
    assert cut(f"{URL}2", parse_markdown(parts[0]), 100)[0].chunk_id != before[0].chunk_id


def test_a_long_table_repeats_its_header_where_there_is_room():
    rows = [f"| item {number} | {number} |" for number in range(40)]
    chunks = texts(f"## Sizes\n\n{HEADER}" + "\n".join(rows), 120)
    assert chunks[0].startswith(f"## Sizes\n\n{HEADER}")
    assert all(chunk.startswith(HEADER) and len(chunk) <= 120 for chunk in chunks[1:])
    assert re.findall(r"\| item.*", "\n".join(chunks)) == rows
    wide, wider = f"| {'x ' * 45}| 1 |", f"| {'y ' * 90}| 2 |"
    assert texts(f"{HEADER}{rows[0]}\n{wide}\n{wider}", 100) == [HEADER + rows[0], wide, HEADER + wider]


@pytest.mark.parametrize("prefix", ["", "> ", "  "])
def test_code_is_never_cut(prefix):
    lines = ["````python", *["x = 1", "", "```", "# note"] * 20, "````"]
    code = "\n".join((prefix + line).rstrip() for line in lines)
    lead = f"{prefix}Run it.\n{prefix.strip()}\n" if prefix != "  " else "- Run it.\n\n"
    assert code in texts(f"{lead}{code}\n\nThen stop.", 100)


def test_a_term_or_a_lead_in_stays_with_what_follows():
    filler, code = "Some words here. " * 4 + "End.", "```\nprint('a fairly long line')\n```"
    assert texts(f"{filler}\n\n**Term**\n\nFor example:\n\n{code}", 100) == [
        filler,
        f"**Term**\n\nFor example:\n\n{code}",
    ]


def test_sentences_without_spaces_are_cut_at_their_stops():
    text = "".join(f"これは{number}番目の文です。" for number in range(60))
    chunks = texts(text, 100)
    assert "".join(chunks) == text
    assert all(chunk.endswith("。") and len(chunk) <= 100 for chunk in chunks)


def test_letters_with_no_space_or_stop_keep_their_marks_and_their_cuts():
    rng = random.Random(1)
    text = "".join(rng.choices(["น้ำ", "ที่", "ก", "ษา", "ไท", "รู้", "ซื้อ", "จ"], k=900))
    chunks = texts(text, 100)
    assert "".join(chunks) == text
    assert all(len(chunk) <= 100 and unicodedata.category(chunk[0]) != "Mn" for chunk in chunks)
    assert len(set(texts(f"กก{text}", 100, chunks)) - set(chunks)) <= 2


@pytest.mark.parametrize("page", ["library/stdtypes", "library/datetime", "howto/logging-cookbook", "glossary"])
def test_a_page_of_the_manual_adds_up_and_a_sentence_costs_three_upserts_at_most(page):
    body = (PYTHON_DOCS / f"{page}.html").read_bytes()
    source = Source(URL, body, "text/html", (), Options("roundcrawl", "blocks"))
    found, rng = build_page(source, HtmlExtractor().extract(source)), random.Random(page)
    markdown, chunks = found.markdown, cut(URL, parts_of(vars(found)), 2000)
    assert len(chunks) > 30
    for _ in range(20):
        at = rng.choice([stop.end() for stop in re.finditer(r"[a-z]\.(?= [A-Z]|\n\n)", markdown)])
        markdown = f"{markdown[:at]} This sentence, which is {'very ' * rng.randrange(30)}long, is new.{markdown[at:]}"
        parts = parse_markdown(markdown, found.heading_anchors)
        before, chunks = chunks, cut(URL, parts, 2000, [each.markdown for each in chunks])
        assert 1 <= len(set(chunks) - set(before)) <= 3
    assert_adds_up([chunk.markdown for chunk in chunks], markdown, 2000)


def test_any_text_is_cut_without_loss():
    marks = [
        "\n",
        "\n\n",
        " ",
        "  \n",
        "# ",
        "```",
        "> ",
        "- ",
        "| a |",
        "\n| --- |\n",
        "**",
        ":",
        ". ",
        "\\",
        "\u0301",
    ]
    rng = random.Random(3)
    for _ in range(1500):
        markdown, limit = "".join(rng.choices([*marks, "word", "語。", "x" * 30], k=60)), rng.randrange(20, 90)
        chunks = texts(markdown, limit, texts(markdown[5:], limit))
        assert all(len(chunk) <= limit or "```" in chunk or "|" in chunk for chunk in chunks)
        assert Counter("".join(markdown.split()).replace(">", "")) <= Counter("".join(chunks))
        assert all(chunk.strip() for chunk in chunks)


@pytest.mark.parametrize(
    ("markdown", "chunks"),
    [
        ("Never write `Hi. <img src=x>` here", ["Never write", "`Hi. <img src=x>` here"]),
        ("So `this span is longer than <b> the limit` is", ["So", "`this span is longer than <b> the limit`", "is"]),
        ("Please do read [the guide](/g) soon", ["Please do read", "[the guide](/g) soon"]),
        ("A first sentence. # Not a heading", ["A first sentence.", "\\# Not a heading"]),
        ("A first sentence. 2) Not a list", ["A first sentence.", "2\\) Not a list"]),
        ("- a\n  - some words\n    - is no code", ["- a\n  - some words", "- - - is no code"]),
        (
            "1. The first of these.\n\n   b\n2. ```\n   c\n   ```",
            ["1. The first of these.", "1. b\n2. ```\n   c\n   ```"],
        ),
        ("1. The first of these.\n\n   b\n2. c", ["1. The first of these.", "   b\n2. c"]),
    ],
)
def test_a_chunk_reads_as_it_does_in_its_document(markdown, chunks):
    assert texts(markdown, 24) == texts(markdown, 24, chunks) == chunks
