"""A crawl goes on after a clock that was ahead has been put right."""

import time

import pytest

from roundcrawl.model.records import DAY, HOUR
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.model import Reply
from tests.simweb.pages import home


def test_waits_keep_their_length_when_the_clock_is_set_back(web, start, monkeypatch):
    well, busy, broken = web.site("well"), web.site("busy"), web.site("no robots.txt yet")
    home(well, ["/a"])
    busy.pages["/"] = Reply("", 429, {"Retry-After": str(2 * DAY)})
    broken.pages["/robots.txt"] = Reply("", 503, {"Retry-After": str(HOUR)})
    real = time.time
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: real() + 30 * DAY)
        crawl = start(linger_seconds=0)
        crawl.run()

    assert crawl.run() == []
    assert crawl.store.head().due_at - real() == pytest.approx(HOUR, abs=300)
    waits = dict(crawl.sql("SELECT host, epoch(ready_at) - ? FROM hosts", real()))
    assert waits == pytest.approx({well.host: 0, busy.host: 2 * DAY, broken.host: HOUR}, abs=300)
    assert crawl.sql("SELECT count(*) FROM urls WHERE last_fetched_at > now()") == [(0,)]
    assert crawl.sql("SELECT max(next_due_at) < now() + INTERVAL 30 DAY FROM urls") == [(True,)]

    crawl.operator.recrawl(everything=True)
    assert {well.url(), well.url("/a")} <= {web.sites[each.host].url(each.target) for each in crawl.run()}
    assert len(web.seen(busy)) == 2
    assert verify(crawl.store) == []
