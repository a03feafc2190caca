"""A Delta table that follows `documents`. The library `deltalake` is an extra, and is loaded on first use."""

from dataclasses import dataclass, field
from importlib.util import find_spec

from roundcrawl.errors import CrawlError, InputError
from roundcrawl.query.exports.files import Exported
from roundcrawl.store.delta_tables import noted_tables, own_tables
from roundcrawl.store.store import Store


@dataclass(frozen=True)
class TableUpdate:
    version: int  # of the table
    round: int  # of the store, that the table now shows
    upserts: int
    deletes: int


@dataclass
class TablePurge:
    """What has become of the tables after a purge."""

    updated: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # moved or deleted since they were exported
    problems: list[str] = field(default_factory=list)  # why a table may still have the text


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


def purge_tables(store: Store) -> TablePurge:
    """Update every table that this user has exported from the store, and name those that only the store tells of."""
    result = TablePurge(problems=catch_up_table(store))
    if store.settings.delta_table and not result.problems:
        result.updated.append(Store.at(store.settings.delta_table).blobs.location)
    own = own_tables(store)
    for location in sorted(set(own) - set(result.updated)):
        try:
            (result.updated if _update_if_present(store, location) else result.missing).append(location)
        except CrawlError as error:
            result.problems.append(str(error))
    result.problems += [
        f"{location!r} was exported by another user, or from another copy of this store. If it is to follow this "
        f"copy, export to it. If not, delete {store.where(key)}"
        for location, key in noted_tables(store).items()
        if location not in (*own, *result.updated)
    ]
    return result


def _update_if_present(store: Store, location: str) -> bool:
    require_deltalake()
    from roundcrawl.query.exports.delta.table import is_table_of

    if is_present := is_table_of(store, location):
        update_table(store, location)
    return is_present


def export(store: Store, destination: str, where: str | None) -> Exported:
    if where is not None:
        raise InputError("a Delta table holds all documents, so it takes no --where: filter when you read it")
    done = update_table(store, destination)
    return Exported(done.upserts + done.deletes, "change", [f"{destination}, which is at version {done.version}"])
