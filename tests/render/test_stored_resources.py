from itertools import product
from types import SimpleNamespace

import pytest

from roundcrawl.model.records import State, Url
from roundcrawl.model.renders import Render
from roundcrawl.operate.controls import Operator
from roundcrawl.query.connection import connect
from roundcrawl.render.stored_resources import PageResources, StoredResponse
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings import Settings
from roundcrawl.settings.rules import Rules
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.manifests import Stage
from roundcrawl.store.schema import URLS
from roundcrawl.store.store import Store
from tests.support.small_webs import names_in_shards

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


@pytest.mark.parametrize("render", ["auto", "never"])
def test_a_seed_that_another_shards_render_made_known_becomes_a_page(tmp_path, render):
    store, [host] = Store.at(str(tmp_path), Settings(shards=2, render=render)), names_in_shards([1], 2)
    store.create()
    resource = Url.new(f"http://{host}/frame.html", 1, purpose="resource", depth=2)
    files = parquet.write(store, URLS, to_arrow(URLS, [resource], shard=1, round=0), 0)
    store.commit(lambda _: {"round": 0, "files": files, "rules": Rules.of(store.settings)})
    Operator(store).seed([resource.url])
    round_ = open_round(store, fetching=False)
    with Runner(store) as runner:
        for stage, shard in product(Stage, round_.shards):
            runner.run(stage, round_.number, [shard], may_fetch=False)
    with connect(store) as connection:
        assert connection.execute("SELECT purpose FROM urls WHERE url = ?", [resource.url]).fetchall() == [("page",)]
