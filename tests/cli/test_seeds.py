"""What `seed` and `crawl` say of seeds that they cannot take as they are."""

import pytest

from crawl_cli.main import main
from tests.simweb.model import Reply, Web
from tests.simweb.pages import home, publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl


def test_a_list_that_is_read_in_part_gives_its_other_seeds_and_fails_the_command(tmp_path):
    web = Web(delay=0)
    site = web.site("shop")
    home(site, [])
    (tmp_path / "seeds.csv").write_bytes(f"url\r\nhttps://espa\u00f1a.test/\r\n{site.url()}\r\n".encode("cp1252"))
    crawl = Crawl(web, tmp_path, shards=1)
    with serving(web):
        for command in ("seed", "crawl"):
            done = crawl.cli(command, "--seeds", "seeds.csv", status=1)
            assert "seeds.csv: line 2: " in done.stderr
            assert "save the list as UTF-8" in done.stderr
    assert crawl.sql("SELECT DISTINCT url FROM internal.seeds") == [(site.url(),)]
    assert crawl.documents().keys() == {site.url()}


def test_dropped_credentials_are_mentioned_and_never_shown(web, tmp_path, capsys):
    crawl = Crawl(web, tmp_path)
    assert main(crawl.command("seed", "https://ada:hunter2@a.test")[1:]) == 0
    assert main(crawl.command("seed", "ada:hunter2@a.test")[1:]) == 2
    said = "".join(capsys.readouterr())
    assert "The user name and password of https://a.test/ were dropped" in said
    assert "hunter2" not in said


def test_the_sitemaps_of_a_saved_index_are_read_as_sitemaps(tmp_path):
    web = Web(delay=0)
    site = web.site("shop")
    publish(site, "/listed")
    site.pages["/part.xml"] = Reply(f"<urlset><url><loc>{site.url('/listed')}</loc></url></urlset>", type="text/xml")
    index = tmp_path / "index.xml"
    index.write_text(f"<sitemapindex><sitemap><loc>{site.url('/part.xml')}</loc></sitemap></sitemapindex>")
    with serving(web):
        crawl = Crawl(web, tmp_path, shards=1)
        assert main(crawl.command("seed", "--seeds", index)[1:]) == 0
        crawl.run()
    assert crawl.documents().keys() == {site.url("/listed")}


@pytest.mark.parametrize(
    "words", [("seed", "\u6708" * 100), ("seed", "--seeds", "~no-such-user/seeds.txt"), ("import", "x" * 300)]
)
def test_a_word_that_cannot_name_a_file_is_a_mistake_like_any_other(web, tmp_path, words):
    assert main(Crawl(web, tmp_path).command(*words)[1:]) == 2


def test_a_seed_that_is_withdrawn_before_its_round_is_not_said_to_be_waiting(web, tmp_path, capsys):
    crawl = Crawl(web, tmp_path)
    for command, is_waiting in (("seed", True), ("unseed", False), ("seed", True)):
        for name in (command, "explain"):
            assert main(crawl.command(name, "https://a.test/")[1:]) == 0
        assert ("It is in the inbox" in capsys.readouterr().out) == is_waiting
