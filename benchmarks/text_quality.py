"""F1 of the extractors on three public sets: python -m benchmarks.text_quality WCXB_FOLDER ARTICLES_FOLDER MAGIC_FOLDER

The shipped model has seen these pages, so it is not the one that is scored. The domains are cut into folds, and each
fold is read by a model that is trained, as the shipped one is, on the other folds alone.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from benchmarks.extraction import parse
from roundcrawl.extract.blocks.reading import ContentReader
from roundcrawl.extract.parts import text_of
from roundcrawl.web.html import Document
from training.datasets import CONTENT_TYPE, TOKENS, Example, read_articles, read_magic, read_wcxb, shingle_f1, word_f1
from training.forests import fit_model, fold_of
from training.labels import labelled_pages


def cross_validated(examples: list[Example], articles: list[Example], folds: int) -> dict[Example, str]:
    pages, texts = labelled_pages(examples, articles), {}
    for fold in range(folds):
        model = fit_model([page for page in pages if fold_of(page.domain, folds, "outer") != fold])
        for example in [*examples, *articles]:
            if fold_of(example.domain, folds, "outer") == fold:
                reading = ContentReader(Document(example.body(), CONTENT_TYPE), model=model)
                texts[example] = text_of(reading.parts("https://site.test/"))
    return texts


def report(name: str, texts: dict[Example, str], wcxb: list[Example], articles: list[Example]) -> None:
    scores = defaultdict(list)
    for example in wcxb:
        scores[example.kind].append(word_f1(texts[example], example.expected))
    on_articles = shingle_f1([texts[example] for example in articles], [example.expected for example in articles])
    foreign = [example for example in articles if not _language(example).startswith("en")]
    on_foreign = shingle_f1([texts[example] for example in foreign], [example.expected for example in foreign])
    print(f"{name}: WCXB {fmean(f1 for kind in scores.values() for f1 in kind):.4f}, articles {on_articles:.4f}")
    print(f"  the {len(foreign)} articles that declare another language than English: {on_foreign:.4f}")
    print("  WCXB by type:", ", ".join(f"{kind} {fmean(scores[kind]):.3f}" for kind in sorted(scores)), flush=True)


def report_magic(texts: dict[Example, str], magic: list[Example]) -> None:
    for kind in ("article", "forum"):
        scores = [word_f1(texts[example], example.expected, TOKENS) for example in magic if example.kind == kind]
        print(f"  magic-html's {len(scores)} {kind}s: {fmean(scores):.4f}", flush=True)


def _language(example: Example) -> str:
    return (Document(example.body(), CONTENT_TYPE).language() or "en").lower()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wcxb", type=Path)
    parser.add_argument("articles", type=Path)
    parser.add_argument("magic", type=Path)
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--extractors", nargs="+", default=["blocks", "trafilatura", "fast"])
    arguments = parser.parse_args()
    wcxb, articles, magic = read_wcxb(arguments.wcxb), read_articles(arguments.articles), read_magic(arguments.magic)
    for name in arguments.extractors:
        if name == "blocks":
            texts = cross_validated(wcxb + magic, articles, arguments.folds)
        else:
            texts = {example: parse(example, example.body(), name).text for example in [*wcxb, *articles, *magic]}
        report(name, texts, wcxb, articles)
        report_magic(texts, magic)


if __name__ == "__main__":
    main()
