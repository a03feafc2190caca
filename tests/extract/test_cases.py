"""Each page in cases/ gives the Markdown in the file beside it. To add a case, add the two files."""

from dataclasses import replace
from pathlib import Path

import pytest

from roundcrawl.extract.commonmark import parse_markdown
from roundcrawl.extract.layout import parts_of
from roundcrawl.extract.page import build_page
from roundcrawl.extract.parts import Part, PartKind
from roundcrawl.extract.records import Content
from tests.extract.samples import BLOCKS, parse, source

PAGES = sorted(Path(__file__).with_name("cases").glob("*/*.html"))
# By folder. In writing/, `keep` takes the whole body, so that the model has no say.
OPTIONS = {"choosing": BLOCKS, "writing": replace(BLOCKS, keep=("body",))}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_page_gives_its_markdown(path):
    page = parse(
        path.read_bytes(), headers=[("Content-Type", "text/html; charset=utf-8")], options=OPTIONS[path.parent.name]
    )
    assert page.markdown + "\n" == path.with_suffix(".md").read_text(encoding="utf-8")
    written, parsed = parts_of(vars(page)), parse_markdown(page.markdown)
    assert [(part.markdown, part.level, part.code_lines) for part in written] == [
        (part.markdown, part.level, part.code_lines) for part in parsed
    ]


def test_an_extractor_may_give_markdown_alone():
    markdown = (
        "\nTides\r\n===\nSee [the *table*][t]\nof <b>.\n\n[t]: /t\n\n\n- a\n\n  ~~~\n  # b\n  ~~~\n\n|c|d|\n|-|-|\n|1||"
    )
    page = build_page(source(b"", "text/x-own"), Content(markdown=markdown))
    assert parts_of(vars(page)) == [
        Part("Tides", "Tides\n===", PartKind.HEADING, 1),
        Part("See the table of <b>.", "See [the *table*][t]\nof <b>.\n\n[t]: /t"),
        Part("a\n# b", "- a\n\n  ~~~\n  # b\n  ~~~", PartKind.CODE, code_lines=((2, 5),)),
        Part("c\td\n1\t", "|c|d|\n|-|-|\n|1||", PartKind.TABLE),
    ]
    assert not page.takes_template
