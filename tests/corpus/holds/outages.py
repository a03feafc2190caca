"""Ways in which a whole site breaks, and a clock that can be put forward."""

import time
from itertools import count

from tests.simweb.model import Reply
from tests.simweb.pages import redirect

HOUR, DAY = 3600, 86400
NOINDEX = '<meta name="robots" content="noindex">'
# No word list of ours knows this one.
UNKNOWN_WORDING = "Sivustoa päivitetään parhaillaan. Pahoittelemme häiriötä ja palaamme asiaan pian."
_references = count(0x7F3A00)


def notice(title, text, head=""):
    return Reply(f"<html><head>{head}<title>{title}</title></head><body><main><h1>{title}</h1><p>{text}</p></main>")


def _to_login(status, query=""):
    def answer(request):
        if request.target.startswith("/portti"):
            return notice("Portti", "Anna tunnuksesi jatkaaksesi.")
        return redirect("/portti" + query.format(request.target), status)

    return answer


OUTAGES = {
    "denied": lambda _: notice("Permission denied", "Sorry, you don't have enough rights to continue.", NOINDEX),
    "estetty": lambda request: notice("Ei oikeuksia", f"Sivu {request.target} on vain jäsenille, valitan.", NOINDEX),
    "maintenance": lambda _: notice("Down for maintenance", "We expect to be back within the hour."),
    "huolto": lambda _: notice("Hetkinen", f"{UNKNOWN_WORDING} Viite {next(_references):x}"),
    "challenge": lambda _: notice("Just a moment...", "Enable JavaScript and cookies to continue."),
    "empty": lambda _: Reply(""),
    "shell": lambda _: Reply("<html><body><div id=app></div></body></html>"),
    "all404": lambda _: Reply("<h1>Not found</h1>", 404),
    "login301": _to_login(301),
    "login302": _to_login(302),
    "loginquery": _to_login(301, "?next={}"),
}


def break_site(site, answer):
    """Every URL gives `answer`, robots.txt too. Return what mends the site."""
    pages, fallback = site.pages, site.fallback
    site.pages, site.fallback = {}, answer

    def mend():
        site.pages, site.fallback = pages, fallback

    return mend


class Clock:
    """For a crawl in this process."""

    def __init__(self, monkeypatch):
        self._ahead, real = 0.0, time.time
        monkeypatch.setattr(time, "time", lambda: real() + self._ahead)

    def advance(self, seconds):
        self._ahead += seconds


def recrawled(crawl, *urls):
    """The events that come of fetching `urls` again, or all."""
    cursor = crawl.cursor()
    crawl.operator.recrawl(urls, everything=not urls)
    crawl.run()
    return sorted(crawl.feed(cursor))


def held(crawl):
    return dict(crawl.sql("SELECT host, count(*) FROM held GROUP BY host"))
