"""Fits and cross-validates the weights behind `kind`: python -m training.kinds WCXB_FOLDER MAGIC_FOLDER"""

import argparse
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np

from roundcrawl.extract.blocks.choosing.summary import summarize
from roundcrawl.extract.blocks.reading import ContentReader
from roundcrawl.extract.kinds.choosing import KINDS, WEIGHTS_PATH, Weights, gather_evidence, stated_kind, weigh
from roundcrawl.extract.kinds.evidence import Evidence
from roundcrawl.web.html import Document
from training.datasets import CONTENT_TYPE, Example, read_magic, read_wcxb

_OUR_NAMES = {"service": "other", "collection": "listing"}
_FOLDS = 10
_FEWEST_DOMAINS = 3  # that have a piece of evidence, for it to get weights
_STEPS, _RATE, _MOMENTUM, _PENALTY = 300, 0.5, 0.9, 0.005


@dataclass(frozen=True)
class LabelledPage:
    domain: str
    kind: str
    stated: str | None
    evidence: dict[str, Evidence]  # by model


def label(example: Example) -> LabelledPage:
    document = Document(example.body(), CONTENT_TYPE)
    url, summary = example.url or "http://unknown.test/", summarize(document)
    evidence = dict(gather_evidence(url, document, summary, each) for each in (None, ContentReader(document)))
    kind = _OUR_NAMES.get(example.kind, example.kind)
    return LabelledPage(example.domain, kind, stated_kind(document, summary), evidence)


def fit(pages: list[LabelledPage], model: str) -> Weights:
    """Multinomial logistic regression with an L2 penalty, by Nesterov's accelerated gradient."""
    pages = [page for page in pages if model in page.evidence]
    seen = {(name, page.domain) for page in pages for name, value in page.evidence[model].items() if value}
    names = sorted(name for name, domains in Counter(name for name, _ in seen).items() if domains >= _FEWEST_DOMAINS)
    rows = np.array([[page.evidence[model].get(name, 0) for name in names] for page in pages], float)
    wanted = np.eye(len(KINDS))[[KINDS.index(page.kind) for page in pages]]
    means, bias = rows.mean(axis=0), names.index("bias")
    means[bias] = 0
    rows -= means
    weights, velocity = np.zeros((2, len(names), len(KINDS)))
    for _ in range(_STEPS):
        odds = np.exp(rows @ (weights + _MOMENTUM * velocity))
        gradient = rows.T @ (odds / odds.sum(axis=1, keepdims=True) - wanted) / len(rows) + _PENALTY * weights
        velocity = _MOMENTUM * velocity - _RATE * gradient
        weights += velocity
    weights[bias] -= means @ weights
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def cross_validate(sets: dict[str, list[LabelledPage]], model: str) -> None:
    """Score only the domains whose CRC is odd. The rules and the evidence were chosen by looking at the others."""
    pages = [page for own in sets.values() for page in own]
    folds = {rest: fit([page for page in pages if _rest(page) != rest], model) for rest in range(1, 2 * _FOLDS, 2)}
    for name, own in sets.items():
        scored = [page for page in own if _rest(page) in folds and model in page.evidence]
        found = [page.stated or weigh(page.evidence[model], folds[_rest(page)]) for page in scored]
        right = Counter(kind for page, kind in zip(scored, found, strict=True) if kind == page.kind)
        count = Counter(page.kind for page in scored)
        by_kind = ", ".join(f"{kind} {right[kind]}/{count[kind]}" for kind in count)
        print(f"{name}, by {model}: {right.total() / count.total():.1%} of {count.total()} pages ({by_kind})")


def _rest(page: LabelledPage) -> int:
    return crc32(page.domain.encode()) % (2 * _FOLDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wcxb", type=Path, help="a clone of Murrough-Foley/web-content-extraction-benchmark")
    parser.add_argument("magic", type=Path, help="a clone of opendatalab/magic-html")
    arguments = parser.parse_args()
    examples = {"WCXB": read_wcxb(arguments.wcxb), "magic-html": read_magic(arguments.magic)}
    sets = {name: list(map(label, own)) for name, own in examples.items()}
    weights = {}
    for model in ("layout", "tags"):
        cross_validate(sets, model)
        weights[model] = fit([page for own in sets.values() for page in own], model)
    WEIGHTS_PATH.write_text(json.dumps(weights).replace("], ", "],\n") + "\n")


if __name__ == "__main__":
    main()
