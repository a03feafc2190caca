"""The things that a page describes in JSON-LD, microdata, RDFa or OpenGraph, all in the shape of compact JSON-LD."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from turbohtml import MicrodataItem, RdfaItem

from roundcrawl.web.html import Document

MOST_ENTITIES = 1_000
MOST_CHARACTERS = 500_000  # of all the entities of a page
_LONGEST_VALUE = 10_000
_MOST_REFERENCES = 50  # in one property: each is a copy of what it names
_VOCABULARY = re.compile(r"\A(?:https?://(?:www\.)?schema\.org/|schema:)", re.IGNORECASE)
_HOLDERS = ("@graph", "mainEntity", "hasVariant", "itemListElement", "item")  # of things that get rows of their own
_REFERRING = ("author", "creator", "offers", "brand")
_OPEN_GRAPH = ("og:", "article:", "product:", "book:", "profile:", "music:", "video:")
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


class Entity(NamedTuple):
    """One thing that a page describes. `source` names the kind of markup, such as "json-ld"."""

    source: str
    data: dict[str, Any]
    is_listed: bool = False  # an item of a list, and so not what the page is about

    @property
    def types(self) -> list[str]:
        return [name for name in as_list(self.data.get("@type")) if isinstance(name, str)]


def read_entities(document: Document, json_ld: list[Any], base_url: str) -> list[Entity]:
    """Return the page's entities. Markup that is nested too deeply, or in a circle, gives none."""
    found: list[Entity] = []
    tree = document.tree
    marked = tree.select("[itemscope], [typeof]")  # one search spares the readers' own
    has_items, has_rdfa = (any(each.attr(name) is not None for each in marked) for name in ("itemscope", "typeof"))
    readers: dict[str, Callable[[], list[Any]]] = {
        "json-ld": lambda: json_ld,
        "microdata": lambda: list(map(_from_item, tree.microdata(base_url) if has_items else ())),
        "rdfa": lambda: [_from_item(item) for item in tree.rdfa(base_url) if item.properties] if has_rdfa else [],
        "opengraph": lambda: _from_open_graph(document.meta),
    }
    for source, read in readers.items():
        with suppress(RecursionError, ValueError):
            found += _follow_references(list(islice(_unfold(source, _compact(read()), False), MOST_ENTITIES)))
    return found[:MOST_ENTITIES]


def as_rows(entities: Iterable[Entity]) -> list[dict[str, str | None]]:
    """Return the entities as they are stored, without those that there is no room for."""
    rows, room = [], MOST_CHARACTERS
    for entity in entities:
        with suppress(RecursionError):
            data = _encode(entity.data)
            if (room := room - len(data)) < 0:
                break
            rows.append({"type": next(iter(entity.types), None), "source": entity.source, "data": data})
    return rows


def as_list(value: Any) -> list[Any]:
    """Return the values of a property, which may have none, one or several."""
    return value if isinstance(value, list) else [] if value is None else [value]


def _compact(thing: Any) -> Any:
    """A list of one value becomes that value, and terms lose the address of schema.org."""
    if type(thing) is not dict:
        return list(map(_compact, thing)) if type(thing) is list else thing
    compact = {}
    for key, given in thing.items():
        value = given[0] if type(given) is list and len(given) == 1 else given
        if key == "@type":
            names = [_term(name) for name in as_list(value) if isinstance(name, str)]
            value = names[0] if len(names) == 1 else names
        compact[_term(key)] = value[:_LONGEST_VALUE] if type(value) is str else _compact(value)
    compact.pop("@context", None)
    return compact


def _term(name: str) -> str:
    return _VOCABULARY.sub("", name) if ":" in name else name


def _from_item(item: MicrodataItem | RdfaItem) -> dict[str, Any]:
    types, name = (
        ((item.type or "").split(), item.id) if isinstance(item, MicrodataItem) else (item.type, item.resource)
    )
    thing: dict[str, Any] = {key: value for key, value in (("@type", types), ("@id", name)) if value}
    for key, values in item.properties.items():
        thing[key] = [
            " ".join(value[:_LONGEST_VALUE].split()) if isinstance(value, str) else _from_item(value)
            for value in values
        ]
    return thing


def _from_open_graph(meta: Iterable[tuple[str, str]]) -> list[dict[str, Any]]:
    """Its type, title and price are also given as schema.org has them, so that one query finds all products."""
    values: dict[str, list[str]] = {}
    for name, content in dict.fromkeys(pair for pair in meta if pair[0].startswith(_OPEN_GRAPH)):
        values.setdefault(name.removeprefix("og:"), []).append(content)
    if not values:
        return []
    first = {name: contents[0] for name, contents in values.items()}
    kind = first.get("type", "website").removeprefix("og:").partition(".")[0].strip().capitalize()
    thing: dict[str, Any] = {"@type": "WebSite" if kind == "Website" else kind}
    if "title" in first:
        thing["name"] = first["title"]
    for prefix in ("price:", "product:price:"):
        if price := first.get(f"{prefix}amount"):
            thing["offers"] = {"@type": "Offer", "price": price, "priceCurrency": first.get(f"{prefix}currency")}
    return [values | thing]


def _unfold(source: str, value: Any, is_listed: bool) -> Iterator[Entity]:
    if isinstance(value, list):
        for each in value:
            yield from _unfold(source, each, is_listed)
    elif isinstance(value, dict):
        own = {key: each for key, each in value.items() if key != "@graph"} if "@graph" in value else value
        if own.keys() - {"@id"} and own.get("@type") != "ListItem":
            yield Entity(source, own, is_listed)
        for key in _HOLDERS if own.get("@type") != "BreadcrumbList" else ():
            if key in value:
                yield from _unfold(source, value[key], is_listed or key not in ("@graph", "mainEntity"))


def _follow_references(entities: list[Entity]) -> Iterator[Entity]:
    """Put an author or an offer in the place where only its `@id` stands."""
    by_id = {data["@id"]: data for _, data, _ in reversed(entities) if isinstance(data.get("@id"), str)}
    for entity in entities:
        followed = {key: _follow(entity.data[key], by_id) for key in _REFERRING if key in entity.data}
        yield entity._replace(data=entity.data | followed) if followed else entity


def _follow(value: Any, by_id: dict[str, dict[str, Any]]) -> Any:
    if isinstance(value, list):
        return [_follow(each, by_id) for each in value[:_MOST_REFERENCES]] + value[_MOST_REFERENCES:]
    is_reference = isinstance(value, dict) and isinstance(value.get("@id"), str)
    return by_id.get(value["@id"], {}) | value if is_reference else value
