"""What a host repeats is left out from the first commit on, and learning it makes no event."""

import shutil

from roundcrawl.operate import upkeep
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.upkeep.verify import verify
from tests.durability.kept_store import DATA, kept_web
from tests.simweb.model import Reply
from tests.simweb.pages import prose, publish
from tests.support.crawling import Crawl

TREES = ("Alder", "Birch", "Cedar", "Damson", "Elm", "Fir", "Gum")


def page(title, body, token=0):
    return Reply(f"<title>{title}</title><!-- {token} --><main>{body}</main>")


def story(tree, notice="notice", token=0):
    return page(
        tree, f"<h1 id=top>{tree}</h1><h2>Notice</h2>{prose(notice, 2)}<h2 id=own>Usage</h2>{prose(tree)}", token
    )


def start_of(key):
    return prose(key)[3:60]


def test_pages_are_judged_on_their_own_text(web, start):
    stories, book, jobs, drafts = (web.site(name) for name in ("stories", "book", "jobs", "drafts"))
    stories.pages |= {f"/{tree}": story(tree) for tree in TREES}
    book.pages |= {
        f"/part-{n}": page(
            "Book", f"{prose('blurb', 20)}{prose(f'part {n}', 1)}<a href=/part-{min(n + 1, 59)}>Next</a>"
        )
        for n in range(60)
    }
    jobs.pages |= {
        f"/{tree}": page(tree, f"<h1>{tree}</h1><p>We fell the {tree}.</p>{prose('firm', 6)}") for tree in TREES
    }
    drafts.pages |= {f"/{n}": page("Draft", f"{prose('draft', 6)}<p>Seen {n} times.</p>") for n in range(7)}
    for site in (stories, book, jobs, drafts):
        publish(site, "/", ["/part-0"] if site is book else list(site.pages))
    crawl = start(extractor="blocks", scope="host")
    crawl.run()

    documents = crawl.documents()
    [(markdown, anchors)] = crawl.sql(
        "SELECT markdown, heading_anchors FROM internal.pages WHERE url = ?", stories.url("/Elm")
    )
    assert markdown.startswith(f"# Elm\n\n## Usage\n\n{start_of('Elm')}")
    assert anchors == ["top", "own"]
    assert documents[book.url("/part-59")].startswith(start_of("part 59"))
    assert [documents.get(jobs.url(f"/{tree}")) for tree in TREES] == [
        f"{tree}\n\nWe fell the {tree}." for tree in TREES
    ]
    [kept] = [text for url, text in documents.items() if url.startswith(drafts.url()) and url != drafts.url()]
    assert kept.startswith(start_of("draft"))
    assert {reason for _, _, reason in crawl.feed()} == {"new"}


def test_only_a_change_to_its_own_text_or_a_reprocess_makes_an_event(web, start):
    site = web.site("stories")
    site.pages |= {f"/{tree}": story(tree) for tree in TREES}
    early, late = site.url("/Alder"), site.url("/Elm")
    publish(site, "/", ["/Alder"])
    crawl = start(extractor="blocks", scope="host")
    crawl.run()
    crawl.seed(*(site.url(f"/{tree}") for tree in TREES)).run()
    assert [start_of("notice") in crawl.documents()[url] for url in (early, late)] == [True, False]

    def events_after(**changes):
        cursor = crawl.cursor()
        site.pages |= {f"/{tree}": story(tree, **changes) for tree in TREES}
        crawl.operator.recrawl([site.url(f"/{tree}") for tree in TREES])
        assert len(crawl.run()) >= len(TREES)
        return crawl.feed(cursor)

    assert events_after(token=1) == []
    assert start_of("notice") in crawl.documents()[early]
    cursor = crawl.cursor()
    reprocess(crawl)
    assert crawl.feed(cursor) == [("upsert", early, "reprocessed")]
    assert start_of("notice") not in crawl.documents()[early]
    assert events_after(notice="another notice") == []
    assert verify(crawl.store) == []


def test_a_store_of_format_1_gets_markdown_with_no_request(tmp_path):
    shutil.copytree(DATA / "store-format-1", tmp_path / "store")
    crawl = Crawl(kept_web(), tmp_path, extractor="blocks")
    assert crawl.sql("SELECT DISTINCT markdown FROM documents") == [(None,)]
    cursor = crawl.cursor()
    reprocess(crawl)
    rows = crawl.sql("SELECT url, markdown, text FROM documents")
    assert all(text and markdown.endswith(text[-40:]) for _, markdown, text in rows)
    assert {url for _, url, _ in crawl.feed(cursor)} == {url for url, _, _ in rows}
    assert verify(crawl.store) == []


def reprocess(crawl):
    with Runner(crawl.store) as runner:
        upkeep.reprocess(runner, crawl.operator)
