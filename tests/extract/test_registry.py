import asyncio
import subprocess
import sys
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import pytest

from roundcrawl.errors import InputError
from roundcrawl.extract.registry import Extractors
from roundcrawl.extract.workers.pool import ParserPool
from roundcrawl.settings.model import DEFAULT_CONTENT
from tests.extract.samples import BUILT_IN, FAST, source


def test_only_what_is_turned_on_is_taken():
    extractors = Extractors(["html", "media"])
    types = ["text/html", "application/xhtml+xml", "video/webm", "application/pdf", "image/png"]
    assert [extractors.kind_of(mime_type) for mime_type in types] == ["html", "html", "media", None, None]


def test_an_unknown_name_is_reported():
    with pytest.raises(InputError, match=r"'pfd'.*pdf"):
        Extractors(["pfd"])


def test_a_missing_extra_is_named(monkeypatch):
    assert metadata.version("pillow")
    monkeypatch.setattr(sys, "path", [])
    with pytest.raises(InputError, match=r'pillow.*pip install "\.\[images\]"'):
        Extractors(["images"])


def test_no_library_is_looked_up_for_a_default_kind_until_it_is_used(monkeypatch):
    monkeypatch.setattr(sys, "path", [])
    assert Extractors(DEFAULT_CONTENT).kind_of("application/pdf") == "pdf"


def test_the_version_follows_what_changes_the_result():
    slow = replace(FAST, extractor="trafilatura")
    variants = [FAST, slow, replace(FAST, fields=(("a", "p"),)), replace(FAST, fields=(("a", "b"),))]
    assert len({BUILT_IN.version("text/html", options) for options in variants}) == 4
    assert metadata.version("trafilatura") in BUILT_IN.version("text/html", slow)
    assert BUILT_IN.version("application/pdf", FAST) == BUILT_IN.version("application/pdf", slow)


def test_the_crawlers_own_process_loads_no_parser():
    program = (
        "import sys, roundcrawl.extract.workers.pool as pool;"
        "pool.Extractors(['html', 'text', 'pdf', 'images', 'media']);"
        "print({'turbohtml', 'trafilatura', 'resiliparse', 'markdown_it', 'pypdfium2', 'unpdf', 'PIL', 'av', 'numpy'}"
        " & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_the_example_plugin_adds_a_type(tmp_path, monkeypatch):
    example = Path(__file__).parents[2] / "examples" / "plugin"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", tmp_path, example], check=True)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "csv/1+0.1.0" in Extractors(["csv"]).version("text/csv", FAST)
    with ParserPool(FAST, ["csv"], 1) as pool:
        page = asyncio.run(pool.parse_page(source("name,site\nAnn,HTTP\nBo,http://Bo.test\n", "text/csv")))
    assert page.text == "name site\nAnn HTTP\nBo http://Bo.test"
    assert (page.link_urls, page.details["rows"]) == (["http://bo.test/"], "3")
