"""What a store does to the folder that it is in, and who else on the machine can read it."""

import os
from pathlib import Path

import pytest

from roundcrawl.query.views import create_store
from tests.simweb.pages import publish
from tests.support.crawling import Crawl


@pytest.fixture(autouse=True)
def _usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def open_to_all(folder):
    """The files that another user can read, who may enter the folder's parent."""
    files = [file for file in folder.rglob("*") if file.is_file() and file.stat().st_size]
    assert files
    return {
        file.name
        for file in files
        if file.stat().st_mode & 0o004
        if all(parent.stat().st_mode & 0o001 for parent in file.parents if parent.is_relative_to(folder))
    }


def test_what_was_crawled_with_credentials_stays_its_owners(web, start, command, tmp_path, monkeypatch):
    site = web.site("intranet")
    publish(site, "/")
    crawl = start(shards=1)
    store = Path(crawl.location)
    create_store(crawl.store)
    assert len(open_to_all(store)) > 2

    monkeypatch.setenv("TOKEN", "Bearer made-up-7f3a9c1e55")
    crawl.configure(site=[{"host": site.host, "headers_from_env": {"Authorization": "TOKEN"}}])
    crawl.run()
    crawl.configure(site=[])
    crawl.operator.recrawl(everything=True)
    crawl.run()
    assert crawl.documents()
    assert open_to_all(store) == {"views.sql", "roundcrawl-private"}

    command(crawl, "backup", tmp_path / "copy")
    assert open_to_all(tmp_path / "copy") == set()
    restored = Crawl(web, tmp_path, str(tmp_path / "copy"))
    for kind in ("jsonl", "parquet", "warc", "delta"):
        command(restored, "export", kind, tmp_path / "out" / kind)
    command(restored, "report", "--output", tmp_path / "out/report.html")
    assert open_to_all(tmp_path / "out") == set()


def test_a_views_sql_of_the_users_is_never_replaced(web, command, tmp_path):
    crawl, mine = Crawl(web, tmp_path), tmp_path / "project/views.sql"
    mine.parent.mkdir()
    mine.write_text("-- my own views\n")
    refused = command(Crawl(web, tmp_path, str(mine.parent)), "seed", "http://site.test/", status=2)
    assert "views.sql exists" in refused.err

    command(crawl, "seed", "http://site.test/")
    assert "views.sql exists" in command(crawl, "backup", mine.parent, status=2).err
    assert list(mine.parent.iterdir()) == [mine]

    mine = mine.rename(Path(crawl.location, "views.sql"))
    command(crawl, "block", "site.test", "--reason", "a test")
    assert mine.read_text() == "-- my own views\n"
