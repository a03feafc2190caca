"""Webs that measure speed."""

from __future__ import annotations

import random
from collections import Counter
from functools import cache, partial

from ..model import Reply, Request, Site, Web
from ..pages import anchors, prose, publish, robots


def broad(hosts: int = 200, pages: int = 30) -> Web:
    """Bound by CPU: 75 kB pages with 100 links each, 50 ms away, no delay."""
    web = Web(delay=0, settings={"timeout_seconds": 60})
    _populate(web, [pages] * hosts)
    return web


def skewed() -> Web:
    """Bound by politeness: a few large hosts and a long tail of small ones."""
    web = Web(delay=0.25)
    _populate(web, [max(2, 120 // rank) for rank in range(1, 41)])
    return web


def deep() -> Web:
    """Bound by depth: an archive of 60 pages, each reached only from the one before."""
    web = Web(delay=0.25)
    site = web.site("deep")
    publish(site, "/", ["/page/1"])
    for n in range(1, 60):
        publish(site, f"/page/{n}", [f"/page/{min(n + 1, 59)}", "/"])
    site.texts = {target: _opening(site.host + target) for target in site.must}
    return web


def _populate(web: Web, sizes: list[int]) -> None:
    sites = [web.site("coverage") for _ in sizes]
    for site, size in zip(sites, sizes, strict=True):
        site.latency = 0.05
        robots(site, "User-agent: *\nDisallow: /search\n")
        site.never.add("/search?q=news")
        for n in range(size):
            site.must.add(_path(n))
            site.texts[_path(n)] = _opening(f"{site.host}/{n}")
            site.pages[_path(n)] = partial(_page, sites, site, size, n)
    web.rules["each URL once"] = _each_url_once


def _opening(key: str) -> str:
    return prose(key, 1).removeprefix("<p>").split(".")[0]


def _path(n: int) -> str:
    return f"/news/story-{n}" if n else "/"


def _page(sites: list[Site], site: Site, size: int, n: int, _: Request) -> Reply:
    key = f"{site.host}/{n}"
    rng = random.Random(key)
    children = [_path(child) for child in range(8 * n + 1, min(8 * n + 9, size))]
    menu = [_path(k % min(size, 9)) for k in range(60)] + ["/search?q=news"]
    related = [_path(rng.randrange(size)) for _ in range(20)]
    elsewhere = [other.url(_path(rng.randrange(2))) for other in rng.choices(sites, k=12)]
    return news_page(key, menu, children + related, elsewhere)


def news_page(key: str, menu: list[str], related: list[str], elsewhere: list[str]) -> Reply:
    """About 75 kB, most of it styles, scripts and widgets."""
    return Reply(
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Story {key}</title>{_assets()}</head>'
        f'<body><header><nav class="menu"><ul>{anchors(menu)}</ul></nav></header>'
        f"<main><article><h1>Story {key}</h1>{prose(key, 12)}</article></main>"
        f'<aside class="sidebar"><ul>{anchors(related)}</ul>{_widgets()}</aside>'
        f"<footer><ul>{anchors(elsewhere)}</ul></footer></body></html>"
    )


@cache
def _assets() -> str:
    rng = random.Random(1)
    style = "".join(f".c{n}{{margin:{n % 9}px;color:#{rng.randrange(1 << 24):06x}}}" for n in range(500))
    script = "".join(f'w.push({{id:"{rng.getrandbits(64):x}",slot:{n}}});' for n in range(650))
    return f"<style>{style}</style><script>var w=[];{script}</script>"


@cache
def _widgets() -> str:
    card = '<div class="widget c{0}"><div class="row"><span class="icon"></span><span>Topic {0}</span></div></div>'
    return "".join(card.format(n) for n in range(200))


def _each_url_once(log: list[Request]) -> str | None:
    repeats = sum(n - 1 for n in Counter((r.host, r.target) for r in log).values())
    return f"{repeats} repeated requests" if repeats else None
