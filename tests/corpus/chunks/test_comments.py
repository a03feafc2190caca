"""What a new comment does to the feeds."""

import roundcrawl
from tests.extract.test_comments import ARTICLE, STYLES, comments, post
from tests.simweb.model import Reply, Web
from tests.simweb.pages import prose
from tests.simweb.server import serving
from tests.support.crawling import Crawl

NOTICE = (
    "<p>Every post on this blog is checked by the harbour master before it appears, and again after each storm.</p>"
)
NEW = STYLES["blog"].format(id="c4", name="Di", age="now", words="The outer one.", replies="")


def test_a_new_comment_is_one_event_in_each_feed(tmp_path):
    web = Web(delay=0)
    site, paths = web.site("a blog"), ["/ant", "/bee", "/cow", "/dog", "/eel"]

    def publish(age, more):
        for path in paths:
            article = f"<h1>{path[1:]}</h1>{prose(path)}{NOTICE}"
            site.pages[path] = Reply(post(comments(age=age) + more * (path == "/ant"), article))
        site.pages["/one"] = Reply(post(comments(), ARTICLE))
        site.pages["/one-again"] = Reply(post(comments() + NEW, ARTICLE))

    with serving(web):
        crawl = Crawl(web, tmp_path, extractor="blocks", linger_seconds=0)
        publish("3 days ago", "")
        crawl.seed(*map(site.url, [*paths, "/one", "/one-again"]))
        crawl.run()
        last, last_chunk = (list(feed(crawl.location))[-1] for feed in (roundcrawl.changes, roundcrawl.chunk_changes))
        publish("4 days ago", NEW)
        crawl.operator.recrawl(map(site.url, paths))
        crawl.run()
    url = site.url("/ant")
    assert crawl.sql("SELECT url FROM duplicates") == [(site.url("/one-again"),)]
    [change] = roundcrawl.changes(crawl.location, last.cursor, text=True, diff=True)
    assert (change.url, change.reason) == (url, "changed")
    assert "harbour master" not in change.text, "the template is cut out"
    assert change.comments.endswith("## Di\n\nThe outer one.")
    assert [line for line in change.diff.splitlines() if line[0] in "+-" and line[1:]] == ["+## Di", "+The outer one."]
    [chunk] = roundcrawl.chunk_changes(crawl.location, last_chunk.cursor)
    assert (chunk.op, chunk.link, chunk.headings, chunk.is_comment) == ("upsert", f"{url}#c4", ["Di"], True)
    links = crawl.sql("SELECT link FROM chunks WHERE url = ? AND is_comment ORDER BY position", url)
    assert links == [(f"{url}#c{number}",) for number in range(1, 5)]
    assert crawl.sql("SELECT count(*) > 0 FROM chunks WHERE url = ? AND NOT is_comment", url) == [(True,)]
