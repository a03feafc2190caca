"""From what an extractor found to a Page: the part that is the same for every type, plugins included."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from roundcrawl.extract.comments.columns import comment_columns, comment_words
from roundcrawl.extract.language import choose_language, primary_language
from roundcrawl.extract.layout import columns_of
from roundcrawl.extract.markdown import as_paragraphs
from roundcrawl.extract.parts import Part
from roundcrawl.extract.records import Content, Link, Page, Source
from roundcrawl.extract.translations import language_fit
from roundcrawl.policy.copies.similarity import signature, word_count
from roundcrawl.web.directives import Refresh, read_directives, read_refresh
from roundcrawl.web.fragments import anchors_to_check, with_decoded
from roundcrawl.web.links import resolve_links
from roundcrawl.web.urls import normalize, normalize_with_route
from roundcrawl.web.uses import Statement

_LONGEST_LINE = 2000  # of a title or a description
_LONGEST_EMPTY_TEXT = 120  # room for a line such as "One moment, please"
_MOST_NAMES = 200  # of authors, or of tags
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def build_page(source: Source, content: Content) -> Page:
    """Make a page of what an extractor found: clean its strings, resolve its links, and work out its hashes."""
    base, title = content.base_url or source.url, _line(content.title)
    parts = _parts(content)
    columns = columns_of(title, parts)
    text, markdown = _clean(columns.pop("text")), _clean(columns.pop("markdown"))
    comments = comment_columns(content.comments)
    directives = read_directives(content.meta, source.headers, source.options.agent)
    refresh = None if source.is_rendered else _refresh(source, content, base)
    if not refresh and not source.is_rendered and len(text) <= _LONGEST_EMPTY_TEXT:
        refresh = _noscript_refresh(source, content, base)
    slow_refresh = [Link(refresh.url, in_content=False)] if refresh and not refresh.is_redirect else []
    links = resolve_links([*content.links, *slow_refresh], base, keeps_routes=source.is_rendered)
    images = resolve_links(content.images, base)
    is_unrendered = content.is_shell and not source.is_rendered  # its scripts will make elements of their own
    ids = None if content.anchor_ids is None or is_unrendered else with_decoded(content.anchor_ids)
    normal_form = normalize_with_route if source.is_rendered else normalize
    declared = primary_language(content.language) or primary_language(source.header("content-language"))
    language = choose_language(declared, parts)
    return Page(
        title=title,
        text=text,
        language=language,
        language_fit=int(language_fit(source.url, language, content.translations, base)),
        description=_line(content.description),
        headline=_line(content.headline) or (None if "html" in source.mime_type else title),
        authors=_distinct_lines(content.authors),
        published_at=_in_utc(content.published_at),
        modified_at=_in_utc(content.modified_at),
        tags=_distinct_lines(content.tags),
        entities=[{key: value and _clean(value) for key, value in entity.items()} for entity in content.entities],
        kind=(text and content.kind) or ("other" if "html" in source.mime_type else "file"),
        canonical_url=normal_form(content.canonical_url, base) if content.canonical_url else None,
        word_count=word_count(text),
        json_ld=_clean_each(list(content.json_ld)),
        fields=_clean_all(content.fields),
        details=_clean_all(content.details) | ({"rendered": "true"} if source.is_rendered else {}),
        signals=_clean_all(directives.signals),
        statements=[Statement(*map(_clean, each)) for each in directives.statements],
        noindex=directives.noindex,
        refresh_url=refresh.url if refresh and refresh.is_redirect else None,
        is_shell=bool(content.is_shell),
        is_blank=content.is_blank and not content.records and not any(content.fields.values()),
        link_urls=links.urls,
        link_texts=_clean_each(links.texts),
        link_follows=[False] * len(links.urls) if directives.nofollow else links.follows,
        links_in_content=links.in_content,
        links_cut=links.cut,
        feed_urls=[] if directives.nofollow else resolve_links(map(Link, content.feeds), base).urls,
        images=dict(zip(images.urls, _clean_each(images.texts), strict=True)),
        anchors=_clean_all(anchors_to_check(links.fragments, source.url, ids)),
        anchor_ids=ids and _clean_each(ids),
        content_hash=_content_hash(title, text, comment_words(comments), source),
        # The text of a file that was read in part does not show whether the rest is like another's.
        signature=None if content.is_boilerplate or "incomplete" in content.details else signature(text),
        markdown=markdown,
        takes_template=content.takes_template and bool(content.parts),
        has_rich_markdown=content.has_rich_markdown,
        dropped=list(content.dropped),
        records=list(content.records),
        rule_matches=dict(content.rule_matches),
        **columns,
        **comments,
    )


def _parts(content: Content) -> Sequence[Part]:
    if content.parts:
        return content.parts
    if content.markdown is not None:
        from roundcrawl.extract.commonmark import parse_markdown  # most crawls never load the parser

        return parse_markdown(content.markdown)
    text = content.text.strip()
    return [Part(text, as_paragraphs(text))] if text else []


def document_hash(title: str | None, text: str, rest: bytes = b"") -> str:
    """Return the `content_hash` of a page. `rest` is the words of its comments, or the body of a file with no text."""
    return hashlib.sha256(f"{title or ''}\0{text}\0".encode() + rest).hexdigest()[:32]


def _content_hash(title: str | None, text: str, comments: bytes, source: Source) -> str:
    # A picture or a scan has no text to tell it from the next one, or from its next version.
    return document_hash(title, text, source.body if not text and "html" not in source.mime_type else comments)


def _refresh(source: Source, content: Content, base: str) -> Refresh | None:
    """The first valid refresh counts (HTML 4.2.5.3). One that only reloads the page is left out."""
    candidates = [(source.header("refresh") or "", source.url)]
    candidates += [(value, base) for name, value in content.meta if name == "refresh"]
    for value, relative_to in candidates:
        if refresh := read_refresh(value):
            url = normalize(refresh.url, relative_to) if refresh.url else None
            return Refresh(url, refresh.is_redirect) if url and url != source.url else None
    return None


def _noscript_refresh(source: Source, content: Content, base: str) -> Refresh | None:
    """Follow it only from an empty page. On a full one it leads to a page that asks for scripts."""
    refresh = next((read_refresh(value) for name, value in content.meta if name == "noscript-refresh"), None)
    if refresh is None or (url := normalize(refresh.url, base)) in (None, source.url):
        return None
    # An app's shell stays a page, to be rendered, unless its script goes to the same place.
    is_forward = not content.is_shell or source.body.count(refresh.url.encode(errors="replace")) > 1
    return Refresh(url or "", refresh.is_redirect and is_forward and len(content.links) <= 1)


def _in_utc(moment: datetime | None) -> datetime | None:
    # The years at either end are placeholders, and overflow in a change of zone.
    if moment is None or not 1 < moment.year < 9999:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _line(text: str | None) -> str | None:
    return " ".join(_clean(text or "").split())[:_LONGEST_LINE] or None


def _distinct_lines(texts: Sequence[str]) -> list[str]:
    lines: dict[str, str] = {}
    for line in filter(None, map(_line, texts[:_MOST_NAMES])):
        lines.setdefault(line.casefold(), line)
    return list(lines.values())


def _clean_all(values: Mapping[str, str]) -> dict[str, str]:
    names, texts = (_clean_each(list(map(str, each))) for each in (values, values.values()))
    return dict(zip(names, texts, strict=True))


def _clean_each(texts: list[str]) -> list[str]:
    return texts if _is_clean("".join(texts)) else list(map(_clean, texts))


def _clean(text: str) -> str:
    return text if _is_clean(text) else _UNSTORABLE.sub("\ufffd", text)


def _is_clean(text: str) -> bool:
    try:
        return b"\0" not in text.encode()
    except UnicodeEncodeError:
        return False
