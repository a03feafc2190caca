"""Advice for a crawl's summary: which setting would help a site that gave almost nothing, or save wasted requests."""

from collections.abc import Collection, Iterator

from duckdb import DuckDBPyConnection

from roundcrawl.model.controls import covers
from roundcrawl.query.dead_ends import dead_ends
from roundcrawl.query.waste import best_exclude
from roundcrawl.settings import Settings

_SHOWN_CAUSES = 6


def dead_end_advice(connection: DuckDBPyConnection, settings: Settings, blocks: Collection[str] = ()) -> Iterator[str]:
    """Yield advice for a finished crawl. Hosts under `blocks` are skipped, since they may just be waiting."""
    ends = [end for end in dead_ends(connection, settings) if not any(covers(block, end.host) for block in blocks)]
    for end in ends[:_SHOWN_CAUSES]:
        yield from (f"{end.host} gave next to nothing: {end.cause}.", f"  {end.example[:300]}", f"  {end.remedy}.")


def waste_advice(connection: DuckDBPyConnection, settings: Settings) -> Iterator[str]:
    if saving := best_exclude(connection):
        more = f", and {saving.held_back:,} more were held back" if saving.held_back else ""
        kept = "".join(f"'{pattern}', " for pattern in settings.for_host(saving.host).exclude)
        yield f"{saving.requested:,} URLs of one kind gave no document{more}. To leave them all out, set:"
        yield from ("  [[site]]", f'  host = "{saving.host}"', f"  exclude = [{kept}'{saving.pattern}']")
