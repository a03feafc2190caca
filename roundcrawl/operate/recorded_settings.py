"""Opens a store with the settings in force: a file's, or else those that it has recorded, with overrides on top."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from roundcrawl.errors import InputError
from roundcrawl.settings import Settings
from roundcrawl.settings.loading import overridden_keys, read_settings, settings_file, settings_from
from roundcrawl.settings.record import (
    EVERY_KEY,
    FOR_GOOD_DAYS,
    RecalledSettings,
    SettingsRecord,
    Withheld,
    differences,
    recalled,
)
from roundcrawl.store.manifests import Commit
from roundcrawl.store.store import Store
from roundcrawl.web.urls import names_a_path


@dataclass(frozen=True)
class Opened:
    store: Store
    file: Path | None
    record: SettingsRecord | None = None  # None for a new store
    differences: list[str] = field(default_factory=list)  # of the file, from what is recorded
    missing: list[str] = field(default_factory=list)  # for want of a file: what was in use, and is not recorded
    hosts_with_paths: list[str] = field(default_factory=list)  # in the file; their tables cover whole hosts


def open_store(
    location: str,
    config: str | Path | None = None,
    overrides: Sequence[str] = (),
    s3_client: Any = None,
    *,
    replaces_demo: bool = False,
) -> Opened:
    """Writes nothing. With `replaces_demo`, a store that holds the demo counts as new."""
    return open_with_file(location, settings_file(config), overrides, s3_client, replaces_demo=replaces_demo)


def open_with_file(
    location: str, file: Path | None, overrides: Sequence[str], s3_client: Any = None, *, replaces_demo: bool = False
) -> Opened:
    given = read_settings(file) if file else {}
    store = Store.at(location, settings_from(given, overrides) if file else None, s3_client)
    head = store.head_if_any()
    record = None if head is None or (head.is_demo and replaces_demo) else _record_of(store, head)
    keys, differing, missing = overridden_keys(overrides), list[str](), list[str]()
    if record is None:
        settings = settings_from(given, overrides)
    elif file:
        # Another extractor changes every document, so only a setting that names it does that.
        settings = settings_from({"extractor": record.values.get("extractor", "trafilatura")} | given, overrides)
        if head and head.settings:
            differing = differences(record, SettingsRecord.of(settings), keys)
    else:
        settings = _recall(record, overrides, store.blobs.location)
        missing = [str(each) for each in record.withheld if not each.is_among(keys)]
    if (settings.lease_seconds, settings.outage_seconds) != (
        store.settings.lease_seconds,
        store.settings.outage_seconds,
    ):
        store = Store.at(location, settings, s3_client)
    with_paths = (
        [site["host"] for site in given.get("site", ()) if names_a_path(site["host"])] if "site" not in keys else []
    )
    return Opened(store.with_settings(settings), file, record, differing, missing, with_paths)


def remember(store: Store, *, crawls: bool = False) -> list[str]:
    """Record the store's settings, and return what that changed. Only a crawl shows what a crawl no longer needs."""
    changed: list[str] = []

    def change(head: Commit) -> dict[str, Any] | None:
        old, new = head.settings, SettingsRecord.of(store.settings)
        if not crawls:
            earlier = old.withheld if old else _unknown_settings(head, store.settings)
            if not isinstance(store.settings, RecalledSettings):  # a file says what they are
                earlier = [each for each in earlier if each.key != EVERY_KEY]
            new = SettingsRecord(values=new.values, withheld=[*earlier, *new.withheld]).safe()
        changed[:] = differences(old.safe(), new) if old else []
        return None if new == old else {"settings": new}

    store.commit(change)
    return changed


def _recall(record: SettingsRecord, overrides: Sequence[str], location: str) -> Settings:
    try:
        settings_from(record.values)
    except InputError as error:
        raise InputError(f"give a settings file, since those recorded in {location} cannot be used: {error}") from None
    settings = settings_from(record.values, overrides)
    return recalled(settings, record.lacks(settings, overridden_keys(overrides)))


def _record_of(store: Store, head: Commit) -> SettingsRecord:
    """A store of format 1 has no record. It keeps its extractor and its whole archive until it is told otherwise."""
    if head.settings:
        return head.settings.safe()
    values = {"extractor": _extractor_in_catalog(store), "archive_days": FOR_GOOD_DAYS}
    return SettingsRecord(values=values, withheld=_unknown_settings(head, Settings()))


def _unknown_settings(head: Commit, settings: Settings) -> list[Withheld]:
    """Whether a store with no record was crawled under other rules than those of `settings`."""
    was_other = head.round >= 0 and not head.is_demo and head.rules_digest != settings.rules_digest
    return [Withheld(key=EVERY_KEY)] if was_other else []


def _extractor_in_catalog(store: Store) -> str:
    from roundcrawl.query.connection import querying

    with querying(store) as connection:
        latest = connection.execute(
            """SELECT arg_max(extractor_version, page_round) FROM internal.catalog
               WHERE extractor_version LIKE '% html/%'"""
        ).fetchall()[0][0]
    # Of the two extractors that format 1 knew, only trafilatura, its default, is named in the version.
    return "fast" if latest and " trafilatura/" not in latest else "trafilatura"
