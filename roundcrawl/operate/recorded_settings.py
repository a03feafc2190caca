"""Opens a store with the settings in force: a file's, or else those that it has recorded, with overrides on top."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from roundcrawl.errors import InputError
from roundcrawl.operate.settings_files import is_own_file, path_hashes
from roundcrawl.settings import Settings
from roundcrawl.settings.loading import overridden_keys, read_settings, settings_file, settings_from
from roundcrawl.settings.loosening import PACE_KEYS, RETENTION_KEYS, with_pace_no_looser
from roundcrawl.settings.record import (
    EVERY_KEY,
    STORES_OWN_KEYS,
    RecalledSettings,
    SettingsFile,
    SettingsRecord,
    SourcedSettings,
    differences,
)
from roundcrawl.store.approvals import approve, unapproved_keys
from roundcrawl.store.manifests import Commit
from roundcrawl.store.store import Store
from roundcrawl.upgrade.settings import assumed_record, unrecorded_settings
from roundcrawl.web.urls import names_a_path


@dataclass(frozen=True)
class OpenedStore:
    """A store with the settings in force, and what the user should be told about where they came from."""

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
    ignores_file: bool = False,
) -> OpenedStore:
    """Open a store without writing to it. With `replaces_demo`, a store that holds the demo counts as new."""
    file, is_named = None if ignores_file else settings_file(config), bool(config)
    given = read_settings(file) if file else {}
    store = Store.at(location, settings_from(given, overrides) if file else None, s3_client)
    head = store.head_if_any()
    record = None
    if head and not (head.is_demo and replaces_demo):
        record = head.settings.safe() if head.settings else assumed_record(store, head)
    keys, differing, missing = overridden_keys(overrides), list[str](), list[str]()
    source = _source(file, given, store.blobs.location) if file else None
    unused_file = None
    if head and record and file:
        given = _kept_from(record, is_named=is_named) | given
        if head.settings:
            differing = differences(record, SettingsRecord.of(settings_from(given, overrides)), keys)
        if not (is_named or head.is_demo or is_own_file(file, given, store.blobs.location, head.settings and record)):
            if differing or not head.settings:
                file, unused_file, given, differing = None, file, {}, []
            source = record.file or source
    settings: Settings
    if head is None or record is None or file:
        settings = SourcedSettings.of(settings_from(given, overrides), file=source)
    else:
        settings = _recall(record, overrides, store.blobs.location, head.store_id, unused_file)
        missing = [str(each) for each in record.withheld if not each.is_among(keys)]
    if any(getattr(settings, key) != getattr(store.settings, key) for key in ("lease_seconds", "outage_seconds")):
        store = Store.at(location, settings, s3_client)  # its backend takes these two when it is made
    sites = () if "site" in keys else given.get("site", ())
    with_paths = [site["host"] for site in sites if names_a_path(site["host"])]
    return OpenedStore(store.with_settings(settings), file, record, differing, missing, with_paths)


def save_settings(store: Store, *, crawls: bool = False) -> list[str]:
    """Record the store's settings, and describe what that changed.

    Only a crawl (`crawls`) clears the list of settings that were in use but could not be recorded.
    """
    changed: list[str] = []

    def change(head: Commit) -> dict[str, Any] | None:
        approve(store.blobs.location, head.store_id, store.settings)
        old, new = head.settings, SettingsRecord.of(store.settings)
        if not crawls:
            earlier = old.withheld if old else unrecorded_settings(head, store.settings)
            if not isinstance(store.settings, RecalledSettings):  # a file says what they are
                earlier = [each for each in earlier if each.key != EVERY_KEY]
            new = SettingsRecord(values=new.values, withheld=[*earlier, *new.withheld], file=new.file).safe()
        changed[:] = differences(old.safe(), new) if old else []
        return None if new == old else {"settings": new}

    store.commit(change)
    return changed


def _source(file: Path, given: dict[str, Any], location: str) -> SettingsFile:
    pace = {key: given[key] for key in PACE_KEYS if isinstance(given.get(key), int | float)}
    return SettingsFile(places=path_hashes(file, location), pace=pace)


def _kept_from(record: SettingsRecord, *, is_named: bool) -> dict[str, Any]:
    """Return the recorded values that stay in force if a file leaves them out.

    Another extractor or content changes the corpus, and a shorter retention deletes, so none may happen by omission.
    """
    kept = {key: record.values[key] for key in STORES_OWN_KEYS if key in record.values}
    for key in () if is_named else RETENTION_KEYS:
        if isinstance(value := record.values.get(key), int | float) and value > Settings.model_fields[key].default:
            kept[key] = value
    return kept


def _recall(
    record: SettingsRecord, overrides: Sequence[str], location: str, store_id: str, unused_file: Path | None
) -> Settings:
    """Build the settings from the record, with a note of what a crawl would still have to be given."""
    try:
        recorded = settings_from(record.values)
    except InputError as error:
        raise InputError(f"give a settings file, since those recorded in {location} cannot be used: {error}") from None
    settings, keys = settings_from(record.values, overrides), overridden_keys(overrides)
    fields = {
        "file": record.file,
        "lacks": record.lacks(settings, keys),
        "unapproved": [key for key in unapproved_keys(location, store_id, recorded) if key not in keys],
        "unused_file": unused_file,
    }
    slower = settings_from(with_pace_no_looser(record.values, than=record.file.pace if record.file else {}), overrides)
    for_new_hosts = None if slower == settings else RecalledSettings.of(slower, **fields)
    return RecalledSettings.of(settings, for_new_hosts=for_new_hosts, **fields)
