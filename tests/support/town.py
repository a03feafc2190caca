"""A small web that is crawled, changed and crawled again, for the tests that only read."""

import gzip

from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, prose, redirect, robots, urlset

HOSTILE = "=1+1 \x1b[2J\u202e<script>alert(1)</script>';--"
HOSTILE_PATH = "/o'brien';--"
RULE = "Disallow: /private*$"
ZIPPED = article("zipped").replace("<html>", '<html lang="en">').encode()


def page(title, key, links=(), *, language="en", head="", lead="", **headers):
    html = article(key, links, head=head, lead=lead).replace("<title>Story", f"<title>{title}")
    return Reply(html.replace("<html>", f'<html lang="{language}">'), headers=headers)


def build():
    web = Web(delay=0.001)
    shop, news = web.site("shop", name="shop.example"), web.site("news", name="news.example")
    robots(shop, f"User-agent: *\n{RULE}\nSitemap: {shop.url('/map.xml')}")
    shop.pages |= {
        "/": page("Shop", "shop", ["/kettle", "/teapot", "/old", "/missing", "/private", "/zipped", HOSTILE_PATH]),
        "/kettle": kettle("20"),
        "/teapot": page("Teapot", "teapot", ["/missing", "/kettle"], lead='<p class="price">35</p>'),
        "/old": redirect("/older"),
        "/older": redirect("/kettle"),
        "/zipped": Reply(gzip.compress(ZIPPED), headers={"Content-Encoding": "gzip", "Content-MD5": "of the gzip"}),
        HOSTILE_PATH: page(HOSTILE.replace("<", "&lt;"), "hostile"),
        "/orphan": page("Orphan", "orphan"),
        "/map.xml": Reply(urlset(map(shop.url, ["/kettle", "/orphan"])), type="application/xml"),
    }
    robots(news, "User-agent: *\nContent-Signal: search=yes, ai-train=no\nAllow: /")
    outside = ["http://elsewhere.example/a", "http://elsewhere.example/b"]
    news.pages |= {
        "/": page("News", "news", ["/de", "/brief", "/wire/story", *outside]),
        "/de": page("Wetter", "de", language="de", head='<meta name="robots" content="noai">'),
        "/brief": page("Brief", "brief", **{"TDM-Reservation": "1"}),
        "/wire/story": page("Orphan", "orphan", head=f'<link rel="canonical" href="{shop.url("/orphan")}">'),
    }
    return web, shop, news


def kettle(price):
    about = '<script type="application/ld+json">{"@type": "Product", "name": "Kettle"}</script>'
    return page("Kettle", "kettle", head=about, lead=f'<p class="price">{price}</p>{prose(price, 1)}')


def change(shop, news):
    shop.pages["/kettle"] = kettle("25")
    news.pages["/brief"] = Reply(status=410)
