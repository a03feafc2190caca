"""`plan` foretells what `crawl`, `prune` and `reprocess` then do, and `unseed` takes a scope back."""

import json
import shutil
from argparse import Namespace
from pathlib import Path

import pytest

from crawl_cli.main import main
from roundcrawl.operate import text_changes
from roundcrawl.operate.recorded_settings import open_store
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import leases
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.model import Reply, Web
from tests.simweb.pages import home, publish, redirect, robots, urlset
from tests.simweb.server import serving
from tests.support.crawling import Crawl

OLD_PAGES = ["/old/eins", "/old/zwei", "/old/drei"]


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """`door` redirects to `vendor`. /old/eins has a copy, /one, and /print/ has been left out."""
    web = Web(delay=0, settings={"scope": "host", "shards": 2})
    docs, door = web.site("docs", name="docs.test"), web.site("door", name="door.test")
    vendor = web.site("vendor", name="vendor.test", seeded=False)
    home(docs, [*OLD_PAGES, "/print/a", "/print/b", "/kept"])
    publish(docs, "/kept", ["/one"])
    docs.pages["/one"] = docs.pages["/old/eins"]
    door.pages["/"] = redirect(vendor.url())
    home(vendor, ["/blog", "/login"])
    robots(vendor, f"Sitemap: {vendor.url('/map.xml')}")
    vendor.pages["/map.xml"] = Reply(urlset([vendor.url("/blog")]), type="application/xml")
    with serving(web):
        crawl = Crawl(web, tmp_path_factory.mktemp("crawled"), site=[{"host": docs.host, "exclude": ["/print/"]}])
        crawl.seed().run()
        yield Namespace(crawl=crawl, docs=docs, door=door, vendor=vendor)


@pytest.fixture
def crawl(crawled, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(crawled.crawl.location, tmp_path / "store")
    return Crawl(crawled.crawl.web, tmp_path, **crawled.crawl.settings)


@pytest.fixture
def run(crawl, capsys):
    def run(*words, status=0):
        assert main(crawl.command(*words)[1:]) == status
        return capsys.readouterr()

    return run


def files_of(crawl):
    return {path: path.stat().st_mtime_ns for path in Path(crawl.location).rglob("*") if path.is_file()}


def excluded(crawl, purpose="page"):
    return {url for (url,) in crawl.sql("SELECT url FROM urls WHERE state = 'excluded' AND purpose = ?", purpose)}


def test_the_counts_are_what_the_next_crawl_and_prune_do(crawled, crawl, run):
    docs = crawled.docs
    crawl.configure(site=[{"host": docs.host, "exclude": ["/old/"]}])
    files, requests, were_excluded = files_of(crawl), len(crawl.web.log), excluded(crawl)
    plan = json.loads(run("plan", "--json").out)
    assert f"{docs.url('/old/zwei')} (exclude_pattern)" in run("plan").out
    assert "leave out 3 documents" in run("prune").err
    assert (files_of(crawl), len(crawl.web.log)) == (files, requests)

    assert sorted(request.target for request in crawl.run()) == ["/print/a", "/print/b"]
    assert plan["urls_admitted"] == len(were_excluded - excluded(crawl)) == 2
    assert plan["urls_excluded"] == len(excluded(crawl) - were_excluded) == 3
    assert plan["documents_changed"] == 0

    cursor = crawl.cursor()
    assert f"Removed {plan['documents_outside']} documents" in run("prune", "--yes").err
    removed = [("delete", docs.url(target), "out_of_scope") for target in OLD_PAGES]
    assert sorted(crawl.feed(cursor)) == sorted([*removed, ("upsert", docs.url("/one"), "promoted")])
    assert "No document is outside" in run("prune", "--yes").err
    assert verify(crawl.store) == []

    crawl.configure(site=[])
    assert sorted(request.target for request in crawl.run()) == sorted(OLD_PAGES)
    assert docs.url("/old/zwei") in crawl.documents()


def test_prune_records_its_rules_and_acts_under_no_others(crawled, crawl, run):
    before, old_rules = crawl.documents(), crawl.store
    crawl.configure(site=[{"host": crawled.docs.host, "exclude": ["/kept"]}])
    with crawl.store.blobs.try_lease(leases.CRAWL):
        assert "a crawl with another scope" in run("prune", "--yes", status=1).err
    crawl.operator.prune()
    with Runner(old_rules) as runner:
        runner.run_round(fetching=False)
    assert crawl.documents() == before

    run("prune", "--yes")
    assert before.keys() - crawl.documents().keys() == {crawled.docs.url("/kept")}
    crawl.config.unlink()
    assert open_store(crawl.location).store.settings.site[0].exclude == ["/kept"]


def test_a_change_of_text_is_shown_as_a_diff_and_counted(crawled, crawl, run, monkeypatch):
    crawl.configure(
        site=[*crawl.settings["site"], {"host": crawled.vendor.host, "extractor": "blocks", "keep": ["h1"]}]
    )
    plan = json.loads(run("plan", "--json").out)
    example = plan["examples"]["documents_changed"][0]
    assert any(line[0] == "-" and line[1:60] in crawl.documents()[example["url"]] for line in example["diff"])
    monkeypatch.setattr(text_changes, "SAMPLE_DOCUMENTS", 1)
    assert "about 3 documents, of the 3" in run("plan").out
    cursor = crawl.cursor()
    run("reprocess")
    assert plan["documents_changed"] == len(crawl.feed(cursor)) == 3


@pytest.mark.parametrize("named", ["door", "vendor"])
def test_unseed_takes_back_what_a_seed_brought(crawled, crawl, run, named):
    door, vendor = crawled.door, crawled.vendor
    assert f"has these: {vendor.url()}" in run("unseed", vendor.url("/blog"), status=2).err
    assert "leaves out 3 documents" in run("unseed", door.url() if named == "door" else vendor.host).err
    plan, were_excluded = json.loads(run("plan", "--json").out), excluded(crawl)
    crawl.operator.recrawl(everything=True)
    assert vendor.host not in {request.host for request in crawl.run()}
    assert plan["urls_excluded"] == len(excluded(crawl) - were_excluded)
    assert vendor.url("/map.xml") in excluded(crawl, "sitemap")
    run("prune", "--yes")
    assert [url for url in crawl.documents() if vendor.host in url] == []

    crawl.seed(door.url() if named == "door" else vendor.url()).run()
    assert len([url for url in crawl.documents() if vendor.host in url]) == 3


def test_slips_change_nothing_and_are_named(crawled, crawl, run):
    before = files_of(crawl)
    for part in ("http://docs.test/old/", "docs.test/de", "docs.test/?lang=de"):
        assert "roundcrawl prune" in run("purge", part, "--reason", "asked", status=2).err
    assert files_of(crawl) == before
    assert "is not blocked" in run("unblock", "docs.test").err
    assert "is not throttled" in run("throttle", "docs.test", "--delay", "0", "--reason", "over").err
    assert "is not paused" in run("resume").err
    run("block", "http://docs.test/", "--reason", "asked")
    assert "Unblocked" in run("unblock", "docs.test").err
