"""Crawls of sites that want a login, judged by what the sites saw."""

import gzip
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import pyarrow.parquet
import pytest

from roundcrawl.settings import Settings
from roundcrawl.web.session_links import signs_out
from tests.simweb.model import Web
from tests.simweb.pages import redirect
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.members import ENVIRONMENT, NOTES, PASSWORD, Members

WAYS_TO_TURN_AWAY = ("redirect", "form", "403", "link")
CLOSED = [f"/staff/{n}" for n in range(12)]


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    web = Web(delay=0)
    sites = {way: Members(web.site(way), way, session_pages=5) for way in WAYS_TO_TURN_AWAY}
    desk = web.site("desk", name="id.club.test", seeded=False)
    sites["sister"] = Members(web.site("sister", name="wiki.club.test"), desk=desk, session_pages=5)
    sites["partly closed"] = Members(web.site("partly closed"), closed=CLOSED)
    stranger = web.site("stranger", seeded=False)
    misled = Members(web.site("misled"), action=stranger.url("/session"))
    with serving(web), pytest.MonkeyPatch.context() as environment:
        for name, value in ENVIRONMENT.items():
            environment.setenv(name, value)
        tables = [members.settings() for members in (*sites.values(), misled)]
        crawl = Crawl(web, tmp_path_factory.mktemp("login"), scope="host", shards=1, site=tables).seed()
        crawl.run()
        yield SimpleNamespace(crawl=crawl, sites=sites, misled=misled, stranger=stranger, documents=crawl.documents())


@pytest.mark.parametrize("case", [*WAYS_TO_TURN_AWAY, "sister"])
def test_a_lapsed_session_is_renewed_and_no_page_is_lost(crawled, case):
    members = crawled.sites[case]
    texts = {url: text for url, text in crawled.documents.items() if url.startswith(members.site.url())}
    assert texts.keys() == members.urls()
    assert all(text.startswith("Story") for text in texts.values())
    assert len(members.posts) == 3


def test_closed_pages_cost_few_sign_ins(crawled):
    members = crawled.sites["partly closed"]
    assert members.urls() <= crawled.documents.keys()
    reasons = crawled.crawl.reasons()
    assert [reasons[members.site.url(target)] for target in CLOSED] == ["http_error"] + ["login"] * (len(CLOSED) - 1)
    assert len(members.posts) <= 5


def test_no_link_to_sign_out_is_followed(crawled):
    assert not [request for request in crawled.crawl.web.log if request.target in ("/account?do=logout", "/bye")]


def test_the_password_goes_to_no_other_site(crawled):
    assert not crawled.crawl.web.seen(crawled.stranger)
    [(reason, detail)] = crawled.crawl.sql("SELECT reason, detail FROM urls WHERE url = ?", crawled.misled.site.url())
    assert reason == "login"
    assert f"would send the password to {crawled.stranger.url('')}" in detail


def test_no_file_holds_a_password_or_a_session_cookie(crawled):
    crawl = crawled.crawl
    crawl.cli("export", "warc", "pages.warc.gz")
    contents = [_readable(path) for path in crawl.folder.rglob("*") if path.is_file()]
    assert sum("member=removed" in content for content in contents) >= 2  # the store's headers, and the export's
    sessions = [session for members in crawled.sites.values() for session in members.sessions]
    for secret in (PASSWORD, quote(PASSWORD, safe=""), *sessions):
        assert not any(secret in content for content in contents)


def test_the_command_shows_and_records_no_secret(tmp_path, monkeypatch):
    """One page puts the session in a redirect to another host of the domain, and one site refuses the password."""
    web = Web(delay=0)
    members = Members(web.site("wiki", name="wiki.club.test"), session_pages=5)
    sister = web.site("sister", name="files.club.test", seeded=False)
    members.site.pages[NOTES[0]] = lambda _: redirect(sister.url(f"/?ticket={[*members.sessions][-1]}"), 302)
    refusing = Members(web.site("refusing"))
    wrong = {"url": refusing.desk.url("/door"), "fields_from_env": {"name": "MEMBER", "word": "OLD_PASSWORD"}}
    secrets = {"OLD_PASSWORD": "0ld-and-wrong", "API_KEY": "k3y-0f-the-crawl"}
    for name, value in (ENVIRONMENT | secrets).items():
        monkeypatch.setenv(name, value)
    with serving(web):
        tables = [members.settings(headers_from_env={"X-Key": "API_KEY"}), refusing.settings(login=wrong)]
        crawl = Crawl(web, tmp_path, scope="host", shards=1, linger_seconds=0, site=tables).seed()
        done = crawl.cli("crawl")
    assert len(crawl.documents()) == len(NOTES)
    assert refusing.posts
    assert any("ticket=" in request.target for request in web.seen(sister))
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    contents = {path: _readable(path) for path in files} | {"output": done.stdout + done.stderr}
    assert any("ASSET_MATERIALIZATION" in content for content in contents.values())  # Dagster's events are searched
    for secret in (PASSWORD, quote(PASSWORD, safe=""), *secrets.values(), *members.sessions):
        assert [place for place, content in contents.items() if secret in content] == []


def _readable(path: Path):
    if path.suffix == ".parquet":
        return repr(pyarrow.parquet.read_table(path).to_pylist())
    return repr(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        *((target, True) for target in ("/logout", "/users/sign_out", "/x.php?action=logout&n=1", "/Logoff.aspx")),
        *((target, True) for target in ("/w?title=Special:UserLogout", "/de/abmelden/", "/session/destroy")),
        *((target, False) for target in ("/why-we-log-out", "/logout-flow", "/catalog/outlet", "/login")),
    ],
)
def test_urls_that_sign_out(target, expected):
    assert signs_out(f"https://site.test{target}") is expected


@pytest.mark.parametrize("host", ["*", "other.test"])
def test_a_login_belongs_to_its_own_domain(host):
    login = {"url": "https://site.test/login", "fields_from_env": {"user": "USER"}}
    with pytest.raises(ValueError, match="within the domain"):
        Settings(site=[{"host": host, "login": login}])
