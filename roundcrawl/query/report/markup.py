"""Builds HTML. Every value is escaped unless it is `Html`, which only this file makes, so crawled text stays text."""

import html
import re
from collections.abc import Iterable, Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_CELL = 200


class Html(str):
    pass


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """Build an element, skipping children that are None. `class_` gives `class`, and `text_anchor` `text-anchor`."""
    written = "".join(f' {key.rstrip("_").replace("_", "-")}="{_escaped(value)}"' for key, value in attributes.items())
    content = "".join(child if isinstance(child, Html) else _escaped(child) for child in children if child is not None)
    return Html(f"<{name}{written}>" + ("" if name == "meta" else f"{content}</{name}>"))


def stylesheet(css: str) -> Html:
    return Html(f"<style>{css}</style>")


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, if_empty: str) -> Html:
    rows = list(rows)
    if not rows:
        return empty_note(if_empty)
    kinds = ["number" if isinstance(value, int | float) else "text" for value in rows[0]]

    def line(cell: str, values: Sequence[object]) -> Html:
        return tag("tr", *(tag(cell, _cell(value), class_=kind) for value, kind in zip(values, kinds, strict=True)))

    return tag("table", line("th", headings), *(line("td", row) for row in rows))


def empty_note(text: str) -> Html:
    return tag("p", text, class_="nothing")


def _cell(value: object) -> object:
    if isinstance(value, int | float):
        return f"{value:,.0f}"
    is_long = isinstance(value, str) and not isinstance(value, Html) and len(value) > _LONGEST_CELL
    return f"{str(value)[:_LONGEST_CELL]}…" if is_long else value


def _escaped(value: object) -> str:
    return html.escape(_CONTROL.sub("\ufffd", str(value)))
