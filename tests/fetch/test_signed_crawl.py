"""A signed crawl, as a site's own verifier sees it."""

import pytest
from http_message_signatures import InvalidSignature

from crawl_cli.main import main
from tests.render.apps import loading, shell, story
from tests.simweb.model import Reply
from tests.simweb.pages import article, publish, redirect, robots, urlset
from tests.support.members import ENVIRONMENT, Members
from tests.support.programs import require
from tests.support.signatures import PEM, signing_settings, verify


def test_every_request_is_signed_and_the_store_has_no_trace_of_the_key(web, start, tmp_path, monkeypatch, capsys):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    site, club = web.site("books", name="xn--bcher-kva.test"), Members(web.site("club"))
    outside = web.site("outside", seeded=False)
    publish(site, "/", ["/old", outside.url("/checked")])
    robots(site, f"Sitemap: {site.url('/map.xml')}")
    site.pages |= {"/old": redirect("/new"), "/map.xml": Reply(urlset([site.url("/listed")]), type="application/xml")}
    crawl = start(scope="host", check_links=True, site=[club.settings()], **signing_settings(tmp_path))
    crawl.run()
    publish(site, "/tried")
    assert main(crawl.command("try", site.url("/tried"))[1:]) == 0

    targets = {"/robots.txt", "/old", "/new", "/map.xml", "/listed", "/checked", "/door", "/session", "/tried"}
    assert targets <= {request.target for request in web.log}
    for request in web.log:
        verify(request.headers)
        with pytest.raises(InvalidSignature):
            verify(request.headers | {"host": f"other.test:{web.port}"})
    stored = b"".join(path.read_bytes() for path in (tmp_path / "store").rglob("*") if path.is_file())
    assert (PEM.splitlines()[1] in stored, b"key.pem" in stored) == (False, False)

    web.log.clear()
    monkeypatch.chdir(tmp_path / "store")  # away from the settings file
    for words in (["crawl"], ["try", site.url()]):
        assert main([*words, "--store", crawl.location]) == 2
        assert "signing_key_file" in capsys.readouterr().err
    assert web.log == []


def test_pages_that_refused_a_stranger_are_fetched_once_the_crawl_signs(web, start, tmp_path):
    site = web.site("guarded")
    page = Reply(article("guarded"))
    site.pages["/"] = lambda request: page if "signature" in request.headers else Reply("No", 403)
    crawl = start()
    crawl.run()
    assert not crawl.documents()
    crawl.configure(**signing_settings(tmp_path))
    crawl.run()
    assert crawl.documents().keys() == {site.url()}


def test_a_script_cannot_replace_the_signature(web, start, tmp_path):
    require("chromium")
    site = web.site("app")
    forged = dict.fromkeys(("Signature", "Signature-Input", "Signature-Agent"), "forged")
    site.pages |= {"/": shell(code=loading(f"'/text', {{headers: {forged}}}")), "/text": story("app")}
    start(render="always", render_seconds=120, **signing_settings(tmp_path)).run()
    assert "/text" in {request.target for request in web.log}
    for request in web.log:
        verify(request.headers)
