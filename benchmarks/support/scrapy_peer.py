"""The baseline: Scrapy, set up as its broad-crawl guide advises, with robots.txt on and Parquet output."""

import argparse
import json
import socket
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor

SCHEMA = pa.schema([("url", pa.string()), ("text", pa.string()), ("body", pa.binary())])
ROWS_PER_GROUP = 500
SETTINGS = {
    "USER_AGENT": "roundcrawl",
    "ROBOTSTXT_OBEY": True,
    "RANDOMIZE_DOWNLOAD_DELAY": False,
    "CONCURRENT_REQUESTS": 100,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    "DEPTH_PRIORITY": 1,
    "COOKIES_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "LOG_LEVEL": "INFO",
}


class Spider(scrapy.Spider):
    name = "peer"

    def __init__(self, seeds, extract, output, allowed_domains):
        super().__init__(allowed_domains=allowed_domains)
        self.seeds, self.extract = seeds, extract
        self.links, self.rows = LinkExtractor(), []
        self.writer = pq.ParquetWriter(output, SCHEMA, compression="zstd")

    async def start(self):
        for url in self.seeds:
            yield scrapy.Request(url)

    def parse(self, response):
        if not isinstance(response, HtmlResponse):
            return
        self.rows.append({"url": response.url, "text": self.extract(response.text), "body": response.body})
        if len(self.rows) >= ROWS_PER_GROUP:
            self.flush()
        for link in self.links.extract_links(response):
            yield scrapy.Request(link.url)

    def flush(self):
        self.writer.write_table(pa.Table.from_pylist(self.rows, SCHEMA))
        self.rows.clear()

    def closed(self, reason):
        self.flush()
        self.writer.close()


def extractor(name):
    if name == "trafilatura":
        import trafilatura

        return lambda html: trafilatura.extract(html, fast=True, include_comments=False)
    from resiliparse.extract.html2text import extract_plain_text

    options = {"alt_texts": False, "comments": False, "list_bullets": False, "post_meta": False}
    return lambda html: extract_plain_text(html, main_content=True, **options)


def resolve_only_from(table):
    """Scrapy cannot be given a DNS server, and no look-up may leave the machine."""
    look_up = socket.getaddrinfo

    def getaddrinfo(host, *args, **kwargs):
        if host not in table:
            raise socket.gaierror(socket.EAI_NONAME, "not in the simulated web")
        return look_up(table[host], *args, **kwargs)

    socket.getaddrinfo = getaddrinfo
    socket.gethostbyname = lambda host: getaddrinfo(host, None)[0][4][0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=Path, required=True, help="a file of URLs")
    parser.add_argument("--hosts", type=Path, required=True, help="a JSON file of names and their addresses")
    parser.add_argument("--output", type=Path, required=True, help="the Parquet file to write")
    parser.add_argument("--delay", type=float, required=True)
    parser.add_argument("--timeout", type=float, required=True)
    parser.add_argument("--extractor", choices=["trafilatura", "fast"], required=True)
    parser.add_argument("--own-hosts", action="store_true", help="follow no link to a host outside --hosts")
    args = parser.parse_args()

    resolve_only_from(hosts := json.loads(args.hosts.read_text()))
    limits = {"DOWNLOAD_DELAY": args.delay, "DOWNLOAD_TIMEOUT": args.timeout, "HTTPPROXY_ENABLED": False}
    process = CrawlerProcess(SETTINGS | limits)
    allowed = list(hosts) if args.own_hosts else []
    process.crawl(Spider, args.seeds.read_text().split(), extractor(args.extractor), args.output, allowed)
    process.start()


if __name__ == "__main__":
    main()
