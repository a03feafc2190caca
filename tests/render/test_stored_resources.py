from types import SimpleNamespace

import pytest

from roundcrawl.model.records import State, Url
from roundcrawl.model.renders import Render
from roundcrawl.render.stored_resources import PageResources, StoredResponse
from roundcrawl.settings import Settings

DATA = "https://api.wiki.test/me.json"
LOGIN = {"host": "www.wiki.test", "login": {"url": "https://www.wiki.test/in", "fields_from_env": {"pass": "PASS"}}}


def answer(site=(), **known):
    response = StoredResponse(0, "application/json", (("Access-Control-Allow-Origin", "*"),), b"{}")
    stored = SimpleNamespace(url={DATA: Url.new(DATA, 0, **known)}.__getitem__, response=lambda _: response)
    render = Render(1, "https://other.test/", "other.test", 0, 0)
    return PageResources(stored, render, Settings(site=list(site))).answer(DATA, is_script=False)


@pytest.mark.parametrize("secrets", [LOGIN, {"host": "api.wiki.test", "headers_from_env": {"X-Key": "KEY"}}])
def test_what_was_fetched_with_secrets_is_not_shared_with_every_origin(secrets):
    assert answer(state=State.FETCHED, answer_hash="a").body == b"{}"
    assert answer([secrets], state=State.FETCHED, answer_hash="a") is None


def test_a_redirect_whose_visit_was_put_off_is_not_followed_to_its_reason():
    assert answer(state=State.REDIRECTED, reason="robots_unavailable", detail="status 503") is None
