"""A Delta table that follows `documents`. The library `deltalake` is an extra, and is loaded on first use."""

from dataclasses import dataclass
from importlib.util import find_spec

from roundcrawl.errors import CrawlError, InputError
from roundcrawl.query.exports.files import Exported
from roundcrawl.store.store import Store


@dataclass(frozen=True)
class TableUpdate:
    version: int  # of the table
    round: int  # of the store, that the table now shows
    upserts: int
    deletes: int


def require_deltalake() -> None:
    if find_spec("deltalake") is None:
        raise InputError("a Delta table needs an extra: pip install 'roundcrawl[delta]'")


def update_table(store: Store, location: str) -> TableUpdate:
    """Make the table, or bring it up to the store's last commit. It may be repeated, or killed, at any point."""
    require_deltalake()
    from roundcrawl.query.exports.delta.merging import update

    return update(store, location)


def catch_up_table(store: Store) -> list[str]:
    """Update the table that the setting delta_table names, if any. A failure is returned, and stops no crawl."""
    try:
        if store.settings.delta_table:
            update_table(store, store.settings.delta_table)
    except CrawlError as error:
        return [str(error)]
    return []


def export(store: Store, destination: str, where: str | None) -> Exported:
    if where is not None:
        raise InputError("a Delta table holds all documents, so it takes no --where: filter when you read it")
    done = update_table(store, destination)
    return Exported(done.upserts + done.deletes, "change", [f"{destination}, which is at version {done.version}"])
