"""Whatever a page says, its Markdown and each of its chunks render with no element that the page did not have."""

import html
import os
import random
import re
from dataclasses import replace
from functools import partial

import pytest
from markdown_it import MarkdownIt

from roundcrawl.corpus.chunks.cutting import cut
from roundcrawl.extract.layout import parts_of
from roundcrawl.extract.parts import PartKind
from tests.extract.samples import BLOCKS, FAST, URL, parse

PAGES = int(os.environ.get("HOSTILE_PAGES", "150"))  # raise it for a longer search
RENDERERS = [MarkdownIt("commonmark"), MarkdownIt("commonmark").enable(["table", "strikethrough"])]
HOSTILE = [
    *"*_`~[]()<>!#-+=|\\&;:.?\t\n\r\xa0\u2028\u0301\u3002\uff0c\u6a4b",
    *("``", "```", "~~~", "**", "---", "===", "1.", "2)", "1.5", "a_b", "_a_", "&lt;", "| - |", "-|-", "\n\n", "    "),
    *("<img src=x onerror=alert(1)>", "<script>", "<!--", "<?", "<http://x.test>", "[a](b)", "![a](b)", "[a]: b"),
    *("word", "Stop. ", "x" * 30, *" " * 16),
]
MARKUP = [
    *("\n\n", "\n# ", "\n- ", "\n> ", "\n1. ", "\n    ", "\n```\n", "\n\na|b\n-|-\n", "</script>", "-->"),
    *("[a](javascript:go())", "![a](data:text/html,x)", "<javascript:go()>", "[a]\n\n[a]: JAVA&#83;CRIPT:go()\n"),
]
TRUSTING = MarkdownIt("commonmark")
TRUSTING.validateLink = lambda url: True
TARGETS = ["/x", "/a_(b)", "/*a*/_b_/~~c~~", "?[a](b)`<i>|", "#", "mailto:<a> `b`", "javascript:go()"]
INLINE = ["b", "i", "s", "code", "code", "a", "img", "br", "span", "math"]
BOXES = ["h2", "pre", "ul", "ol", "blockquote", "table", "dl"]
# For each token that a renderer can make of more than text and line breaks, the tags that call for it.
CAUSES = {
    **{"strong": {"b", "dl"}, "em": {"i"}, "s": {"s"}, "link": {"a"}, "image": {"img"}},
    "code_inline": {"code", "pre", "math"},
    **{"heading": {"h2"}, "fence": {"pre"}, "bullet_list": {"ul"}, "ordered_list": {"ol"}, "list_item": {"ul", "ol"}},
    **{"blockquote": {"blockquote"}, **{name: {"table"} for name in ("table", "thead", "tbody", "tr", "th", "td")}},
}
PLAIN = {"paragraph", "inline", "text", "text_special", "softbreak", "hardbreak"}


class HostilePage:
    """Each page has few kinds of element, so that one of another kind stands out."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.signs = rng.sample(HOSTILE, rng.choice([3, 8, 30]))
        self.inline_tags, self.box_tags = rng.sample(INLINE, rng.randrange(5)), rng.sample(BOXES, rng.randrange(4))
        self.markup = self.blocks(4)

    def text(self):
        return "".join(self.rng.choices(self.signs, k=self.rng.choice([1, 1, 2, 5, 25])))

    def inline(self, depth=2):
        pieces = []
        for _ in range(self.rng.randint(1, 3)):
            tag = self.rng.choice([None, *self.inline_tags]) if depth else None
            target = html.escape(self.rng.choice(TARGETS))
            if tag is None:
                pieces.append(html.escape(self.text()))
            elif tag == "math":
                pieces.append(f'<math alttext="{html.escape(self.text())}"></math>')
            elif tag in ("img", "br"):
                pieces.append(f'<{tag} src="{target}" alt="{html.escape(self.text())}">')
            else:
                pieces.append(f'<{tag} href="{target}">{self.inline(depth - 1)}</{tag}>')
        return "".join(pieces)

    def blocks(self, depth):
        return "".join(self.block(depth) for _ in range(self.rng.randint(1, 2)))

    def block(self, depth):
        match tag := self.rng.choice(["p", *self.box_tags]) if depth else "p":
            case "ul" | "ol":
                inner = "".join(f"<li>{self.blocks(depth - 1)}</li>" for _ in range(self.rng.randint(1, 2)))
            case "blockquote":
                inner = self.blocks(depth - 1)
            case "table":
                inner = "".join(f"<tr><th>{self.inline()}<td>{self.block(depth // 3)}" for _ in range(3))
            case "dl":
                inner = f"<dt>{self.inline()}<dd>{self.blocks(depth - 1)}"
            case _:
                inner = self.inline()
        start = self.rng.choice([1, 1, 9, 100])
        return f'<{tag} start={start} data-lang="{html.escape(self.text())}">{inner}</{tag}>'


def kinds_of(tokens):
    for token in tokens:
        yield token.type.removesuffix("_open").removesuffix("_close")
        yield from kinds_of(token.children or ())


def assert_has_only(tags, page, seed):
    allowed = PLAIN | {kind for kind, causes in CAUSES.items() if not causes.isdisjoint(tags)}
    limit = random.Random(seed).choice([20, 45, 100, 300])
    chunks = [chunk.markdown for chunk in cut(URL, parts_of(vars(page)), limit)]
    for lacking in ("part_details", "layout"):  # as a store of format 2 has the page
        assert [chunk.markdown for chunk in cut(URL, parts_of(vars(page) | {lacking: None}), limit)] == chunks, seed
    for text in {page.markdown, *chunks}:
        for renderer in RENDERERS:
            assert not set(kinds_of(renderer.parse(text))) - allowed, (seed, limit, text)


def test_blocks_writes_only_the_elements_of_the_page():
    for seed in range(4 * PAGES):
        page = HostilePage(seed)
        found = parse(page.markup, options=replace(BLOCKS, keep=("body",) if seed % 4 else ()))
        assert_has_only([*page.inline_tags, *page.box_tags], found, seed)


@pytest.mark.parametrize("extractor", ["trafilatura", "fast"])
def test_the_libraries_give_only_paragraphs(extractor):
    for seed in range(PAGES // 2):
        assert_has_only([], parse(HostilePage(seed).markup, options=replace(FAST, extractor=extractor)), seed)


def test_plain_text_gives_only_paragraphs_headings_and_code():
    for seed in range(2 * PAGES):
        page = HostilePage(seed)
        found = parse("".join(page.text() for _ in range(12)), "text/plain")
        kinds = {part.kind for part in parts_of(vars(found))}
        tags = [tag for tag, kind in (("h2", PartKind.HEADING), ("pre", PartKind.CODE)) if kind in kinds]
        is_markdown = found.has_rich_markdown  # by chance, it has a heading and another sign of Markdown
        assert_has_only([*INLINE, *BOXES] if is_markdown else tags, found, seed)


def test_a_csv_file_gives_only_a_table():
    for seed in range(PAGES):
        page = HostilePage(seed)
        assert_has_only(["table"], parse(",".join(page.text() for _ in range(12)), "text/csv"), seed)


def test_a_markdown_file_gives_no_raw_html_and_no_link_to_a_script():
    """Its own HTML, such as that of a hostile page, is mixed with what Markdown reads as markup."""
    for seed in range(3 * PAGES):
        page = HostilePage(seed)
        makers = [page.text, page.text, page.inline, partial(page.block, 2), partial(page.rng.choice, MARKUP)]
        found = parse("".join(page.rng.choice(makers)() for _ in range(12)), "text/markdown")
        assert_has_only([*INLINE, *BOXES], found, seed)
        rendered = TRUSTING.render(found.markdown)
        assert not re.search(r'<(a href|img src)="(?!http://|mailto:|")', rendered), (seed, rendered)
