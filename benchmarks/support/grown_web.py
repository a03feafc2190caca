"""A web of any size, computed and not kept: a store knows the first pages of each host, and links lead to more."""

import random
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

from tests.simweb.model import Reply, Site, Web
from tests.simweb.webs.load import news_page

ROBOTS = b"User-agent: *\nDisallow: /search\n"
_URLS_A_HOST = 200  # on average
_LEAST_URLS = 50
_ADDRESSES = 250
_LATENCY_SECONDS = 0.05
_SYLLABLES = [consonant + vowel for consonant in "bcdfghlmnprstvw" for vowel in ("a", "e", "i", "o", "u", "an", "er")]


def _words(count, seed):
    rng = random.Random(seed)
    return ["".join(rng.choices(_SYLLABLES, k=rng.randint(2, 4))) for _ in range(count)]


_WORDS = _words(2**13, "paths")
_PADDED_WORDS = "".join(word.ljust(12) for word in _WORDS)
_MIXER = 0x9E3779B97F4A7C15

# GrownHost.url in SQL, for building a store.
URL_MACRO = f"""
    CREATE OR REPLACE MACRO main.word(bits) AS rtrim(substr('{_PADDED_WORDS}', 1 + 12 * (bits & 8191)::INTEGER, 12));
    CREATE OR REPLACE MACRO main.slug(bits) AS concat_ws('-', word(bits), word(bits >> 13), word(bits >> 26));
    CREATE OR REPLACE MACRO main.grown_url(origin, number, page) AS origin || '/' || if(page = 0, '', concat(
        word(number + page % 7), '/', 2010 + page % 16, '/',
        slug(((number << 24 | page)::UHUGEINT * {_MIXER}::UHUGEINT) >> 24), '-', page))"""


@dataclass(frozen=True)
class GrownHost:
    number: int
    name: str
    origin: str
    known: int  # its pages from 0 to this, exclusive, are in the store

    def url(self, page):
        if page == 0:
            return f"{self.origin}/"
        bits = (self.number << 24 | page) * _MIXER >> 24
        slug = f"{_WORDS[bits & 8191]}-{_WORDS[bits >> 13 & 8191]}-{_WORDS[bits >> 26 & 8191]}"
        return f"{self.origin}/{_WORDS[(self.number + page % 7) & 8191]}/{2010 + page % 16}/{slug}-{page}"


class GrownWeb:
    """Hosts whose sizes follow Zipf's law, with `urls` known pages in all."""

    def __init__(self, urls, port):
        self.port = port
        count = urls // _URLS_A_HOST
        shares = list(accumulate(1 / rank for rank in range(1, count + 1)))
        ends = [round((urls - count * _LEAST_URLS) * share / shares[-1]) for share in shares]
        self.hosts = []
        for number, (word, start, end) in enumerate(zip(_words(count, "hosts"), [0, *ends], ends, strict=False)):
            name = f"www.{word}{number}.example"
            self.hosts.append(GrownHost(number, name, f"http://{name}:{port}", _LEAST_URLS + end - start))

    def links(self, host, page):
        """100 links. Known: a menu of 60, 20 more on the host and 10 elsewhere. New: 8 on the host and 2 elsewhere."""
        rng = random.Random(host.number << 24 | page)
        menu = [host.url(each % host.known) for each in range(60)]
        related = [host.url(rng.randrange(host.known)) for _ in range(20)]
        related += [host.url(host.known + 8 * page + child) for child in range(8)]
        others = rng.choices(self.hosts, k=12)
        elsewhere = [other.url(rng.randrange(other.known)) for other in others[:10]]
        elsewhere += [other.url(other.known + rng.randrange(10_000)) for other in others[10:]]
        return menu, related, elsewhere

    def simulated(self):
        web = Web(delay=0, port=self.port, settings={"timeout_seconds": 120})
        robots = {"/robots.txt": Reply(ROBOTS, type="text/plain"), "/sitemap.xml": Reply(status=404)}
        for host in self.hosts:
            address = f"127.10.0.{host.number % _ADDRESSES + 1}"
            site = web.sites[host.name] = Site("growth", host.name, address, self.port, latency=_LATENCY_SECONDS)
            site.pages, site.fallback = robots, partial(self._answer, host)
        return web

    def _answer(self, host, request):
        page = 0 if request.target == "/" else int(request.target.rpartition("-")[2])
        return news_page(f"{host.name}/{page}", *self.links(host, page))
