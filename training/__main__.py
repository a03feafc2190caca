"""Trains the model that ships in the package: python -m training WCXB_FOLDER ARTICLES_FOLDER MAGIC_FOLDER"""

import argparse
from pathlib import Path

from roundcrawl.extract.blocks.choosing.forest import MODEL_PATH
from training.datasets import read_articles, read_magic, read_wcxb
from training.forests import fit_model
from training.labels import labelled_pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wcxb", type=Path, help="a clone of Murrough-Foley/web-content-extraction-benchmark")
    parser.add_argument("articles", type=Path, help="a clone of scrapinghub/article-extraction-benchmark")
    parser.add_argument("magic", type=Path, help="a clone of opendatalab/magic-html")
    arguments = parser.parse_args()
    pages = labelled_pages(read_wcxb(arguments.wcxb) + read_magic(arguments.magic), read_articles(arguments.articles))
    fit_model(pages).save(MODEL_PATH)
    print(f"{MODEL_PATH.name}: {MODEL_PATH.stat().st_size // 1000} kB, from {len(pages)} pages")


if __name__ == "__main__":
    main()
