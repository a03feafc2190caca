"""The extractor for HTML."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from typing import Any

from roundcrawl.extract.records import Content, Source
from roundcrawl.web.urls import route_of

_RUNNABLE = ("", "module", "text/javascript", "application/javascript")
_MOST_TEXT_OF_A_SHELL = 3000  # an extractor may take a long footer for want of anything else
_WRAPPING = re.compile(r"\A(?:/[/*]\s*)?(?:<!\[CDATA\[|<!--)(?:\s*\*/)?|(?:/[/*]\s*)?(?:\]\]>|-->)(?:\s*\*/)?\Z")
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
# A string, which stays, or what only JavaScript allows: a comment, or a comma after the last item.
_STRING_OR_EXTRA = re.compile(rf'("(?:[^"\\]|\\.)*+"?)|{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[}}\]])', re.DOTALL)


class HtmlExtractor:
    """Reads a page's metadata, links, records and content from one parse."""

    mime_types = ("text/html", "application/xhtml+xml")

    @property
    def version(self) -> str:
        return metadata.version("turbohtml")

    def extract(self, source: Source) -> Content:
        from roundcrawl.extract.facts.reading import add_facts
        from roundcrawl.extract.html_text import add_main_content
        from roundcrawl.extract.kinds.choosing import find_kind
        from roundcrawl.extract.routes import AppSections
        from roundcrawl.extract.scraping.reading import scrape
        from roundcrawl.extract.shells import OwnText, find_own_text
        from roundcrawl.web.html import Document, script_type

        document = Document(source.body, source.header("content-type"))
        scripts = [(script_type(script), script) for script in document.tree.select("script")]
        json_ld = list(_read_json(script.text for kind, script in scripts if kind == "application/ld+json"))
        has_code = any(kind in _RUNNABLE for kind, _ in scripts)
        scraped = scrape(document, source.url, source.options)
        content = Content(
            title=document.title(),
            links=document.links(),
            images=document.images(),
            anchor_ids=document.anchor_ids(),
            language=document.language(),
            description=document.first_meta("description", "og:description"),
            canonical_url=document.canonical_url(),
            translations=document.translations(),
            feeds=document.feeds(),
            base_url=document.base_url(source.url),
            json_ld=[text for text, _ in json_ld],
            fields=scraped.fields,
            records=scraped.records,
            rule_matches=scraped.rule_matches,
            meta=document.meta,
        )
        content = add_facts(content, document, source.url, [value for _, value in json_ld])
        sections = AppSections(document, source.url) if source.is_rendered or route_of(source.url) else None
        content = add_main_content(content, document, source.url, source.options)
        content = content if content.kind else replace(content, kind=find_kind(source.url, document))
        text = content.text or "\n".join(part.text for part in content.parts)
        if has_code and not content.comments and (content.is_boilerplate or len(text) < _MOST_TEXT_OF_A_SHELL):
            own = find_own_text(document.tree, text[:_MOST_TEXT_OF_A_SHELL], is_rendered=source.is_rendered)
            content = replace(content, is_shell=own is not OwnText.ENOUGH, is_blank=own is OwnText.NONE)
        return sections.apply(content) if sections else content


def _read_json(scripts: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """Yield each as valid JSON and as a value. Sites leave raw line breaks in strings and wrap it all in comments."""
    for text in map(str.strip, scripts):
        if not text.startswith(("{", "[")):
            text = _WRAPPING.sub("", text)
        with suppress(ValueError, RecursionError):
            for value in _values_in(text):
                if isinstance(value, dict | list):
                    yield json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")), value


def _values_in(script: str) -> list[Any]:
    """JSON that is typed by hand may have comments, spare commas, or several values with no brackets around them."""
    try:
        return [json.loads(script, strict=False)]
    except ValueError:
        return list(json.loads(_STRING_OR_EXTRA.sub(r"\1", f"[{script}\n]"), strict=False))
