"""The setting `use` on pages that are rendered."""

import pytest

from tests.render.apps import loading, shell, showing, story, targets
from tests.simweb.model import Reply
from tests.simweb.pages import prose

pytestmark = pytest.mark.slow

NOAI = "<meta name=robots content=noai>"


def test_a_shell_a_script_data_or_a_frame_may_refuse_a_use(web, start):
    site = web.site("app")
    site.pages |= {
        "/.well-known/tdmrep.json": Reply('[{"location": "/reserved", "tdm-reservation": 1}]'),
        "/open": shell(code=loading("'/open.json'")),
        "/open.json": story("open"),
        "/tagged": shell(code=f"document.head.innerHTML += '{NOAI}'; {showing('tagged')}"),
        "/routed": Reply(NOAI + shell(code=showing("routed")).body),
        "/by-file": shell(code=loading("'/reserved.json'")),
        "/by-header": shell(code=loading("'/refusing.json'")),
        "/refusing.json": story("data", **{"tdm-reservation": "1"}),
        "/framing": Reply(shell(code=showing("framing")).body + "<iframe src=/frame></iframe>"),
        "/frame": Reply(f"{NOAI}<p>Framed words</p>{prose('frame')}"),
    }
    refused = list(map(site.url, ("/reserved#/a", "/tagged", "/routed#/a", "/by-file", "/by-header")))
    kept = [site.url("/open"), site.url("/framing")]
    crawl = start(*refused, *kept, render="auto", use=["ai-input"], scope="seeds")
    assert not [target for target in targets(crawl.run(), site) if "reserved" in target]
    assert crawl.reasons().items() >= (dict.fromkeys(refused, "use") | dict.fromkeys(kept)).items()
    assert "Framed words" not in crawl.documents()[site.url("/framing")]
    stored = crawl.sql("SELECT url FROM internal.responses UNION SELECT url FROM internal.rendered")
    assert {url for (url,) in stored} == {*kept, site.url("/open.json")}

    cursor = crawl.cursor()
    site.pages["/open.json"] = story("open", **{"X-Robots-Tag": "noai"})
    crawl.operator.recrawl(kept[:1])
    crawl.run()
    assert crawl.feed(cursor) == [("delete", kept[0], "use")]
