"""Three public sets of pages with their expected text, and the measure that each is scored by.

WCXB is by Murrough Foley, under CC BY 4.0: https://github.com/Murrough-Foley/web-content-extraction-benchmark
The article benchmark is by Scrapinghub, under the MIT licence: https://github.com/scrapinghub/article-extraction-benchmark
magic-html's benchmark is by OpenDataLab, under the Apache License 2.0: https://github.com/opendatalab/magic-html
"""

import gzip
import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from urllib.parse import urlsplit

from roundcrawl.web.urls import domain_of

WORDS = re.compile(r"\w+").findall
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
TOKENS = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+").findall
CONTENT_TYPE = "text/html; charset=utf-8"  # all sets were saved so, whatever the pages declare


@dataclass(frozen=True)
class Example:
    url: str
    kind: str
    expected: str
    path: Path

    @property
    def domain(self) -> str:
        return domain_of(urlsplit(self.url).hostname or self.path.name)

    def body(self) -> bytes:
        stored = self.path.read_bytes()
        return gzip.decompress(stored) if self.path.suffix == ".gz" else stored


def read_wcxb(folder: Path) -> list[Example]:
    """The development split alone."""
    examples = []
    for path in sorted(folder.glob("dev/ground-truth/*.json")):
        record = json.loads(path.read_bytes())
        kind = (record.get("_internal") or {}).get("page_type") or "article"
        kind = kind if isinstance(kind, str) else kind.get("primary", "article")
        expected, page = record["ground_truth"].get("main_content") or "", folder / f"dev/html/{path.stem}.html.gz"
        examples.append(Example(record.get("url") or "", kind.replace("category", "collection"), expected, page))
    if not examples:
        raise SystemExit(f"{folder} has no dev/ground-truth/*.json")
    return examples


def read_articles(folder: Path) -> list[Example]:
    records = json.loads((folder / "ground-truth.json").read_bytes())
    return [
        Example(record["url"], "article", record["articleBody"], folder / f"html/{name}.html.gz")
        for name, record in records.items()
    ]


def read_magic(folder: Path) -> list[Example]:
    """Articles and forums in many languages, Chinese above all."""
    examples = []
    for kind in ("article", "forum"):
        data = folder / "benchmark/data" / kind
        for name, record in json.loads((data / "base.json").read_bytes()).items():
            examples.append(Example(record["url"], kind, record["content"], data / f"htmls/{name}.html"))
    return examples


def word_f1(text: str, expected: str, split: Callable[[str], list[str]] = WORDS) -> float:
    """WCXB's measure for one page: F1 over the bag of its words in lower case."""
    got, wanted = Counter(split(text.lower())), Counter(split(expected.lower()))
    return 2 * (got & wanted).total() / (got.total() + wanted.total()) if got or wanted else 1.0


def shingle_f1(texts: list[str], expected: list[str]) -> float:
    """The article benchmark's measure for all pages: F1 of the mean precision and recall over runs of four words."""
    pairs = [(_shingles(text), _shingles(wanted)) for text, wanted in zip(texts, expected, strict=True)]
    precision = fmean((got & wanted).total() / got.total() for got, wanted in pairs if got)
    recall = fmean((got & wanted).total() / wanted.total() for got, wanted in pairs if wanted)
    return 2 * precision * recall / (precision + recall)


def _shingles(text: str) -> Counter[tuple[str, ...]]:
    words = WORDS(text)
    return Counter(tuple(words[at : at + 4]) for at in range(max(1, len(words) - 3)) if words)
