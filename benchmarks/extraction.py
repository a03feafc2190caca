"""What each extractor costs, from bytes to links, text and Markdown: python -m benchmarks.extraction WCXB_FOLDER

Each page is parsed once by each extractor in turn, as a worker parses it, hash and signature included.
"""

import argparse
import gc
import time
from collections import Counter
from pathlib import Path

from roundcrawl.extract.html import HtmlExtractor
from roundcrawl.extract.page import build_page
from roundcrawl.extract.records import Options, Page, Source
from roundcrawl.web import links
from training.datasets import CONTENT_TYPE, Example, read_wcxb

EXTRACTORS = ("blocks", "fast", "trafilatura")


def parse(example: Example, body: bytes, extractor: str) -> Page:
    headers, options = (("Content-Type", CONTENT_TYPE),), Options("roundcrawl", extractor)
    source = Source(example.url or "https://site.test/", body, "text/html", headers, options)
    return build_page(source, HtmlExtractor().extract(source))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wcxb", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth page")
    arguments = parser.parse_args()
    examples = read_wcxb(arguments.wcxb)[:: arguments.every]
    for extractor in EXTRACTORS:
        parse(examples[0], examples[0].body(), extractor)
    gc.freeze()
    gc.set_threshold(20_000)  # as in a worker
    seconds = Counter()
    for example in examples:
        body = example.body()
        for extractor in EXTRACTORS:
            links._remembered.cache_clear()  # or the first would work for the others
            started = time.process_time()
            parse(example, body, extractor)
            seconds[extractor] += time.process_time() - started
    for extractor, spent in seconds.items():
        share = spent / seconds["trafilatura"]
        print(f"{extractor:<12}{1000 * spent / len(examples):6.1f} CPU ms a page, {share:.2f} of trafilatura's")


if __name__ == "__main__":
    main()
