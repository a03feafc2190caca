"""Builds HTML. Every value is escaped unless it is `Html`, which only this file makes, so crawled text stays text."""

import html
import re
from collections.abc import Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Html(str):
    pass


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """Build an element, skipping children that are None. `class_` gives `class`, and `text_anchor` `text-anchor`."""
    written = "".join(f' {key.rstrip("_").replace("_", "-")}="{_escaped(value)}"' for key, value in attributes.items())
    content = "".join(child if isinstance(child, Html) else _escaped(child) for child in children if child is not None)
    return Html(f"<{name}{written}>" + ("" if name == "meta" else f"{content}</{name}>"))


def stylesheet(css: str) -> Html:
    return Html(f"<style>{css}</style>")


def link(url: str) -> Html:
    """Write a URL in full, as a link only if it is http or https."""
    return tag("a", url, href=url) if url.startswith(("http://", "https://")) else tag("span", url)


def section(title: str, about: str, *content: Html, size: str) -> Html:
    return tag("section", tag("h2", title), tag("p", about), *content, class_=size, id=anchor_of(title))


def anchor_of(title: str) -> str:
    return title.lower().replace(" ", "-")


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> Html:
    """Build a table without its empty columns. Each cell has its heading too, for screens too narrow for columns."""
    kinds = {
        at: "number" if any(isinstance(value, int | float) for value in column) else "text"
        for at, column in enumerate(zip(*rows, strict=True))
        if any(value is not None for value in column)
    }

    def line(cell: str, values: Sequence[object]) -> Html:
        cells = (tag(cell, _cell(values[at]), class_=kind, data_label=headings[at]) for at, kind in kinds.items())
        return tag("tr", *cells)

    return tag("table", line("th", headings), *(line("td", row) for row in rows))


def empty_note(text: str) -> Html:
    return tag("p", text, class_="nothing")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:,.2f}"
    return f"{value:,}" if isinstance(value, int) else value


def _escaped(value: object) -> str:
    return html.escape(_CONTROL.sub("\ufffd", str(value)))
