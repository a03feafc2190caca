"""Ranks: their values, their life in the store, and their effect on a crawl."""

import contextlib
import math
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait

import duckdb
import networkx
import numpy as np
import pytest

from roundcrawl.corpus.ranks.pagerank import LinkGraph
from roundcrawl.fetch.progress import Progress
from roundcrawl.operate import upkeep
from roundcrawl.operate.backup import backup
from roundcrawl.query.connection import connect
from roundcrawl.rounds import ranking
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.loop import run_crawl
from roundcrawl.rounds.observer import Observer
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.manifests import Stage
from roundcrawl.store.schema import RANKS, URLS
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.verify import verify
from tests.extract.samples import BLOCKS, FAST, parse
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, prose, publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.failing_blobs import Snapshots
from tests.support.small_webs import names_in_shards, two_sites


def page(key, menu=(), content=(), nofollow=()):
    links = [
        *(f'<a href="{url}">this</a>' for url in content),
        *(f'<a rel=nofollow href="{u}">it</a>' for u in nofollow),
    ]
    lead = f"<p>The tide came in over the flats, as {' and '.join(links)} had told us that it would by noon.</p>"
    return Reply(article(key, menu, lead=lead))


def pagerank(edges, nodes):
    graph = networkx.DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_weighted_edges_from(edges)
    return {node: score * len(graph) for node, score in networkx.pagerank(graph, tol=1e-12, max_iter=999).items()}


def ranks(crawl):
    return dict(crawl.sql("SELECT url, rank FROM ranks"))


def test_a_random_graph_is_ranked_as_by_networkx():
    rng = random.Random(0)
    edges = [(rng.randrange(250), int(300 * rng.random() ** 3), rng.choice([1.0, 10.0])) for _ in range(2000)]
    with tempfile.TemporaryFile() as file:
        graph = LinkGraph(300, file)
        graph.add(*(np.array([], kind) for kind in (np.int32, np.int32, float)))
        for part in range(3):
            graph.add(*map(np.array, zip(*(edge for edge in edges if edge[0] % 3 == part), strict=True)))
        expected = pagerank(sorted(edges), range(300))  # the heaviest of a pair comes last
        assert dict(enumerate(300 * graph.pagerank())) == pytest.approx(expected, rel=1e-4)
    assert graph.inlinks.sum() == len({edge[:2] for edge in edges})


def test_a_link_is_content_if_the_extractor_kept_it():
    lead = """<p>The tide came in over the flats, as <a href="/both#top">one</a> and <a href="/q?é">two</a> said.</p>
        <pre>return <a href="/code">Tide</a>(noon)</pre>"""
    markup = "<meta charset=windows-1252>" + article("tide", ["/menu", "/both"], lead=lead)
    found = parse(markup.encode("cp1252"), options=BLOCKS)
    places = {url.rpartition("/")[2]: kept for url, kept in zip(found.link_urls, found.links_in_content, strict=True)}
    assert places == {"menu": False, "both": True, "q?%E9": True, "code": True}
    assert parse(markup, options=FAST).links_in_content == [None] * 4
    assert parse(f"{prose('tide', 1)}\n\n[a](/a)", mime_type="text/markdown").links_in_content == [True]


def test_a_crawl_is_ranked_and_its_ranks_last_through_upkeep(store_location, tmp_path):
    web = Web(delay=0, settings={"shards": 2, "extractor": "blocks"})
    one, two = (web.site("a small site", name=name) for name in names_in_shards([0, 1], 2))
    with serving(web):
        home, a, b, c, other = *map(one.url, ["/", "/a", "/b", "/c"]), two.url()
        one.pages["/"] = page("home", ["/", "/a", "/b", "/c", "/missing", "/loop"], ["/old"])
        one.pages["/a"] = page("a", ["/"], [other], nofollow=["/c"])
        one.pages["/b"] = page("b", ["/"], [two.url("/deep/copy")])
        one.pages["/c"] = two.pages["/deep/copy"] = page("c")
        two.pages["/"] = page("other", [home, b])
        for source, target in {"/old": "/older", "/older": "/a", "/loop": "/back", "/back": "/loop"}.items():
            one.pages[source] = Reply(status=301, headers={"Location": target})
        crawl = Crawl(web, tmp_path, store_location).seed(home)
        assert upkeep.rank(crawl.store) == 0
        run_crawl(crawl.store, Progress(), Observer())

        ((c,),) = crawl.sql("SELECT copy_of FROM duplicates")
        edges = [(home, a, 10), (home, b, 1), (home, c, 1), (a, home, 1), (a, other, 10), (b, home, 1), (b, c, 10)]
        assert ranks(crawl) == pytest.approx(pagerank([*edges, (other, home, 1), (other, b, 1)], []), rel=1e-4)
        assert dict(crawl.sql("SELECT url, inlinks FROM ranks")) == {home: 3, a: 1, b: 2, c: 2, other: 1}
        placed = "SELECT target_url, in_content FROM links WHERE source_url IN (?, ?)"
        assert dict(crawl.sql(placed, b, one.url("/old"))) == {
            home: False,
            two.url("/deep/copy"): True,
            one.url("/older"): False,
        }
        number = crawl.store.head().number
        assert (upkeep.rank(crawl.store), crawl.store.head().number) == (5, number)

        # Only the latest links count. A ranking in the middle of a round rewrites no known URL.
        two.pages["/"] = page("other", [a])
        crawl.operator.recrawl([other])
        crawl.run()
        crawl.operator.recrawl(everything=True)
        round_, known = open_round(crawl.store), crawl.store.head().files_of(URLS)
        with Runner(crawl.store) as runner:
            runner.run(Stage.FRONTIER, round_.number, round_.shards)
        assert upkeep.rank(crawl.store) == 5
        assert crawl.store.head().files_of(URLS) == known
        crawl.run()
    expected = pytest.approx(pagerank([*edges, (other, a, 1)], []), rel=1e-4)
    assert ranks(crawl) == expected

    with Runner(crawl.store) as runner:
        runner.settle(crawl.operator.reshard(3))
        assert (ranks(crawl), verify(crawl.store)) == (expected, [])
        assert (upkeep.rank(crawl.store), ranks(crawl)) == (5, expected)
        backup(crawl.store, copy := Store.at(str(tmp_path / "copy")))
        with connect(copy) as connection:
            assert dict(connection.sql("SELECT url, rank FROM ranks").fetchall()) == expected
        runner.settle(crawl.operator.purge(two.host))
    assert crawl.sql("SELECT DISTINCT host FROM internal.ranks") == [(one.host,)]
    upkeep.compact(crawl.store)
    assert ranks(crawl).keys() == crawl.documents().keys()
    assert (sum(ranks(crawl).values()), verify(crawl.store)) == (pytest.approx(4), [])


def test_a_crawl_that_watches_ranks_once_it_is_idle(tmp_path):
    with serving(two_sites()) as web, ThreadPoolExecutor(1) as thread:
        crawl, progress = Crawl(web, tmp_path).seed(), Progress()
        watching = thread.submit(run_crawl, crawl.store, progress, Observer(), watch=True)
        while not crawl.store.head().files_of(RANKS) and not wait([watching], 0.1).done:
            pass
        progress.stop.set()
        watching.result()
    assert ranks(crawl).keys() == crawl.documents().keys() != set()


@pytest.mark.parametrize("control", ["purge", "reshard"])
def test_a_ranking_that_is_overtaken_starts_again(tmp_path, monkeypatch, control):
    with serving(two_sites()) as web:
        crawl = Crawl(web, tmp_path).seed()
        crawl.run()
    write_ranks, rounds = ranking.write_ranks, []

    def overtaken(db, head):
        files = write_ranks(db, head)
        if not rounds:
            with Runner(crawl.store) as runner:
                runner.settle(getattr(crawl.operator, control)(next(iter(web.sites)) if control == "purge" else 5))
        rounds.append(head.round)
        return files

    monkeypatch.setattr(ranking, "write_ranks", overtaken)
    ranking.rank_if_stale(crawl.store)
    assert rounds[1:] == [crawl.store.head().round]
    assert sum(file.rows for file in crawl.store.head().files_of(RANKS)) == len(crawl.documents())
    assert verify(crawl.store) == []


def test_a_ranking_that_is_killed_after_any_write_is_finished_by_the_next(tmp_path):
    with serving(two_sites()) as web:
        crawl = Crawl(web, tmp_path).seed()
        crawl.run(Progress(pages_left=2))
        upkeep.rank(crawl.store)
        before = ranks(crawl)
        crawl.run()
    old, snapshots = ranks(crawl), Snapshots(crawl.store.blobs, tmp_path / "killed")
    upkeep.rank(Store(snapshots, crawl.store.settings))
    new, seen = ranks(crawl), []
    assert before.keys() < new.keys() == crawl.documents().keys()
    for folder in snapshots.taken:
        store = Store.at(str(folder), crawl.store.settings)
        with connect(store) as connection:
            seen.append(dict(connection.sql("SELECT url, rank FROM ranks").fetchall()))
        assert upkeep.rank(store) == len(new)
        with contextlib.chdir(folder), duckdb.connect() as connection:
            connection.execute((folder / "views.sql").read_text())
            assert dict(connection.sql("SELECT url, rank FROM ranks").fetchall()) == pytest.approx(new)
        assert verify(store) == []
    assert (seen[0], seen[-1]) == (old, new) and all(each in (old, new) for each in seen)


def test_ranks_order_first_fetches_and_space_revisits(tmp_path):
    web = Web(delay=0)
    site = web.site("a small site", name="ranked.test")
    hubs, leaves = ["/north", "/south", "/east"], ["/ash", "/birch", "/cedar", "/oak"]
    publish(site, "/", hubs)
    for hub, leaf in zip(hubs, leaves, strict=False):
        publish(site, hub, [leaf, "/oak"])
    for leaf in leaves:
        publish(site, leaf)
    with serving(web):
        crawl = Crawl(web, tmp_path).seed()
        crawl.run(Progress(pages_left=4))
        assert "Ranked 4 documents" in crawl.cli("rank").stderr
        assert sum(ranks(crawl).values()) == pytest.approx(4)
        fetched = [request.target for request in crawl.run() if request.target in leaves]
    assert (fetched[0], sorted(fetched)) == ("/oak", leaves)
    visits = "SELECT priority, next_due_at - last_fetched_at FROM urls WHERE url = ?"
    (oak,), (ash,) = (crawl.sql(visits, site.url(leaf)) for leaf in ("/oak", "/ash"))
    assert oak[0] == pytest.approx((1 + math.log1p(ranks(crawl)[site.url("/oak")])) / 3)
    assert oak[0] > ash[0] and oak[1] < ash[1]
