"""Small webs, and checks, for the tests of durability."""

from collections import Counter
from itertools import pairwise

from roundcrawl.store.upkeep.verify import verify
from tests.simweb.model import Reply, Web
from tests.simweb.pages import publish
from tests.support.sharding import shard_of


def names_in_shards(owners, shards):
    """A domain for each of `owners`, which that shard owns."""
    unused = [f"site{number}.test" for number in range(40 * shards)]
    return [unused.pop([shard_of(name, shards) for name in unused].index(owner)) for owner in owners]


def catalogue(site, pages):
    """A front page that links to so many others."""
    targets = [f"/{word}" for word in _words(pages)]
    publish(site, "/", targets)
    for target in targets:
        publish(site, target)
    return site


def _words(count):
    return [f"{'bcdfghjklm'[n % 10]}o{'npqrstvwxz'[n // 10 % 10]}e{'bcdfg'[n // 100]}" for n in range(count)]


def two_sites(**options):
    """One in each of two shards. The first has /edited, /gone, /same and /copied, and `revise` changes them."""
    web = Web(delay=0, settings={"shards": 2}, **options)
    first, second = (web.site("a small site", name=name) for name in names_in_shards([0, 1], 2))
    targets = ["/edited", "/gone", "/same", "/copied"]
    publish(first, "/", targets)
    for target in targets:
        publish(first, target)
    publish(second, "/", ["/copy"])
    second.pages["/copy"] = first.pages["/copied"]
    return web


def revise(web):
    first, _ = web.sites.values()
    first.pages["/edited"] = publish(first, "/draft", ["/new"], must=False)
    del first.pages["/draft"]
    publish(first, "/new")
    first.pages["/gone"] = Reply("<h1>Gone</h1>", 410)


def assert_whole(crawl, documents):
    """The store has these documents, the feed has each of them once, and nothing is amiss."""
    assert crawl.documents() == documents
    assert Counter(url for op, url, _ in crawl.feed() if op == "upsert") == Counter(documents.keys())
    assert verify(crawl.store) == []


def rows_by_view(connection):
    """Reads every column of every view."""
    views = connection.execute("SELECT view_name FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal")
    return {view: len(connection.execute(f"FROM {view}").fetchall()) for (view,) in views.fetchall()}


def gaps(requests):
    """From the end of each response to the next request."""
    return [after.start - (before.end or before.start) for before, after in pairwise(requests)]
