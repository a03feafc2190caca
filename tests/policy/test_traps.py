"""Crawls of made-up sites, breadth first. A site maps a target to its text (None: no page) and links."""

import random
from collections import deque
from functools import cache
from hashlib import sha1
from itertools import count
from urllib.parse import parse_qsl, urlencode

import pytest

from roundcrawl.policy.copies.similarity import signature
from roundcrawl.policy.traps.allowances import HostTraps

ORIGIN = "http://site.test"
NOW = 1_700_000_000.0
MOST_WASTED = 120
STORIES = [f"/story-{n}" for n in range(30)]


@cache
def prose(key, words=140):
    rng = random.Random(key)
    return " ".join(f"w{rng.randrange(9000)}" for _ in range(words))


def tokens(key, how_many, alphabet="0123456789abcdef", length=10):
    rng = random.Random(key)
    return ["".join(rng.choices(alphabet, k=length)) for _ in range(how_many)]


def number(target):
    return int("".join(filter(str.isdigit, target.replace("?", "/").rsplit("/", 1)[-1])))


def crawl(site, entrances, restart_every=None):
    """The targets fetched and refused, and the allowances afterwards."""
    traps, queue, seen, fetched, refused = HostTraps(), deque([("/", None)]), {"/"}, [], []
    while queue and len(fetched) < 4000:
        target, found_on = queue.popleft()
        if traps.verdict(ORIGIN + target, NOW):
            refused.append(target)
            continue
        fetched.append(target)
        if target == "/" or target in STORIES:
            text, links = prose(target), [*entrances, *STORIES]
        else:
            text, links = site(target)
        content_hash = None if text is None else sha1(text.encode()).hexdigest()
        traps.record(
            ORIGIN + target, NOW, signature=signature(text or ""), content_hash=content_hash, found_on=found_on
        )
        queue.extend((link, ORIGIN + target) for link in dict.fromkeys(links) if link not in seen)
        seen.update(links)
        if restart_every and len(fetched) % restart_every == 0:
            traps = HostTraps(traps.rows())
    return fetched, refused, traps


def calendar(words):
    def site(target):
        month = int(target.rpartition("=")[2])
        links = [f"/events?month={month + step}" for step in (-12, -1, 1, 12)]
        links += [f"/events?day={day}&month={month}" for day in range(1, 8)]
        return f"No events at {target} {prose('calendar', words)}", links

    return site


def calendar_in_the_path(target):
    year, month = map(int, target.split("/")[2:4])
    links = [f"/agenda/{year + month // 12}/{month % 12 + 1}/"] + [f"/agenda/{year}/{month}/{d}" for d in range(1, 29)]
    return f"Agenda {target}", links


def facets(text_of):
    def site(target):
        chosen = dict(parse_qsl(target.partition("?")[2]))
        choices = [chosen | {name: v} for name in ("brand", "colour", "size", "sort", "price") for v in range(6)]
        return text_of(target), ["/shop?" + urlencode(sorted(choice.items())) for choice in choices]

    return site


def session_ids(spell, stamped=False):
    visits = count(10**9)

    def site(target):
        visit, page = sha1(b"%d" % next(visits)).hexdigest(), int(target.partition("page-")[2][:2])
        return prose(page, 350) + (f" {visit}" if stamped else ""), [spell.format(n, visit) for n in range(10, 40)]

    return site


def sorry(target):
    return f"Nothing at {target}. {prose('sorry')}"


LETTERS = "abcdefghijklmnopqrstuvwxyz"
FOLDERS = ("guide/", "api/", "faq/", "news/", "blog/", "help/")
TRAPS = {
    "calendar": (calendar(140), "/events?month=24300"),
    "calendar with a short text": (calendar(35), "/events?month=24300"),
    "calendar without text": (calendar(0), "/events?month=24300"),
    "calendar in the path": (calendar_in_the_path, "/agenda/2024/1/"),
    "calendar that is not indexed": (lambda t: (None, calendar(0)(t)[1]), "/events?month=24300"),
    "empty pages": (lambda t: (f"Page {number(t)}", [f"/list?page={number(t) + 1}"]), "/list?page=1"),
    "growing path": (lambda t: (prose("docs"), [t + f for f in FOLDERS[:3]]), "/docs/"),
    "growing path that names itself": (lambda t: (sorry(t), [t + f for f in FOLDERS]), "/docs/"),
    "growing query": (lambda t: (sorry(t), [f"{t}&k{len(t)}=1"]), "/find?q=1"),
    "filters": (facets(lambda t: f"{t.count('=')} filters chosen. {prose('shop', 350)}"), "/shop?sort=0"),
    "filters without text": (facets(lambda t: t), "/shop?sort=0"),
    "soft 404": (lambda t: (sorry(t), [f"/t/{token}" for token in tokens(t, 5)]), "/t/0"),
    "soft 404 in words": (lambda t: (sorry(t), [f"/t/{token}" for token in tokens(t, 5, LETTERS)]), "/t/a"),
    "new sections": (lambda t: (sorry(t), [f"/{token}/x" for token in tokens(t, 5, LETTERS)]), "/a/x"),
    "new sections without text": (lambda t: (t, [f"/{token}/x" for token in tokens(t, 5, LETTERS)]), "/a/x"),
    "new parameters": (lambda t: (sorry(t), [f"/x?{token}=1" for token in tokens(t, 5, LETTERS)]), "/x?a=1"),
    "endless redirects": (lambda t: (None, [f"/go/{number(t) + 1}"]), "/go/1"),
    "session id": (session_ids("/page-{}?visitor={}"), "/page-10?visitor=a"),
    "session id in the path": (session_ids("/s/{1}/page-{0}"), "/s/a/page-10"),
    "session id in the text too": (session_ids("/page-{}?visitor={}", stamped=True), "/page-10?visitor=a"),
}


@pytest.mark.parametrize("case", TRAPS)
def test_a_trap_ends_and_spares_the_pages_beside_it(case):
    site, entrance = TRAPS[case]
    fetched, refused, traps = crawl(site, [entrance])
    assert refused
    assert set(STORIES) <= set(fetched)
    assert len(fetched) - len(STORIES) <= MOST_WASTED
    assert traps.verdict(ORIGIN + "/story-99", NOW) is None


def catalogue(item, listing=lambda t: f"Page {number(t)}", pages=60, each=10, url="/item/{}"):
    def site(target):
        if not target.startswith("/list"):
            return item(target)
        page = number(target)
        items = [url.format(page * each + n) for n in range(each)]
        return listing(target), [*items, f"/list?page={min(page + 1, pages - 1)}"]

    return site


def product(own_words):
    return lambda target: f"{prose(target, own_words)} {prose('terms', 300)}"


def related(target):
    return [f"/item/{(number(target) * 7 + step) % 600}" for step in (1, 2, 3)]


def through_a_redirect(target):
    return (None, [f"/product/{number(target)}"]) if target.startswith("/item") else (prose(target), [])


def mirrors(target):
    return prose(number(target)), [f"{target.rpartition('/')[0]}/{(number(target) + 1) % 200}"]


def date_archive(target):
    if target.endswith("post"):
        return prose(target), []
    return f"Archive {target}", [
        f"{target}{day:02}/post" if target.count("/") == 3 else f"{target}{day:02}/" for day in (1, 2, 3)
    ]


def decayed_wiki(target):
    if target.startswith("/wiki/gone"):
        return None, []
    if target.startswith("/wiki/moved"):
        return None, [f"/wiki/{number(target)}"]
    page = number(target)
    return prose(target), [f"/wiki/moved-{(page + 1) % 200}", *(f"/wiki/gone-{page}-{n}" for n in range(5))]


FIRST = ["/list?page=0"]
HONEST = {
    "catalogue": (catalogue(lambda t: (prose(t), []), url="/item?id={}"), FIRST, 660),
    "listings all alike": (catalogue(lambda t: (prose(t), []), lambda t: prose("list"), 200, 2), FIRST, 600),
    "listings linked at once": (
        catalogue(lambda t: (prose(t), []), lambda t: "", 300, 1),
        [f"/list?page={n}" for n in range(300)],
        600,
    ),
    "gallery": (catalogue(lambda t: (f"Photo {t}", [f"/item/{(number(t) + 1) % 600}", *FIRST])), FIRST, 660),
    "gallery as a chain": (lambda t: (f"Photo {t}", [f"/photo/{(number(t) + 1) % 600}"]), ["/photo/0"], 600),
    "products that are nearly all boilerplate": (catalogue(lambda t: (product(12)(t), [])), FIRST, 660),
    "products that link to each other": (catalogue(lambda t: (product(40)(t), related(t))), FIRST, 660),
    "products under two parameters": (catalogue(lambda t: (product(60)(t), []), url="/p?cat=2&id={}"), FIRST, 660),
    "items behind redirects": (catalogue(through_a_redirect), FIRST, 1260),
    "mostly dead links": (catalogue(lambda t: (None if number(t) % 10 else prose(t), [])), FIRST, 660),
    "dead links first": (lambda t: (None if number(t) < 300 else prose(t), []), [f"/a/{n}" for n in range(400)], 400),
    "redirects and dead links within one pattern": (decayed_wiki, ["/wiki/0"], 1400),
    "mirrors": (mirrors, [f"/docs/{version}/0" for version in ("2.7", "3.11", "stable", "latest")], 800),
    "date archive": (date_archive, [f"/{year}/" for year in range(1990, 2026)], 36 * 13),
    "many small sections": (lambda t: (prose(t), []), [f"/{word}/x" for word in tokens("", 500, LETTERS)], 500),
}


@pytest.mark.parametrize("case", HONEST)
def test_an_honest_site_is_crawled_whole(case):
    site, entrances, pages = HONEST[case]
    fetched, refused, _ = crawl(site, entrances)
    assert (refused, len(fetched)) == ([], pages + len(STORIES) + 1)


def test_a_catalogue_is_crawled_whole_beside_two_traps():
    honest, entrances, pages = HONEST["catalogue"]
    traps = {"/events": TRAPS["calendar"], "/shop": TRAPS["filters"]}

    def site(target):
        return traps.get(target.partition("?")[0], [honest])[0](target)

    fetched, _, _ = crawl(site, [entrance for _, entrance in traps.values()] + entrances)
    honest_fetches = sum(target.startswith(("/list", "/item")) for target in fetched)
    assert honest_fetches == pages
    assert len(fetched) - honest_fetches - len(STORIES) <= len(traps) * MOST_WASTED


@pytest.mark.parametrize("case", ["filters", "soft 404", "new sections without text"])
def test_restarts_change_no_verdict(case):
    site, entrance = TRAPS[case]
    assert crawl(site, [entrance], restart_every=3)[:2] == crawl(site, [entrance])[:2]


def test_a_verdict_names_its_pattern_and_eases_with_time():
    site, entrance = TRAPS["soft 404"]
    _, refused, traps = crawl(site, [entrance])
    assert traps.verdict(ORIGIN + refused[0], NOW).startswith("/t/*: only 1 of ")
    next_week, allowed = NOW + 7 * 86400, 0
    for target in refused:
        if traps.verdict(ORIGIN + target, next_week) is None:
            allowed += 1
            page = {"signature": signature(sorry(target)), "content_hash": target, "found_on": ORIGIN + entrance}
            traps.record(ORIGIN + target, next_week, **page)
    assert allowed == 14


@pytest.mark.parametrize(("record", "is_cut_off"), [(lambda n: "x" * n, False), (lambda n: f"day {n}", True)])
def test_pages_with_one_text_go_on_while_their_records_are_new(record, is_cut_off):
    traps, urls = HostTraps(), [f"{ORIGIN}/shop?page={n}" for n in range(201)]
    for n in range(1, 200):
        traps.record(urls[n], NOW, signature=None, content_hash="same", found_on=urls[n - 1], records=record(n))
    assert bool(traps.verdict(urls[200], NOW)) == is_cut_off


def test_the_rows_of_a_host_are_bounded():
    traps, page = HostTraps(), signature(prose("page"))
    for word in tokens("", 6000, LETTERS):
        traps.record(f"{ORIGIN}/{word}/x", NOW, signature=page, content_hash=word, found_on=None)
    rows = traps.rows()
    assert all(list(row) == ["pattern", "fetched", "novel", "allowance", "updated_at", "sketch"] for row in rows)
    assert len(rows) <= 162
    assert sum(len(row["sketch"]) for row in rows) < 200_000
