"""Runs the examples of docs/queries.md and docs/feed.md as they are written there."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
QUERIES = dict(re.findall(r"^### ([^\n]+)\n.*?^```sql\n(.*?)^```", (DOCS / "queries.md").read_text(), re.S | re.M))
S, N = "http://shop.example", "http://news.example"
ANSWERS = {
    "Which links are broken, and on which pages?": [
        (f"{S}/missing", 404, [f"{S}/", f"{S}/teapot"]),
        (f"{N}/brief", 410, [f"{N}/"]),
    ],
    "What changed or went away this week?": [(f"{N}/brief", "delete", "gone"), (f"{S}/kettle", "upsert", "changed")],
    "How many pages are there in each language?": [("en", 7), ("de", 1)],
    "Which redirects take more than one hop?": [([f"{S}/old", f"{S}/older", f"{S}/kettle"],)],
    "Which URLs does a sitemap list that no page links to?": [(f"{S}/orphan",)],
    "Which documents have opted out of AI training or text mining?": [(f"{N}/",), (f"{N}/de",)],
    "Which prices have moved since the first round?": [("Kettle", "20", "25")],
    "Which pages describe a product?": [(f"{S}/kettle", "Kettle")],
    "Which text appears on more than one host?": [("Orphan", f"{S}/orphan", f"{N}/wire/story", 1.0)],
    "Which hosts outside the scope are linked to most?": [("elsewhere.example", 2, 1)],
}


@pytest.mark.parametrize("question", sorted(QUERIES.keys() | ANSWERS.keys()))
def test_a_query_gives_its_answer(town, question):
    assert repr(town.crawl.sql(QUERIES[question])).replace(f":{town.shop.port}/", "/") == repr(ANSWERS[question])


def test_the_python_examples_run(town, tmp_path, monkeypatch):
    (tmp_path / "crawl-store").symlink_to(town.crawl.location)
    monkeypatch.chdir(tmp_path)
    names = {}
    for page in ("queries.md", "feed.md", "chunks.md"):
        exec(re.search(r"```python\n(.*?)```", (DOCS / page).read_text(), re.S)[1], names)
    assert (town.shop.url("/teapot"), "Teapot") in names["titles"]
    assert names["index"] == dict(town.crawl.sql("SELECT doc_id, text FROM documents"))
    assert names["chunks"] == dict(town.crawl.sql("SELECT chunk_id, markdown FROM chunks"))
