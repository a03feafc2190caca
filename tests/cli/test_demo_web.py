import asyncio
import http.client
import re
from collections import Counter
from contextlib import closing
from urllib.parse import urljoin, urlsplit

import aiodns
import pytest

from crawl_cli.demo.servers import serve_demo_web


@pytest.fixture(scope="module")
def web():
    with serve_demo_web() as web:
        yield web


def get(url):
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection("127.0.0.1", parts.port, timeout=30)) as connection:
        connection.request("GET", parts.path, headers={"Host": parts.netloc})
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers["Location"]


def test_dns_knows_the_demo_hosts_and_no_others(web):
    async def look_up():
        async with aiodns.DNSResolver(nameservers=[web.dns_server]) as resolver:
            with pytest.raises(aiodns.error.DNSError, match="not found"):
                await resolver.query_dns("other.example", "A")
            return [await resolver.query_dns(urlsplit(seed).hostname, "A") for seed in web.seeds]

    assert [result.answer[0].data.addr for result in asyncio.run(look_up())] == ["127.0.0.1"] * 4


def test_the_web_has_one_of_each_thing_that_the_demo_shows(web):
    found, queue = {}, list(web.seeds)
    while queue:
        if (url := queue.pop()) not in found:
            found[url] = get(url)
            queue += re.findall(r'href="(.*?)"', found[url][1])
    assert Counter(status for status, _, _ in found.values()) == {200: 22, 301: 1, 404: 1}
    [target] = [urljoin(url, location) for url, (_, _, location) in found.items() if location]
    assert found[target][0] == 200

    pages = {url: body for url, (status, body, _) in found.items() if status == 200}
    articles = [" ".join(re.findall("<p>(.*?)</p>", body)) for url, body in pages.items() if url not in web.seeds]
    assert min(len(article.split()) for article in articles) >= 80
    assert len(articles) - len(set(articles)) == 1
    assert sum('lang="fr"' in body for body in pages.values()) == 1

    robots = "".join(get(seed + "robots.txt")[1] for seed in web.seeds)
    [forbidden] = re.findall("Disallow: (.*)", robots)
    assert sum(forbidden in url for url in pages) == 1
    [sitemap] = re.findall("Sitemap: (.*)", robots)
    [orphan] = set(re.findall("<loc>(.*?)</loc>", get(sitemap)[1])) - set(found)
    assert get(orphan)[0] == 200
