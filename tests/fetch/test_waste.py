"""Running software, whose pages each link to views of themselves that give no document."""

import re
import tomllib
from types import SimpleNamespace

import pytest

from tests.simweb.model import Reply, Web
from tests.simweb.pages import anchors, article, home, prose, publish, redirect
from tests.simweb.server import serving
from tests.support.advice import advice_on
from tests.support.crawling import Crawl

NAMES = [f"{colour}_{tree}" for colour in ("Red", "Grey", "Dark", "Pale", "Wild") for tree in "ABCDEFGHIJKL"]
NOINDEX = '<meta name="robots" content="noindex">'
TOOLS = ["/help", "/talk", "/settings", "/upload", "/search", "/watched"]
VIEWS = {
    "in the query": ("/w?title={}&cmd=edit", "/w?title={}&cmd=log", "/w?title=Special:Links&from={}"),
    "in the path": ("/{}/edit", "/{}/log", "/links/{}"),
}


def wiki(site, views):
    publish(site, "/", ["/recent", *TOOLS, *(f"/{name}" for name in NAMES[::6])])
    site.pages |= {tool: Reply(article(tool, head=NOINDEX)) for tool in TOOLS}
    site.pages["/recent"] = Reply(article("recent changes", ["/Orphan"], head=NOINDEX))
    publish(site, "/Orphan")
    for number, name in enumerate(NAMES):
        edit, log, links = (view.format(name) for view in views)
        publish(site, f"/{name}", [edit, log, links, f"/{NAMES[(number + 1) % len(NAMES)]}"])
        site.pages[edit] = Reply(article(f"the source of {name}", head=NOINDEX))
        site.pages[log] = Reply(article(f"the log of {name}", [edit, f"/{name}"], head=NOINDEX))
        site.pages[links] = Reply("", 403)
    return site


def attachments(site):
    """Each page has a list that says noindex, and only that links to its attachment."""
    publish(site, "/", [f"/{name}" for name in NAMES])
    for name in NAMES:
        publish(site, f"/{name}", [f"/{name}/files"])
        site.pages[f"/{name}/files"] = Reply(article("files", [f"/get/{name}"], head=NOINDEX))
        site.pages[f"/get/{name}"] = redirect(f"/file/{name}", 302)
        publish(site, f"/file/{name}")
    return site


def drafts_first(site):
    home(site, [f"/{name}" for name in NAMES])
    site.pages |= {f"/{name}": Reply(article(name, head=NOINDEX)) for name in NAMES[:30]}
    site.must -= {f"/{name}" for name in NAMES[:30]}
    return site


def code_browser(site):
    """Commits look alike and link to each other, and each has views of other parts of the tree at that commit."""
    ids = [f"{number + 1:x}a1b2c3d4e5f6a7b8" for number in range(100)]
    publish(site, "/", [f"/repo/commit?id={ids[0]}"])
    for number, commit in enumerate(ids):
        views = [f"/repo/tree/{name}?id={commit}" for name in NAMES[:8]]
        links = anchors([*(f"/repo/commit?id={each}" for each in ids[number + 1 : number + 2]), *views])
        title = f"Mend {NAMES[number % 60]} {'again' * (number // 60)}"
        site.pages[f"/repo/commit?id={commit}"] = Reply(f"<title>{title}</title>{links}<main>{prose('diff')}{commit}")
        site.pages |= {view: Reply(f"<title>Tree</title><main>{prose(view, 1)}</main>") for view in views}
        site.must.add(f"/repo/commit?id={commit}")
    return site


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    web = Web(delay=0)
    sites = {case: wiki(web.site(case), views) for case, views in VIEWS.items()}
    sites |= {make.__name__: make(web.site("")) for make in (attachments, drafts_first, code_browser)}
    with serving(web):
        crawl = Crawl(web, tmp_path_factory.mktemp("waste"), scope="host", shards=1).seed()
        first, documents = crawl.run(), crawl.documents()
        crawl.operator.recrawl(host=sites["in the path"].host)
        yield SimpleNamespace(crawl=crawl, sites=sites, first=first, documents=documents, second=crawl.run())


@pytest.mark.parametrize("case", [*VIEWS, "attachments", "drafts_first", "code_browser"])
def test_every_document_is_found(crawled, case):
    site = crawled.sites[case]
    assert {site.url(target) for target in site.must} - crawled.documents.keys() == set()


@pytest.mark.parametrize(("case", "most_wasted"), [*((case, 30) for case in VIEWS), ("code_browser", 200)])
def test_barren_patterns_get_few_requests(crawled, case, most_wasted):
    site = crawled.sites[case]
    assert (
        sum(request.host == site.host and request.target not in site.must for request in crawled.first) <= most_wasted
    )


def test_a_second_pass_is_spent_on_documents(crawled):
    site = crawled.sites["in the path"]
    targets = [request.target for request in crawled.second]
    assert set(targets) >= {*site.must, "/recent"}
    assert len(site.must) >= 0.9 * len(targets)


def test_the_summary_names_an_exclude_that_loses_no_document(web, start):
    site = wiki(web.site("wiki"), VIEWS["in the query"])
    crawl = start(shards=1)
    crawl.run()
    (pattern,) = re.findall(r"exclude = \['(.*)'\]", advice_on(crawl.store))
    assert {target for target in site.pages if not re.search(pattern, target)} == {*site.must, *TOOLS, "/recent"}
    crawl.configure(site=[{"host": site.host, "exclude": ["/o'clock", r"\.bak$"]}])
    advised = tomllib.loads(advice_on(crawl.store).splitlines()[-1])
    assert advised == {"exclude": ["/o'clock", r"\.bak$", pattern]}
