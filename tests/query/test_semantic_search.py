"""Runs the example with its real model, on pages of Python's manual."""

import os
import runpy
from pathlib import Path

import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from tests.simweb.model import Reply, Web
from tests.simweb.server import serving
from tests.support.crawling import Crawl

EXAMPLE = Path(__file__).parents[2] / "examples/semantic_search/semantic_search.py"
MANUAL = Path("/usr/share/doc/python3.11/html")
PAGES = ["/tutorial/venv.html", "/library/getpass.html", "/library/colorsys.html"]


def test_the_example_answers_a_question_and_embeds_only_an_edit(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    example = runpy.run_path(EXAMPLE)
    if not os.environ.get("CI"):
        if not MANUAL.exists():
            pytest.skip("python3.11-doc is not installed")
        try:
            example["load_model"]()
        except LocalEntryNotFoundError:
            pytest.skip("the model cannot be downloaded")

    def run(*words):
        example["main"]([*words, "--store", crawl.location, "--index", str(tmp_path / "vectors.db")])
        return capsys.readouterr().out

    web = Web(delay=0, settings={"shards": 1})
    site = web.site("the manual")
    site.pages |= {path: Reply((MANUAL / path[1:]).read_text()) for path in PAGES}
    with serving(web):
        settings = {"scope": "host", "site": [{"host": "*", "max_depth": 0}], "linger_seconds": 0}
        crawl = Crawl(web, tmp_path, extractor="blocks", chunk_characters=1000, **settings)
        crawl.seed(*map(site.url, PAGES)).run()
        assert int(run("update").split()[-1]) > 10
        assert run("ask", "How do I ask for a secret without showing what is typed?").startswith(site.url(PAGES[1]))
        link = run("ask", "How do I remove a library that I installed?").split()[0]
        assert link == site.url(f"{PAGES[0]}#managing-packages-with-pip")

        old, new = "has many more options.", "Herons hunt for fish."
        site.pages[PAGES[0]] = Reply((MANUAL / PAGES[0][1:]).read_text().replace(old, new))
        crawl.operator.recrawl(everything=True)
        crawl.run()
    assert run("update") == "Chunks embedded: 1\n"
    assert "Herons hunt" in run("ask", "What does a heron eat?").split("\n\n\n")[0]
    assert run("update") == "Chunks embedded: 0\n"
