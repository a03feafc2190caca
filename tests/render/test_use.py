"""The setting `use` on pages that are rendered."""

import pytest

from tests.render.apps import shell, targets
from tests.simweb.model import Reply
from tests.simweb.pages import prose

pytestmark = pytest.mark.slow


def test_a_script_may_refuse_a_use_and_the_shell_of_a_reserved_route_is_not_requested(web, start):
    site = web.site("app")
    tag = "document.head.innerHTML += '<meta name=robots content=noai>';"
    site.pages |= {
        "/.well-known/tdmrep.json": Reply('[{"location": "/reserved", "tdm-reservation": 1}]'),
        "/open": shell(code=f"app.innerHTML = `{prose('open')}`"),
        "/tagged": shell(code=f"{tag} app.innerHTML = `{prose('tagged')}`"),
    }
    urls = [site.url(target) for target in ("/reserved#/a", "/tagged", "/open")]
    crawl = start(*urls, render="auto", use=["ai-input"])
    assert "/reserved" not in targets(crawl.run(), site)
    assert crawl.reasons() == dict(zip(urls, ["use", "use", None], strict=True))
    assert crawl.sql("SELECT url FROM internal.responses UNION SELECT url FROM internal.rendered") == [(urls[2],)]
