import re
from collections import Counter

import pytest
from markdown_it import MarkdownIt

from roundcrawl.settings import load_settings
from tests.reference import DOCS, pages

README = DOCS.parent / "README.md"
MANUAL = [README, DOCS.parent / "CHANGELOG.md", DOCS.parent / "CONTRIBUTING.md", *sorted(DOCS.glob("*.md"))]
MARKDOWN = MarkdownIt("commonmark").enable("table")


def local_links(page):
    """The file and the anchor, which may be empty, of each link and image that stays within the repository."""
    for block in MARKDOWN.parse(page.read_text(encoding="utf-8")):
        for token in block.children or []:
            target = token.attrGet("href") or token.attrGet("src")
            if target and "://" not in target:
                path, _, anchor = target.partition("#")
                yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """The anchors that GitHub gives to the page's headings."""
    tokens = MARKDOWN.parse(page.read_text(encoding="utf-8"))
    headings = [tokens[index + 1] for index, token in enumerate(tokens) if token.type == "heading_open"]
    titles = ["".join(token.content for token in heading.children) for heading in headings]
    counts = Counter(re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{slug}-{repeat}" if repeat else slug for slug, count in counts.items() for repeat in range(count)}


def broken_links(page):
    return [
        (path.name, anchor)
        for path, anchor in local_links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]


def test_the_reference_is_current():
    assert [name for name, text in pages().items() if (DOCS / name).read_text() != text] == [], "run `make docs`"


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert broken_links(page) == []


def test_missing_pages_and_anchors_are_noticed(tmp_path):
    (tmp_path / "other.md").write_text("# How `blocks` works?\n\n```sh\n# comment\n```\n")
    (page := tmp_path / "page.md").write_text(
        "# Top\n\n[a](#top) [b](other.md#how-blocks-works) [c](#end) [d](other.md#comment) ![e](gone.png)"
    )
    assert broken_links(page) == [("page.md", "end"), ("other.md", "comment"), ("gone.png", "")]


def test_the_readme_links_to_every_page():
    linked = {path for path, _ in local_links(README)}
    assert [page.name for page in MANUAL if page != README and page.resolve() not in linked] == []


def test_the_example_of_settings_loads(tmp_path):
    (tmp_path / "crawl.toml").write_text(re.search(r"```toml\n(.*?)```", pages()["settings.md"], re.DOTALL)[1])
    assert load_settings(tmp_path / "crawl.toml").delays("www.example.org") == (2, 2)
