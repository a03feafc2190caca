"""What pruning does to the main text and to its cost: python -m benchmarks.extraction [FOLDER] [--every N]

Each HTML file is parsed as a worker parses it (links, text, hash and signature), and by the bare library (text alone).
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import trafilatura
from resiliparse.extract.html2text import extract_plain_text

from benchmarks.copies import PYTHON_DOCS, parse

BARE: dict[str, Callable[[str], str | None]] = {
    "fast": partial(
        extract_plain_text, main_content=True, alt_texts=False, comments=False, list_bullets=False, post_meta=False
    ),
    "trafilatura": partial(trafilatura.extract, fast=True, include_comments=False),
}


def compare(extractor: str, paths: list[Path]) -> None:
    parse(paths[0].read_text(), extractor)
    ours_seconds = bare_seconds = 0.0
    differing = []
    for path in paths:
        markup = path.read_text()
        started = time.process_time()
        ours = parse(markup, extractor).text
        between = time.process_time()
        bare = (BARE[extractor](markup) or "").strip()
        ours_seconds += between - started
        bare_seconds += time.process_time() - between
        if bare and ours != bare:
            differing.append(f"{path.name} ({len(ours)} characters, not {len(bare)})")
    print(f"{extractor}: the same text on {len(paths) - len(differing)} of {len(paths)} pages", *differing, sep="\n  ")
    print(f"{extractor}: the whole page costs {ours_seconds / bare_seconds:.2f} times the bare library's text")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=PYTHON_DOCS)
    parser.add_argument("--every", type=int, default=1, help="take every Nth file")
    arguments = parser.parse_args()
    for extractor in BARE:
        compare(extractor, sorted(arguments.folder.rglob("*.html"))[:: arguments.every])


if __name__ == "__main__":
    main()
