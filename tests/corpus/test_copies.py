"""Which copy is kept, over hosts, shards and rounds."""

import pytest

from tests.simweb.model import Reply
from tests.simweb.pages import article, home, publish


def story(lead="", head=""):
    return Reply(article("the story", lead=f"<p>{lead}</p>", head=head, paragraphs=10))


def recrawl(crawl, *urls):
    cursor = crawl.cursor()
    crawl.operator.recrawl(urls)
    crawl.run()
    return sorted(crawl.feed(cursor))


def test_another_copy_takes_the_place_of_one_that_dies_or_drifts(web, start):
    first, second, third = sites = [web.site("mirror") for _ in range(3)]
    for site in sites:
        site.pages["/"] = story(f"This mirror is kept up to date by the people who run {site.host} for you.")
    crawl = start(first.url(), shards=16)
    crawl.run()
    crawl.seed(second.url(), third.url()).run()
    assert crawl.feed() == [("upsert", first.url(), "new")]
    assert crawl.sql("SELECT DISTINCT copy_of FROM duplicates") == [(first.url(),)]

    first.pages["/"] = Reply("", 410)
    assert recrawl(crawl, first.url()) == [("delete", first.url(), "gone"), ("upsert", second.url(), "promoted")]
    assert crawl.sql("SELECT url, copy_of FROM duplicates") == [(third.url(), second.url())]

    second.pages["/"] = Reply(article("another story"))
    assert recrawl(crawl, second.url()) == [("upsert", second.url(), "changed"), ("upsert", third.url(), "promoted")]

    second.pages["/"] = story()
    assert recrawl(crawl, second.url()) == [("delete", second.url(), "copy")]
    assert set(crawl.documents()) == {third.url()}


def test_canonical_chooses_among_copies_but_merges_nothing(web, start):
    site, origin = web.site("reprint"), web.site("origin", seeded=False)
    home(site, ["/reprint", "/print", "/boastful"])
    canonical = f'<link rel="canonical" href="{origin.url("/the/original/story")}">'
    site.pages |= {"/reprint": story(head=canonical), "/print": story(head=canonical)}
    publish(site, "/boastful", head=canonical)
    origin.pages["/the/original/story"] = story()
    crawl = start()
    crawl.run()
    assert set(crawl.documents()) == {site.url(), site.url("/boastful"), origin.url("/the/original/story")}
    assert crawl.sql("SELECT DISTINCT copy_of FROM duplicates") == [(origin.url("/the/original/story"),)]


def test_pages_with_little_text_are_copies_only_if_their_bytes_are(web, start):
    site = web.site("gallery")
    home(site, ["/1", "/2", "/2-again", "/app/a", "/app/b"])
    for target, image in (("/1", 1), ("/2", 2), ("/2-again", 2)):
        site.pages[target] = Reply(f"<title>Photo</title><p>Next photo</p><img src=/{image}.jpg>")
    site.pages["/app/a"] = site.pages["/app/b"] = Reply("<div id=app></div><script src=/app.js></script>")
    crawl = start()
    crawl.run()
    assert crawl.sql("SELECT url, copy_of FROM duplicates") == [(site.url("/2-again"), site.url("/2"))]


@pytest.mark.usefixtures("both_shard_sizes")
def test_titles_keep_things_apart_and_the_plain_url_takes_over_from_a_cluttered_one(web, start):
    def page(title, lead):
        return Reply(story(lead).body.replace("<title>Story", f"<title>{title}"))

    site = web.site("firm")
    jobs = {f"/jobs/{role}": page(f"{role} | Works", f"We need a {role}.") for role in ("Welder", "Nurse", "Pilot")}
    home(site, [*jobs, "/jobs/Nurse/print", "/file?version=1"])
    site.pages |= jobs | {"/jobs/Nurse/print": page("Nurse | Works (print)", "We need a Nurse. Printed.")}
    site.pages |= {"/file?version=1": page("File", "The first version."), "/file": page("File", "The last version.")}
    crawl = start()
    crawl.run()
    assert crawl.sql("SELECT url, copy_of FROM duplicates") == [
        (site.url("/jobs/Nurse/print"), site.url("/jobs/Nurse"))
    ]
    assert recrawl(crawl, site.url("/file")) == [
        ("delete", site.url("/file?version=1"), "copy"),
        ("upsert", site.url("/file"), "new"),
    ]


def english(key, lang="en", head="", lead="", title="Story"):
    lines = "".join(
        f"<p>The {key} of day {day} closed the bridge, and the {key} made {day * 7} {key} victims take the ferry.</p>"
        for day in range(40)
    )
    return Reply(f"<html lang={lang}><title>{title}</title>{head}<main><p>{lead}</p>{lines}</main>")


@pytest.mark.usefixtures("both_shard_sizes")
def test_the_copy_that_its_language_hreflang_or_a_seed_points_to_takes_over_and_stays(web, start):
    def alternates(**paths):
        return "".join(f"<link rel=alternate hreflang={tag.replace('_', '-')} href={to}>" for tag, to in paths.items())

    site = web.site("manual")
    pairs = {
        ("/de/flood", "/en/flood"): (english("flood", "de"), english("flood")),
        ("/sturm", "/the/storm"): [english("storm", head=alternates(de="/sturm", en="/the/storm"))] * 2,
        ("/a/frost", "/world/frost"): [english("frost", head=alternates(x_default="/world/frost"))] * 2,
        ("/old/drought", "/current/drought"): [english("drought")] * 2,
        ("/print/gale", "/news/gale"): (
            english("gale", title="Print: A gale"),
            english("gale", lead="New.", title="A gale | Herald"),
        ),
    }
    home(site, [first for first, _ in pairs])
    site.pages |= {first: pages[0] for (first, _), pages in pairs.items()}
    crawl = start()
    crawl.run()
    assert set(crawl.documents()) == {site.url(), *(site.url(first) for first, _ in pairs)}

    site.pages |= {second: pages[1] for (_, second), pages in pairs.items()}
    site.pages["/current/"] = Reply("".join(f"<a href={second}>More</a>" for _, second in pairs))
    crawl.seed(site.url("/current/")).run()
    recrawl(crawl, site.url("/the/storm"), site.url("/world/frost"))
    expected = {(site.url(first), site.url(second)) for first, second in pairs}
    assert set(crawl.sql("SELECT url, copy_of FROM duplicates")) == expected
    assert recrawl(crawl, *(url for pair in expected for url in pair)) == []


def test_regional_variants_with_other_prices_are_not_copies(web, start):
    site = web.site("shop")
    prices = {"/us/rope": "$40", "/gb/rope": "£32.50", "/ca/rope": "$55", "/se/rope": "420 kr", "/usa/rope": "$40"}
    home(site, prices)
    site.pages |= {path: english("rope", lead=f"In {path} one rope costs {price}.") for path, price in prices.items()}
    crawl = start()
    crawl.run()
    assert crawl.sql("SELECT url, copy_of FROM duplicates") == [(site.url("/usa/rope"), site.url("/us/rope"))]


def test_each_page_of_comments_is_a_document_and_no_view_of_one_is(web, start):
    def post(*numbers):
        said = "".join(
            f"<li class=comment id=comment-{n}><cite class='comment-author fn'>Ada</cite>"
            f"<div class=comment-content><p>I sailed on trip {n}, and liked it.</p></div></li>"
            for n in numbers
        )
        return Reply(story().body + f"<div id=comments><ol class=comment-list>{said}</ol></div>")

    site, pinned = web.site("blog"), 0
    pages = {"/post/": post(pinned, 1, 2), "/post/comment-page-2/": post(pinned, 3, 4), "/post/?cpage=3": post(5)}
    views = {
        "/post/comment-page-1/": post(pinned, 1, 2),
        "/post/?from=mail": post(pinned, 1),
        "/post/?replytocom=1": post(6),
        "/post/print/": post(*range(6)),
        "/post/amp/": post(),
    }
    home(site, [*pages, *views])
    site.pages |= pages | views
    crawl = start()
    crawl.run()
    assert set(crawl.documents()) == {site.url(), *map(site.url, pages)}
    assert crawl.sql("SELECT DISTINCT copy_of FROM duplicates") == [(site.url("/post/"),)]
    assert crawl.sql("SELECT count(DISTINCT markdown) FROM chunks WHERE is_comment") == [(6,)]

    site.pages["/post/"] = post(7)  # it shows the newest comments
    assert recrawl(crawl, site.url("/post/")) == [
        ("upsert", site.url("/post/"), "changed"),
        ("upsert", site.url("/post/comment-page-1/"), "promoted"),
    ]
