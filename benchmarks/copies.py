"""How well near copies are found: python -m benchmarks.copies [FOLDER] [--extractor NAME]

The pages are those of Debian's python3.11-doc. Each gets two copies, made in the HTML and put through the extractor:
one with another date line under its heading, and one with 1% of the words of its text replaced, at scattered places.
A pair counts as copies if it shares a band and is similar enough. Pages with too little text to compare never do.
"""

import argparse
import random
from collections import Counter
from itertools import combinations
from pathlib import Path

import turbohtml

from roundcrawl.extract.html import HtmlExtractor
from roundcrawl.extract.page import build_page
from roundcrawl.extract.records import Options, Page, Source
from roundcrawl.policy.copies.similarity import NEAR_COPY, band_keys, similarity

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")


def parse(markup: str, extractor: str) -> Page:
    source = Source("http://docs.test/", markup.encode(), "text/html", (), Options("roundcrawl", extractor))
    return build_page(source, HtmlExtractor().extract(source))


def with_date(markup: str, date: str) -> str:
    return markup.replace("</h1>", f"</h1><p>Last updated on {date}.</p>", 1)


def with_other_words(markup: str, rng: random.Random) -> str:
    tree = turbohtml.parse(markup)
    content = tree.select_one("[role=main]") or tree.select("body")[0]
    nodes = [node for node in content.descendants if isinstance(node, turbohtml.Text)]
    parts = [node.data.split(" ") for node in nodes]
    places = [(n, k) for n, words in enumerate(parts) for k, word in enumerate(words) if word.isalpha()]
    chosen = rng.sample(places, min(len(places), len(content.text.split()) // 100))
    for n, k in chosen:
        parts[n][k] = f"word{rng.randrange(10**6)}"
    for n in {n for n, _ in chosen}:
        nodes[n].data = " ".join(parts[n])
    return tree.html


def are_copies(a: Page, b: Page) -> bool:
    if a.signature is None or b.signature is None or similarity(a.signature, b.signature) < NEAR_COPY:
        return False
    first, second = band_keys([a.signature, b.signature])
    return bool((first == second).any())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=PYTHON_DOCS)
    parser.add_argument("--extractor", choices=["blocks", "trafilatura", "fast"], default="blocks")
    arguments = parser.parse_args()
    rng = random.Random(0)
    pages: dict[str, Page] = {}
    found: Counter[str] = Counter()
    for path in sorted(arguments.folder.rglob("*.html")):
        markup = path.read_text()
        original = with_date(markup, "Monday, 3 March 2025, at 09:15")
        page = pages[str(path.relative_to(arguments.folder))] = parse(original, arguments.extractor)
        copies = {
            "another date line": with_date(markup, "Friday, 21 August 2026, at 17:40"),
            "1% other words": with_other_words(original, rng),
        }
        for kind, copy in copies.items():
            found[kind] += are_copies(page, parse(copy, arguments.extractor))
    signatures = {name: page.signature for name, page in pages.items() if page.signature}
    print(f"{len(pages)} pages, of which {len(pages) - len(signatures)} have too little text to compare")
    for kind, count in found.items():
        print(f"copies with {kind}: {count} found, {count / len(pages):.1%} of all pages", end=" ")
        print(f"and {count / len(signatures):.1%} of those with text")
    merged = [(a, b) for a, b in combinations(pages, 2) if are_copies(pages[a], pages[b])]
    print(f"different pages merged: {len(merged)}", *merged, sep="\n  ")
    closest, a, b = max((similarity(signatures[a], signatures[b]), a, b) for a, b in combinations(signatures, 2))
    print(f"closest different pages: {a} and {b}, at {closest:.2f} against a threshold of {NEAR_COPY}")


if __name__ == "__main__":
    main()
