"""Chooses a page's kind: the one that its markup states, or else the one that a linear model scores highest."""

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from turbohtml import Comment

from roundcrawl.extract.blocks.choosing.summary import DeclaredSummary, summarize
from roundcrawl.extract.blocks.reading import ContentReader
from roundcrawl.extract.kinds.evidence import Evidence, of_layout, of_metadata, of_tags, of_url
from roundcrawl.web.html import Document

KINDS = ("article", "documentation", "product", "listing", "forum", "other")
WEIGHTS_PATH = Path(__file__).with_name("weights.json")
Weights = Mapping[str, list[float]]  # for each piece of evidence, what it adds to the score of each kind

# WordPress, and the programs that follow it, name the page's template in the classes of the body.
_BODY_CLASSES = (
    ("product", {"single-product"}),
    ("forum", {"single-topic"}),
    ("article", {"single-post"}),
    ("listing", {"search-results"}),
    *(("listing", {"archive", each}) for each in ("category", "tag", "date", "author", "woocommerce")),
    ("listing", {"post-type-archive"}),
    *(("listing", {"blog", each}) for each in ("home", "paged", "hfeed", "wp-embed-responsive")),
)
_MANUAL_GENERATORS = re.compile(
    r"\b(?:antora|docbook|docfx|docutils|doxygen|gitbook|javadoc|makeinfo|mdbook|mkdocs|pdoc|rustdoc|sphinx|starlight"
    r"|texi2any|vitepress)\b"
)


def find_kind(url: str, document: Document, reader: ContentReader | None = None) -> str:
    """Return the kind of an HTML page. It is right more often with the `reader` that found the page's content."""
    summary = (reader and reader.summary) or summarize(document)
    if kind := stated_kind(document, summary):
        return kind
    model, evidence = gather_evidence(url, document, summary, reader)
    return weigh(evidence, _load_weights()[model])


def stated_kind(document: Document, summary: DeclaredSummary) -> str | None:
    """Return the kind that the program which made the page states, if it leaves no doubt."""
    words = set(summary.kinds.split())
    if kind := next((kind for kind, classes in _BODY_CLASSES if classes <= words), None):
        return kind
    if summary.is_thread:
        return "forum"
    heads = document.tree.select("head")
    notes = (node.data for head in heads for node in head.children if isinstance(node, Comment))
    generators = [value for name, value in document.meta if name == "generator"]
    generators += (note for note in notes if "generated" in note.lower())
    is_post = "blogposting" in summary.kinds or document.first_meta("article:published_time")
    return "documentation" if _MANUAL_GENERATORS.search(" ".join(generators).lower()) and not is_post else None


def gather_evidence(
    url: str, document: Document, summary: DeclaredSummary, reader: ContentReader | None
) -> tuple[str, Evidence]:
    """Return the name of the model that applies, and its input."""
    evidence = {"bias": 1.0} | of_url(url) | of_metadata(document, summary)
    if reader and reader.measures:
        return "layout", evidence | of_layout(reader.measures, reader.kept)
    return "tags", evidence | of_tags(document)


def weigh(evidence: Evidence, weights: Weights) -> str:
    """Return the kind with the highest score."""
    names = [name for name, value in evidence.items() if value and name in weights]
    return KINDS[(np.array([evidence[name] for name in names], float) @ [weights[name] for name in names]).argmax()]


@cache
def _load_weights() -> dict[str, Weights]:
    return dict(json.loads(WEIGHTS_PATH.read_bytes()))
