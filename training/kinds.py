"""Fits the weights that choose a page's `kind`, and cross-validates them: python -m training.kinds WCXB_FOLDER"""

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
from training.datasets import CONTENT_TYPE, Example, read_wcxb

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


def cross_validate(pages: list[LabelledPage], model: str) -> None:
    """Score only the domains whose CRC is odd. The rules and the evidence were chosen by looking at the others."""
    right, count = Counter[str](), Counter[str]()
    for fold in range(_FOLDS):
        held = {page.domain for page in pages if crc32(page.domain.encode()) % (2 * _FOLDS) == 2 * fold + 1}
        weights = fit([page for page in pages if page.domain not in held], model)
        for page in (page for page in pages if page.domain in held):
            count[page.kind] += 1
            right[page.kind] += (page.stated or weigh(page.evidence[model], weights)) == page.kind
    by_kind = ", ".join(f"{kind} {right[kind]}/{count[kind]}" for kind in KINDS)
    print(f"{model}: {right.total() / count.total():.1%} of {count.total()} pages ({by_kind})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wcxb", type=Path, help="a clone of Murrough-Foley/web-content-extraction-benchmark")
    pages = list(map(label, read_wcxb(parser.parse_args().wcxb)))
    models = {model: [page for page in pages if model in page.evidence] for model in ("layout", "tags")}
    for model, own in models.items():
        cross_validate(own, model)
    weights = {model: fit(own, model) for model, own in models.items()}
    WEIGHTS_PATH.write_text(json.dumps(weights).replace("], ", "],\n") + "\n")


if __name__ == "__main__":
    main()
