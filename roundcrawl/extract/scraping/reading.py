"""Applies a site's `fields` and rules for records to a parsed page."""

import re
from dataclasses import dataclass, field
from typing import Any

from ada_url import join_url
from turbohtml import Element, Node, Text

from roundcrawl.extract.records import Options
from roundcrawl.extract.scraping.dates import read_date, read_datetime
from roundcrawl.extract.scraping.numbers import read_number
from roundcrawl.extract.scraping.rules import FieldRule, PageRecord, Rule, match_key
from roundcrawl.web.html import Document
from roundcrawl.web.selectors import split_selector
from roundcrawl.web.shown import without_break_hints
from roundcrawl.web.urls import twin_url

_URL_ATTRIBUTES = {"href", "src", "action", "formaction", "poster", "cite", "data-href", "data-src", "data-url"}
_CARRYING_ATTRIBUTES = ("content", "datetime", "value", "href", "src")  # of an element that has no text
_SET_OFF = frozenset(
    "address article aside blockquote br dd div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 header hr li ol "  # noqa: SIM905
    "option p pre section table td th tr ul".split()
)
_STRUCK = ("del", "s", "strike")
_UNSEEN = ("script", "style")
_LONGEST_TYPED = 200


@dataclass
class Scraped:
    """What a site's rules gave on one page."""

    fields: dict[str, str] = field(default_factory=dict)
    records: list[PageRecord] = field(default_factory=list)
    rule_matches: dict[str, int] = field(default_factory=dict)  # by match_key, for each rule that applies


def scrape(document: Document, url: str, options: Options) -> Scraped:
    """Read the site's `fields`, and the records of each rule that applies to `url`."""
    scraped = Scraped()
    if not options.fields and not options.records:
        return scraped
    reader = _RuleReader(document, url)
    for name, css in options.fields:
        if values := reader.texts(document.tree, FieldRule(name, css)):
            scraped.fields[name] = values[0]
        scraped.rule_matches[match_key(None, name)] = len(values)
    for rule in options.records:
        if rule.url is None or re.search(rule.url, url) or re.search(rule.url, twin_url(url)):
            records = reader.records(rule, first=sum(record.name == rule.name for record in scraped.records))
            scraped.records += records
            scraped.rule_matches[match_key(rule.name)] = sum(record.name == rule.name for record in scraped.records)
            for each in rule.fields if records else ():
                has_value = (record.data[each.name] not in (None, []) for record in records)
                scraped.rule_matches[match_key(rule.name, each.name)] = sum(has_value)
    return scraped


class _RuleReader:
    def __init__(self, document: Document, url: str) -> None:
        self._document, self._base_url = document, document.base_url(url)
        self._language = re.split("[-_,; ]", (document.language() or "").strip().lower())[0][:3]

    def records(self, rule: Rule, first: int) -> list[PageRecord]:
        """An element in which no field matches, such as the header row of a table, is no record."""
        records: list[PageRecord] = []
        for element in self._document.tree.select(rule.each) if rule.each else [self._document.tree]:
            written = [self.texts(element, each) for each in rule.fields]
            if any(written):
                record = PageRecord(rule.name, first + len(records), {})
                for each, texts in zip(rule.fields, written, strict=True):
                    values = [self._typed(text, each) for text in texts]
                    record.data[each.name] = values if each.many else values[0] if values else None
                    if failed := [text for text, value in zip(texts, values, strict=True) if text and value is None]:
                        record.unreadable[each.name] = [text[:_LONGEST_TYPED] for text in failed]
                records.append(record)
        return records

    def texts(self, within: Node, rule: FieldRule) -> list[str]:
        """Return the value of the first match as text, or of each match if the rule takes many."""
        css, attribute = split_selector(rule.css)
        found: list[str] = []
        for element in [within] if not css and isinstance(within, Element) else within.select(css or "html"):
            name = attribute
            if name is None and rule.type in ("date", "datetime") and element.attr("datetime"):
                name = "datetime"
            value = element.attr(name) if name else _text(element, parts_digits=rule.type != "text")
            if name is None and not value:
                name = next(filter(element.attr, _CARRYING_ATTRIBUTES), None)
                value = element.attr(name) if name else ""
            if value is not None:
                is_link = rule.type == "text" and (name or "").lower() in _URL_ATTRIBUTES
                found.append((is_link and self._absolute(value)) or value.strip())
                if not rule.many:
                    break
        return found

    def _typed(self, text: str, rule: FieldRule) -> Any:
        if rule.type == "text":
            return text
        if rule.type == "url":
            return self._absolute(text) if text else None
        if len(text) > _LONGEST_TYPED:
            return None
        if rule.type == "number":
            return read_number(text, rule.decimal)
        return (read_date if rule.type == "date" else read_datetime)(text, self._language, rule.order)

    def _absolute(self, reference: str) -> str | None:
        try:
            return str(join_url(self._base_url, self._document.encode_query(reference.strip())))
        except ValueError:
            return None


def _text(element: Element, *, parts_digits: bool) -> str:
    """As a reader sees it, on one line. With `parts_digits`, `19<sup>99</sup>` does not run together as 1999."""
    if len(element) < 2 and not element.select_one("*"):
        return " ".join(without_break_hints(element.text).split())
    parts: list[str] = []
    waiting: list[Node | str] = [*reversed(element.children)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Element) and node.tag not in _UNSEEN:
            space = [" "] if node.tag in _SET_OFF or (node.tag in _STRUCK and not parts_digits) else []
            waiting += [*space, *reversed(node.children), *space]
        elif isinstance(node, Text | str) and (text := node if isinstance(node, str) else node.data):
            if parts_digits and parts and parts[-1][-1].isdigit() and text[0].isdigit():
                parts.append(" | ")
            parts.append(text)
    return " ".join(without_break_hints("".join(parts)).split())
