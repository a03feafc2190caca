"""The report's lists. Each shows its total, its first rows, and the very query that gave both."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from duckdb import DuckDBPyConnection

from roundcrawl.model.reasons import MEANINGS
from roundcrawl.model.wording import counted
from roundcrawl.query.connection import first_row, stream_rows
from roundcrawl.query.report.markup import Html, empty_note, link, section, table, tag

_URL_COLUMNS = ("page", "target", "redirects_to")  # a column of lists holds URLs too
_UNFOLDED_URLS = 3


@dataclass(frozen=True)
class ListSpec:
    """A table of lists.toml."""

    about: str
    query: str
    noun: str = "page"  # what one row is
    summed: str | None = None  # a noun whose plural names a column to add up
    most_rows: int = 10
    is_fault: bool = False  # its total is a headline figure
    if_empty: str = "None."


@dataclass(frozen=True)
class Listing:
    spec: ListSpec
    first_rows: list[dict[str, Any]]
    rows: int
    total: int  # of the summed column, or else of rows


def read_lists(connection: DuckDBPyConnection) -> dict[str, Listing]:
    """Run the query of each list once, and return the answers by title."""
    specs = tomllib.loads((files("roundcrawl.query.report") / "lists.toml").read_text())
    return {title: _read_list(connection, ListSpec(**spec)) for title, spec in specs.items()}


def list_section(title: str, listing: Listing) -> Html:
    spec, rows = listing.spec, listing.first_rows
    command = tag("code", f'roundcrawl sql "{" ".join(spec.query.split())}"')
    is_whole = len(rows) == listing.rows
    query = tag("details", tag("summary", "The query" if is_whole else f"The query for all {listing.rows:,}"), command)
    if not rows:
        return section(title, spec.about, empty_note(spec.if_empty), query, size="narrow")
    total = counted(listing.rows, spec.noun)
    total += f", with {counted(listing.total, spec.summed)} in all." if spec.summed else "."
    total += "" if is_whole else f" The first {len(rows)} are shown."
    headings = [name[0].upper() + name[1:].replace("_", " ") for name in rows[0]]
    cells = table(headings, [[_cell(name, value) for name, value in row.items()] for row in rows])
    size = "wide" if len(headings) > 2 else "narrow"
    return section(title, spec.about, tag("p", total, class_="total"), cells, query, size=size)


def _read_list(connection: DuckDBPyConnection, spec: ListSpec) -> Listing:
    connection.execute(f"CREATE OR REPLACE TEMP TABLE listed AS {spec.query}")
    summand = f"{spec.summed}s" if spec.summed else "1"
    totals = first_row(connection, f"SELECT count(*) AS rows, coalesce(sum({summand}), 0) AS total FROM listed")
    return Listing(spec, list(stream_rows(connection, f"FROM listed LIMIT {spec.most_rows}")), **totals)


def _cell(column: str, value: Any) -> object:
    if isinstance(value, list):
        lines = [tag("div", link(url)) for url in value]
        rest = lines[_UNFOLDED_URLS:]
        fold = tag("details", tag("summary", f"{len(rest)} more"), *rest) if rest else None
        return tag("div", *lines[:_UNFOLDED_URLS], fold)
    if column == "reason":
        return MEANINGS.get(value, value)
    return link(value) if value and column in _URL_COLUMNS else value
