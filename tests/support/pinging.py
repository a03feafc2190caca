"""Sites that ping and have sitemaps, and a client for the receiver."""

import http.client
import json
from urllib.parse import urlencode

from tests.simweb.model import Reply
from tests.simweb.pages import home, publish, robots

KEY, FORGED_KEY = "a1b2c3d4e5f6", "0000-forged-0000"


def pinging_site(web, name="news.example"):
    """It has the key file for KEY. /pinged and /forged exist, but nothing links to them."""
    site = web.site("pings", name=name)
    home(site, ["/a", "/b"])
    publish(site, "/pinged")
    publish(site, "/forged")
    site.pages[f"/{KEY}.txt"] = Reply(KEY, type="text/plain")
    return site


def busy_site(web, name):
    """It keeps a batch going for longer than any test."""
    site = web.site("busy", name=name)
    home(site, [f"/{word}{number}" for word in ("oak", "elm", "ash", "fir") for number in range(500)])
    site.latency = 0.3
    return site


def list_in_sitemap(site, lastmods):
    robots(site, f"Sitemap: {site.url('/sitemap.xml')}\n")
    entries = ""
    for target, lastmod in lastmods.items():
        publish(site, target)
        entries += f"<url><loc>{site.url(target)}</loc><lastmod>{lastmod}</lastmod></url>"
    body = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    site.pages["/sitemap.xml"] = Reply(body, type="application/xml")


def targets(web, site):
    return [request.target for request in web.seen(site)]


def ask(port, method, query="", body=None):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, f"/indexnow?{query}", body)
        return connection.getresponse().status
    finally:
        connection.close()


def ping(port, url, key=KEY):
    return ask(port, "GET", urlencode({"url": url, "key": key}))


def ping_many(port, host, urls, key=KEY):
    return ask(port, "POST", body=json.dumps({"host": host, "key": key, "urlList": urls}).encode())
