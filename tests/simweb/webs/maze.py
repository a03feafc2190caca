"""Endless URL spaces and copies, beside honest sites that look like them."""

from __future__ import annotations

import random
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from ..model import Reply, Request, Site, Web
from ..pages import article, home, publish, redirect

STORIES = [f"/story-{n}" for n in range(30)]
TRAP_ALLOWANCE = 150  # requests that a crawler may spend before it sees through a trap


def maze() -> Web:
    web = Web(delay=0.01)
    for add in (_calendar, _growing_path, _facets, _soft_404, _session_ids, _honest_sites, _copies):
        add(web)
    return web


def _trapped(web: Web, case: str, entrance: str) -> Site:
    site = web.site(case)
    home(site, STORIES)
    publish(site, "/", [entrance, *STORIES])
    site.most = len(STORIES) + TRAP_ALLOWANCE
    return site


def _calendar(web: Web) -> None:
    def month(request: Request) -> Reply:
        query = dict(parse_qsl(urlsplit(request.target).query))
        if "month" not in query:
            return Reply("Not found", 404)
        n = int(query["month"])
        links = [f"/events?month={n + step}" for step in (-12, -1, 1, 12)]
        links += [f"/events?day={day}&amp;month={n}" for day in range(1, 8)]
        return Reply(article("calendar", links, lead=f"<p>No events in month {n}.</p>", paragraphs=2))

    _trapped(web, "trap: endless calendar", "/events?month=24300").fallback = month


def _growing_path(web: Web) -> None:
    page = Reply(article("docs", ["guide/", "api/", "faq/"]))
    site = _trapped(web, "trap: relative links that grow the path", "/docs/")
    site.fallback = lambda request: page if request.target.startswith("/docs/") else Reply("Not found", 404)


def _facets(web: Web) -> None:
    def listing(request: Request) -> Reply:
        if not request.target.startswith("/shop?"):
            return Reply("Not found", 404)
        chosen = dict(parse_qsl(urlsplit(request.target).query))
        choices = [chosen | {name: str(v)} for name in ("brand", "colour", "size", "sort", "price") for v in range(6)]
        links = ["/shop?" + "&amp;".join(f"{k}={v}" for k, v in sorted(c.items())) for c in choices]
        return Reply(article("shop", links, lead=f"<p>{len(chosen)} filters chosen.</p>"))

    _trapped(web, "trap: filter combinations", "/shop?sort=0").fallback = listing


def _soft_404(web: Web) -> None:
    def sorry(request: Request) -> Reply:
        if not request.target.startswith("/t/"):
            return Reply("Not found", 404)
        rng = random.Random(request.target)
        links = [f"/t/{rng.getrandbits(40):x}" for _ in range(5)]
        return Reply(article("sorry", links, lead=f"<p>Nothing at {request.target}.</p>", paragraphs=2))

    _trapped(web, "trap: every made-up path answers 200", "/t/0").fallback = sorry


def _session_ids(web: Web) -> None:
    site, visits = web.site("trap: a new session id in every link"), count()

    def page(request: Request) -> Reply:
        path, sid = request.target.split("?")[0].split(";")[0], f"{next(visits):032x}"
        if path not in ("/", *STORIES):
            return Reply("Not found", 404)
        marks = (f"?PHPSESSID={sid}", f";jsessionid={sid}")
        return Reply(article(site.host + path, [story + marks[n % 2] for n, story in enumerate(STORIES)]))

    def reaches_all(_: list[Request]) -> str | None:
        missed = set(STORIES) - {r.target.split("?")[0].split(";")[0] for r in web.seen(site)}
        return f"missed {len(missed)} stories" if missed else None

    site.fallback, site.most, web.rules[site.case] = page, len(STORIES) + 10, reaches_all


def _honest_sites(web: Web) -> None:
    site = web.site("honest: 400 items under one URL pattern")
    publish(site, "/", [f"/list?page={n}" for n in range(10)])
    for n in range(10):
        items = [f"/item?id={40 * n + k}" for k in range(40)]
        publish(site, f"/list?page={n}", items)
        for item in items:
            publish(site, item)
    web.twins[site.case] = [[site.url(f"/item?id={n}")] for n in range(400)]

    site = web.site("honest: an archive by date")
    days = [f"/{year}/{month:02}/{month:02}/post" for year in range(2008, 2026) for month in range(1, 13)]
    home(site, days)


def _copies(web: Web) -> None:
    site = web.site("one URL, many spellings")
    spellings = [
        "/bridge",
        "/bridge?utm_source=social",
        "/bridge#top",
        "/x/../bridge",
        "/%62ridge",
        "/bridge?fbclid=a1",
    ]
    publish(site, "/", [*spellings, "/old-bridge"])
    publish(site, "/bridge")
    site.pages["/old-bridge"] = redirect("/bridge")
    web.rules[site.case] = lambda _: (
        f"fetched it {n} times" if (n := sum("ridge" in r.target for r in web.seen(site)) - 1) > 1 else None
    )

    for case, leads in (
        ("exact copies on four hosts", [""] * 4),
        ("near copies on four hosts", [f"<p>Updated at 09:0{n} by desk {n}.</p>" for n in range(4)]),
    ):
        mirrors = [web.site(case) for _ in leads]
        for mirror, lead in zip(mirrors, leads, strict=True):
            home(mirror, STORIES[:10])
            for story in STORIES[:10]:
                mirror.pages[story] = Reply(article(case + story, lead=lead, paragraphs=10))
        web.twins[case] = [[mirror.url(story) for mirror in mirrors] for story in STORIES[:10]]

    site = web.site("different stories that share a long menu")
    menu = [f"/story-{n % 30}" for n in range(600)]
    for target in ("/", *STORIES):
        publish(site, target, menu)
    web.twins[site.case] = [[site.url(story)] for story in STORIES]
