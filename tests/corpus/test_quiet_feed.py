"""Noise and a new release make no event, real changes do, and an index that follows the feeds stays whole."""

import random
import shutil
from itertools import product

import pytest

import roundcrawl
from roundcrawl.corpus.chunks.cutting import cut
from roundcrawl.corpus.chunks.ids import with_earlier_ids
from roundcrawl.extract import registry
from roundcrawl.extract.parsing import PageParser
from roundcrawl.extract.parts import Part
from roundcrawl.query.connection import connect
from roundcrawl.query.site_rules import noise_advice
from roundcrawl.store.upkeep.verify import verify
from tests.corpus.test_templates import page, reprocess
from tests.durability.kept_store import DATA, kept_web
from tests.simweb.model import Reply
from tests.simweb.pages import prose, publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl

PAGES = range(8)
COMMENTS = (
    "<section id=comments><ol class=comment-list><li class=comment id=comment-1><b class=comment-author>Ann</b>"
    "<div class=comment-content><p>I have seen those otters too.</p></div></li></ol></section>"
)


def advice_on_noise(store):
    with connect(store) as connection:
        return noise_advice(connection, store.settings)


def revisit(crawl):
    """Return the events of both feeds."""
    cursor, [(chunk_cursor,)] = crawl.cursor(), crawl.sql("SELECT max(cursor) FROM chunk_changes")
    crawl.operator.recrawl(everything=True)
    crawl.run()
    return crawl.feed(cursor), crawl.sql("SELECT op, url FROM chunk_changes WHERE cursor > ?", chunk_cursor)


def assert_feeds_add_up(crawl):
    texts = {change.url: change.text for change in roundcrawl.changes(crawl.location, text=True)}
    assert {url: text for url, text in texts.items() if text is not None} == crawl.documents()
    chunks = {change.chunk_id: change.markdown for change in roundcrawl.chunk_changes(crawl.location)}
    live = {key: markdown for key, markdown in chunks.items() if markdown is not None}
    assert live == dict(crawl.sql("SELECT chunk_id, markdown FROM chunks"))
    assert verify(crawl.store) == []


def test_noise_makes_no_event_and_its_twins_do(web, start):
    rng, news, hall = random.Random(1), web.site("news"), web.site("hall")

    def write(visit, edited=None, priced=None):
        for n in PAGES:
            related = "".join(f"<li><a href=/{k}>Story {k}</a> {prose(k, 1)[3:80]}" for k in rng.sample(PAGES, 3))
            news.pages[f"/{n}"] = page(
                f"Story {n}",
                f"<h1>Story {n}</h1><p>{3 + visit} hours ago, {100 * visit + rng.randint(1, 50)} views</p>"
                f"{prose(n, 3)}<p><img alt=Otter src=/{n}.png?sig={rng.random()}></p>{prose(f'{n} {n == edited}', 2)}"
                f"<h2>Related</h2><ul>{related}</ul><p>Made at 10:0{visit}:17 in 0.{rng.randint(100, 999)} s.</p>"
                f"<data class=price value={n == priced} hidden>{n == priced}</data>",
            )
            seats = f"<p class=seats>{10 * n + visit} seats are left for this evening.</p>"
            hall.pages[f"/{n}"] = page(f"Concert {n}", f"<h1>Concert {n}</h1>{prose(f'concert {n}', 4)}{seats}")

    write(0)
    for site in (news, hall):
        publish(site, "/", list(site.pages))
    rules = [{"host": news.host, "keep": ["main"], "fields": {"price": ".price"}}]
    crawl = start(extractor="blocks", scope="host", site=rules)
    crawl.run()
    assert all(noise in crawl.documents()[news.url("/1")] for noise in ("views", "Related", "Made at"))
    concerts = {hall.url(f"/{n}") for n in PAGES}

    write(1)
    events, chunk_events = revisit(crawl)
    assert {url for _, url, _ in events} == {url for _, url in chunk_events} == concerts
    assert advice_on_noise(crawl.store)[1:] == ["  [[site]]", f'  host = "{hall.host}"', '  drop = ["p.seats"]']

    write(2, edited=3, priced=4)
    events, _ = revisit(crawl)
    assert {url for _, url, _ in events} == concerts | {news.url("/3"), news.url("/4")}
    assert_feeds_add_up(crawl)
    crawl.configure(site=[*rules, {"host": hall.host, "drop": ["p.seats"]}])
    assert advice_on_noise(crawl.store) == []


def test_noise_is_no_change_to_the_revisit_interval(web, start):
    """Of a noisy site and a still one, one page really changes."""
    noisy, still = sites = web.site("noisy"), web.site("still")

    def write(visit):
        for site, n in product(sites, PAGES):
            text = prose(f"{site.host} {n}", 4) + prose(f"{site.host} {n} {visit * (n == 0)}", 1)
            stamp = f"<p>Made at 10:0{visit * (site is noisy)}:17 in 0.{n}23 s.</p>"
            site.pages[f"/{n}"] = page(f"Story {n}", f"<h1>Story {n}</h1>{text}{stamp}")

    def learned(site):
        pages = """SELECT round(checks, 6), round(changes, 6), round(epoch(next_due_at - last_checked_at) / 86400)
                   FROM internal.urls WHERE host = ? AND content_hash IS NOT NULL ORDER BY url"""
        return crawl.sql(pages, site.host)

    write(0)
    for site in sites:
        publish(site, "/", list(site.pages))
    crawl = start(extractor="blocks", scope="host", site=[{"host": "*", "keep": ["main"]}])
    crawl.run()
    assert "Made at" in crawl.documents()[noisy.url("/1")]
    for visit in (1, 2):
        write(visit)
        assert {url for _, url, _ in revisit(crawl)[0]} == {site.url("/0") for site in sites}
    assert [row[:2] for row in learned(noisy)] == [row[:2] for row in learned(still)]
    assert [changes for _, changes, _ in learned(noisy)] == [0, 1.98, *[0] * 7]
    assert [row[2] for row in learned(noisy)[2:]] == pytest.approx([row[2] for row in learned(still)[2:]], abs=1)
    assert all(1.5 < changes < 2 for (changes,) in crawl.sql("SELECT changes FROM internal.hosts"))
    assert verify(crawl.store) == []


def test_a_price_and_a_warning_that_all_pages_share_are_kept_and_a_notice_is_not(web, start):
    site = web.site("shop")

    def write(price):
        for n in PAGES:
            site.pages[f"/{n}"] = page(
                f"Pot {n}",
                f"<h1>Pot {n}</h1>{prose(n, 2)}<p>{warning}</p>{prose(-n - 1, 2)}"
                f"<p>Price: {price} EUR including VAT and shipping</p>{prose('notice', 1)}",
            )

    warning = (
        "Never leave this pot on the stove while it is empty, since its enamel may crack and fly off in splinters."
    )
    write("19.99")
    publish(site, "/", list(site.pages))
    crawl = start(extractor="blocks", scope="host")
    crawl.run()
    text = crawl.documents()[site.url("/1")]
    assert warning in text
    assert text.endswith("Price: 19.99 EUR including VAT and shipping")
    write("24.99")
    assert {url for _, url, _ in revisit(crawl)[0]} == {site.url(f"/{n}") for n in PAGES}


def test_a_heading_over_nothing_is_noise_only_if_links_come_with_it(web, start):
    site = web.site("shop")

    def write(number, tail, token=0):
        site.pages[f"/{number}"] = page(f"Pot {number}", f"<h1>Pot {number}</h1>{prose(number, 3)}{tail}", token)

    viewed = "<h2>Recently viewed</h2><nav><a href=/7>Pot 7</a></nav>"
    for n in PAGES:
        write(n, f"<h2>Sold out</h2>{viewed}" if n > 2 else "")
    publish(site, "/", list(site.pages))
    crawl = start(extractor="blocks", scope="host", site=[{"host": site.host, "drop": ["nav"]}])
    crawl.run()
    for token in (1, 2):
        write(0, viewed, token)
        write(1, "<h2>Sold out</h2>", token)
        assert [url for _, url, _ in revisit(crawl)[0]] == [site.url("/1")] * (token == 1)


def test_a_new_release_makes_no_event_for_a_page_that_has_not_changed(web, start, monkeypatch):
    """The older release read other words, found no comments, and wrote its Markdown in another way."""
    site = web.site("stories")

    def write(token, edited=None):
        for n in PAGES:
            text = f"<h1>Story {n}</h1>{prose(f'{n} {n == edited}', 3)}<h2>End {n}</h2>{prose(-n - 1, 1)}"
            text = text.replace("</p>", " <span>Fin</span></p>", 1)
            site.pages[f"/{n}"] = page(f"Story {n}", f"{text}<p class=old>{prose(f'old {n}', 1)[3:]}{COMMENTS}", token)

    write(0)
    publish(site, "/", list(site.pages))
    crawl = start(extractor="blocks", scope="host")
    with monkeypatch.context() as older:
        older.setattr(registry, "_REVISION", 1)
        older.setattr(PageParser, "make_page", as_older_release(PageParser.make_page))
        crawl.run()
    before, ids = crawl.documents(), dict(crawl.sql("SELECT markdown, chunk_id FROM chunks"))
    assert all("Formerly" in text for url, text in before.items() if url != site.url())

    assert revisit(crawl) == ([], [])
    for token in (1, 2):
        write(token)
        assert revisit(crawl) == ([], [])
    assert crawl.documents() == before
    write(3, edited=2)
    assert revisit(crawl)[0] == [("upsert", site.url("/2"), "changed")]

    cursor, requests = crawl.cursor(), len(web.log)
    reprocess(crawl)
    assert len(web.log) == requests
    assert set(crawl.feed(cursor)) == {("upsert", site.url(f"/{n}"), "reprocessed") for n in PAGES if n != 2}
    [(markdown, chunk_id)] = crawl.sql(
        "SELECT markdown, chunk_id FROM chunks WHERE url = ? AND position = 0", site.url("/1")
    )
    assert crawl.sql("SELECT count(*) FROM documents WHERE comments LIKE '%otters%'") == [(len(PAGES),)]
    assert ids[markdown.replace("Fin", "*Fin*")] == chunk_id
    assert_feeds_add_up(crawl)


def as_older_release(make_page):
    async def make_older_page(parser, url, body, *more, **options):
        body = body.replace(b"<p class=old>", b"<p>Formerly ").replace(b"span>", b"em>")
        return await make_page(parser, url, body.replace(COMMENTS.encode(), b""), *more, **options)

    return make_older_page


def test_a_store_of_format_2_is_quiet_and_keeps_its_chunk_ids(tmp_path):
    shutil.copytree(DATA / "store-format-2", tmp_path / "store")
    with serving(kept_web()) as web:
        crawl = Crawl(web, tmp_path, extractor="blocks")
        old, ids = crawl.documents(), set(crawl.sql("SELECT chunk_id FROM chunks"))
        for site in web.sites.values():
            site.pages |= {
                path: Reply(f"{reply.body}<!-- token -->")
                for path, reply in site.pages.items()
                if reply.status == 200 and path != "/robots.txt"
            }
        events, chunk_events = revisit(crawl)
        assert not old.keys() & {event[1] for event in [*events, *chunk_events]}
        reprocess(crawl)
    assert ids <= set(crawl.sql("SELECT chunk_id FROM chunks"))
    assert crawl.sql("SELECT count(*) FROM documents WHERE authors IS NULL") == [(0,)]


def test_a_chunk_keeps_its_id_while_its_words_are_the_same_and_ids_stay_unique():
    def chunks(*markdowns, before=()):
        return with_earlier_ids(before, cut("https://a.test/", [Part(each, each, level=1) for each in markdowns], 500))

    first = chunks("# ![Otter](https://a.test/1?a) -5")
    second = chunks("# ![Otter](https://a.test/1?b) -5", before=first)
    assert second[0].chunk_id == first[0].chunk_id
    assert chunks("# ![Otter](https://a.test/1?b) 5", before=second)[0].chunk_id != first[0].chunk_id
    both = chunks(first[0].markdown, second[0].markdown, before=second)
    assert both[0].chunk_id != both[1].chunk_id == first[0].chunk_id
