"""The text of an HTML page: by the site's `keep` and `drop` first, then by the chosen extractor or its substitute."""

from dataclasses import replace

from turbohtml import Element

from roundcrawl.extract.blocks.reading import ContentReader
from roundcrawl.extract.comments.finding import take_comments
from roundcrawl.extract.kinds.choosing import find_kind
from roundcrawl.extract.markdown import as_paragraphs
from roundcrawl.extract.parts import Dropped, LeftOut, Part
from roundcrawl.extract.records import Content, Link, Options
from roundcrawl.extract.whole_page import WHOLE_PAGE, read_lines
from roundcrawl.web.html import Document

_MOST_TAGS_FOR_LIBRARIES = 200_000  # their time grows faster than the page
_LONGEST_FAILURE = 300


def add_main_content(content: Content, document: Document, url: str, options: Options) -> Content:
    """Return `content` with the page's parts. This may change the document's tree, so read everything else first."""
    keep: list[Element] = []
    drop: list[Element] = []
    for name, selectors, elements in (("keep", options.keep, keep), ("drop", options.drop, drop)):
        for css in selectors:
            elements += (found := document.tree.select(css))
            content = replace(content, rule_matches={**content.rule_matches, f"{name} {css}": len(found)})
    content = replace(content, has_rich_markdown=options.extractor == "blocks")
    is_large = document.has_more_tags_than(_MOST_TAGS_FOR_LIBRARIES)
    if not is_large:
        content = replace(content, comments=take_comments(document, content.base_url or "", keep, drop))
    if options.extractor != "blocks" and not keep:
        if not is_large:
            return _by_library(content, document, options.extractor, drop)
        content = _note_substitute(content, "blocks", f"{options.extractor}: over {_MOST_TAGS_FOR_LIBRARIES:,} tags")
    takes_template = options.extractor == "blocks" and not keep
    try:
        reader = ContentReader(document, keep, drop)
        by_blocks = _by_blocks(content, reader, options)
        return replace(by_blocks, takes_template=takes_template, kind=find_kind(url, document, reader))
    except Exception as error:
        error.__traceback__ = None  # its frames hold all that was read, and the error may be for want of memory
        failure = f"blocks: {type(error).__name__}: {error}"
    if not is_large:
        return _by_library(_note_substitute(content, "fast", failure), document, "fast", drop)
    dropped = _remove(drop)
    return replace(_note_substitute(content, WHOLE_PAGE, failure), text=read_lines(document.tree), dropped=dropped)


def _by_blocks(content: Content, reader: ContentReader, options: Options) -> Content:
    kept = reader.hrefs()
    return replace(
        content,
        links=[link if link.url in kept else Link(link.url, link.text, link.follow, False) for link in content.links],
        parts=reader.parts(content.base_url or ""),
        dropped=list(reader.dropped()) if options.lists_dropped else (),
        is_boilerplate=reader.is_boilerplate(),
    )


def _by_library(content: Content, document: Document, extractor: str, drop: list[Element]) -> Content:
    from roundcrawl.extract.main_text import main_text

    dropped = _remove(drop)
    markup = document.tree.html if drop or content.comments else document.markup()
    text, is_boilerplate, substitute, failure = main_text(markup, extractor)
    return replace(
        _note_substitute(content, substitute, failure) if substitute else content,
        links=[link._replace(in_content=None) for link in content.links],  # a library gives only the text
        parts=[Part(text, as_paragraphs(text.replace("\n", "\n\n")))] if text else [],
        dropped=dropped,
        is_boilerplate=is_boilerplate,
    )


def _remove(drop: list[Element]) -> list[Dropped]:
    dropped = [Dropped(" ".join(element.text.split()), LeftOut.DROP_RULE) for element in drop]
    for element in drop:
        element.extract()
    return dropped


def _note_substitute(content: Content, substitute: str, failure: str) -> Content:
    first_failure = content.details.get("extractor_failure", failure[:_LONGEST_FAILURE])
    return replace(content, details={**content.details, "extractor": substitute, "extractor_failure": first_failure})
