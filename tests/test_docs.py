import re

import pytest

from roundcrawl.settings import load_settings
from tests.reference import DOCS, pages

MANUAL = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def test_the_reference_is_current():
    assert [name for name, text in pages().items() if (DOCS / name).read_text() != text] == [], "run `make docs`"


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?://|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_example_of_settings_loads(tmp_path):
    (tmp_path / "crawl.toml").write_text(re.search(r"```toml\n(.*?)```", pages()["settings.md"], re.DOTALL)[1])
    assert load_settings(tmp_path / "crawl.toml").delays("www.example.org") == (2, 2)
