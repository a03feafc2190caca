"""A second baseline: crawlberg, which is written in Rust, with robots.txt on, its own Markdown and Parquet output.

It has a resolver of its own, so the seeds' hosts have to be addresses. SSL_CERT_FILE names the authority to trust.
"""

import argparse
import asyncio
from ipaddress import ip_network
from pathlib import Path

import crawlberg
import pyarrow as pa
import pyarrow.parquet as pq

LOOPBACK = "127.10.0.0/16"  # where the sites are served
SCHEMA = pa.schema([("url", pa.string()), ("text", pa.string()), ("body", pa.binary())])


async def crawl(seeds, output):
    others = [*map(str, ip_network("0.0.0.0/0").address_exclude(ip_network(LOOPBACK))), "2000::/3"]
    allowed, denied = [crawlberg.HostMatcher.cidr(LOOPBACK)], list(map(crawlberg.HostMatcher.cidr, others))
    config = crawlberg.CrawlConfig(
        user_agent="roundcrawl",
        respect_robots_txt=True,
        stay_on_domain=True,
        download_documents=False,  # links to files would lead to any host
        max_concurrent=100,
        rate_limit_ms=0,
        request_timeout=60_000,
        browser=crawlberg.BrowserConfig(mode="never"),
        content=crawlberg.ContentConfig(include_document_structure=False),
        ssrf=crawlberg.SsrfPolicy(allowlist=allowed, denylist=denied),
    )
    # In 1.12.0 the events of batch_crawl_stream do not give their pages.
    batch = await crawlberg.batch_crawl(crawlberg.create_engine(config), seeds)
    with pq.ParquetWriter(output, SCHEMA, compression="zstd") as writer:
        for site in batch.results:
            if site.error:
                print(site.url, site.error)
            rows = [
                {"url": page.url, "text": page.markdown.content if page.markdown else "", "body": page.html.encode()}
                for page in (site.result.pages if site.result else ())
            ]
            writer.write_table(pa.Table.from_pylist(rows, SCHEMA))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=Path, required=True, help="a file of URLs")
    parser.add_argument("--output", type=Path, required=True, help="the Parquet file to write")
    args = parser.parse_args()
    asyncio.run(crawl(args.seeds.read_text().split(), args.output))


if __name__ == "__main__":
    main()
