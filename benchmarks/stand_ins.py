"""How many real pages are taken for stand-ins.

    python -m benchmarks.stand_ins FOLDER [--extractor NAME]

FOLDER is a split of WCXB, with html/ and ground-truth/. A page has content if its ground truth has any.
"""

import argparse
import gzip
import json
import sys
from pathlib import Path

from roundcrawl.extract.html import HtmlExtractor
from roundcrawl.extract.page import build_page
from roundcrawl.extract.records import Options, Source
from roundcrawl.policy.stand_ins.marks import mark_of

MOST_SHARE = 0.005


def main() -> int:
    parser = argparse.ArgumentParser(description="How many real pages are taken for stand-ins.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--extractor", default="blocks")
    arguments = parser.parse_args()
    with_content = taken = 0
    for path in sorted((arguments.folder / "ground-truth").glob("*.json")):
        truth = json.loads(path.read_text(encoding="utf-8"))
        if not (truth["ground_truth"].get("main_content") or "").strip():
            continue
        body = gzip.decompress((arguments.folder / "html" / f"{path.stem}.html.gz").read_bytes())
        url = truth.get("url") or "https://example.org/"
        headers = (("Content-Type", "text/html; charset=utf-8"),)
        source = Source(url, body, "text/html", headers, Options("roundcrawl", arguments.extractor))
        page = build_page(source, HtmlExtractor().extract(source))
        with_content += 1
        if mark := mark_of(url, page.title, page.text, page.word_count, body, len(page.link_urls)):
            taken += 1
            print(f"{path.stem} {url}: {mark.reason}, since {mark.detail}")
    print(f"{taken} of {with_content} pages ({taken / with_content:.2%}); under {MOST_SHARE:.1%} is required")
    return 0 if taken / with_content < MOST_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
