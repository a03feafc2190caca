"""Pings that arrive while a batch runs."""

import threading
import time

from roundcrawl.fetch.progress import Progress
from roundcrawl.pings.limits import PingLimits
from roundcrawl.pings.submissions import Submissions
from roundcrawl.store.upkeep.verify import verify
from roundcrawl.web.indexnow import read_get
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.pinging import FORGED_KEY, KEY, busy_site, pinging_site, targets
from tests.support.programs import wait_until


def test_a_batch_fetches_pinged_pages_without_ending_and_keeps_their_last_versions(tmp_path):
    web = Web(delay=0.01)
    idle, news, busy = pinging_site(web, "idle.test"), pinging_site(web), busy_site(web, "busy.test")
    with serving(web):
        crawl = Crawl(web, tmp_path, scope="host", round_seconds=3600, checkpoint_seconds=0.2).seed(idle.url())
        crawl.run()
        first_round, submissions = crawl.store.head().round + 1, Submissions(crawl.store, PingLimits())
        running = threading.Thread(target=crawl.seed(news.url(), busy.url()).run, args=[progress := Progress(), 1])
        running.start()
        try:
            wait_until(lambda: {"/a", "/b"} <= set(targets(web, news)) and len(web.seen(busy)) > 4, "the batch")
            logged = len(web.log)
            news.pages |= {"/a": Reply(article("second edition") + "<p>Corrected at noon.</p>"), "/b": Reply("", 410)}
            pinged = {news.url("/a"), news.url("/b"), news.url("/pinged"), idle.url("/a"), idle.url("/pinged")}
            for url, key in [*((url, KEY) for url in pinged), (idle.url("/forged"), FORGED_KEY)]:
                submissions.submit(read_get({"url": url, "key": key}), time.time())
            wait_until(lambda: len([seen for seen in web.log[logged:] if seen.host != busy.host]) == 8, "the pings")
            seen_of_busy = len(web.seen(busy))
            wait_until(lambda: len(web.seen(busy)) > seen_of_busy + 2, "the batch to go on")
        finally:
            progress.stop.set()
            running.join()
        crawl.operator.block(busy.host)
        assert crawl.run() == []  # the next round finds the pings in the inbox, and knows that they are done

    fetched = "SELECT url FROM fetches WHERE round = ? AND purpose = 'page'"
    assert pinged <= {url for (url,) in crawl.sql(fetched, first_round)}
    assert "/forged" not in targets(web, idle)
    documents = crawl.documents()
    assert pinged - documents.keys() == {news.url("/b")}
    assert crawl.sql(
        "SELECT count(*), bool_and(contains(decode(body), 'Corrected')) FROM internal.responses WHERE url = ?",
        news.url("/a"),
    ) == [(1, True)]
    assert [op for op, url, _ in crawl.feed() if url in (news.url("/a"), news.url("/b"))] == ["upsert"]
    assert crawl.sql("SELECT state, count(*) FROM internal.pings GROUP BY 1 ORDER BY 1") == [
        ("accepted", 5),
        ("refused", 1),
    ]
    assert not verify(crawl.store)
