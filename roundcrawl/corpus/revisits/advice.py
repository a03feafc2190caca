"""Finds the `drop` that would leave a line out of a page."""

import re

import pyarrow as pa

from roundcrawl.store import parquet
from roundcrawl.store.schema import RESPONSES
from roundcrawl.store.snapshot import Source
from roundcrawl.store.store import Store

_LARGEST_BODY = 2**20  # since it is parsed outside of the workers and their limits
_NO_LETTERS = re.compile(r"[\W_]+")
_PLAIN_NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)


def find_selector(store: Store, responses: Source, url_id: int, words: str) -> str | None:
    """Return a selector for the element that has these words and little else, in a page's body among `responses`."""
    from roundcrawl.web.html import Document  # most rounds never load the parser

    batches = parquet.batches(store, RESPONSES, responses, ["body", "headers"], pa.array([url_id], pa.uint64()))
    response = next((row for batch in batches for row in batch.to_pylist()), None)
    wanted = _NO_LETTERS.sub("", words)
    if not (response and wanted) or len(response["body"]) > _LARGEST_BODY:
        return None
    content_type = next((each["value"] for each in response["headers"] if each["name"].lower() == "content-type"), None)
    tree = Document(response["body"], content_type).tree
    element, inner = None, tree.select("body")
    while found := next((each for each in inner if wanted in _NO_LETTERS.sub("", each.text)), None):
        element, inner = found, found.select(":scope > *")
    if element is None or len(_NO_LETTERS.sub("", element.text)) > 2 * len(wanted):
        return None
    names = [name for name in (element.attr("class") or "").split() if _PLAIN_NAME.fullmatch(name)]
    path = element.css_path()
    from_the_end = re.sub(r":nth-of-type\(\d+\)$", ":last-of-type", path)  # as pages differ in length
    selectors = (*(f"{element.tag}.{name}" for name in names if element.tag.isalnum()), from_the_end)
    return next((selector for selector in selectors if tree.select(selector) == [element]), path)
