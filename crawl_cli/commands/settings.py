"""`roundcrawl settings`."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from crawl_cli.output.terminal import use_utf8
from crawl_cli.stores import open_from_flags
from roundcrawl.model.wording import printable
from roundcrawl.operate.recorded_settings import OpenedStore
from roundcrawl.settings.loading import settings_file
from roundcrawl.settings.record import FOR_GOOD_DAYS, RecalledSettings, SettingsRecord, differences_from_defaults
from roundcrawl.settings.writing import as_toml


def settings(args: Namespace) -> None:
    found = open_from_flags(args, ignores_file=_is_stdout(settings_file(args.config)))
    in_force = found.store.settings
    if found.record:
        in_force = in_force.model_copy(update={"shards": found.store.head().shards})
    use_utf8()
    print(as_toml(in_force, map(printable, _notes(found, bool(args.set)))), end="")


def _is_stdout(file: Path | None) -> bool:
    """In `roundcrawl settings > crawl.toml`, the shell's empty file must not pass for the settings."""
    with suppress(OSError, ValueError):
        return file is not None and file.is_file() and os.path.samestat(file.stat(), os.fstat(sys.stdout.fileno()))
    return False


def _notes(found: OpenedStore, has_overrides: bool) -> Iterator[str]:
    on_top = ", with --set on top." if has_overrides else "."
    if found.file:
        yield f"From {found.file}{on_top}"
    elif found.record is None:
        yield f"The defaults{on_top}"
    else:
        location = found.store.blobs.location
        is_recorded = found.store.head().settings is not None
        yield f"As recorded in {location}{on_top}" if is_recorded else f"{location} has no record: the defaults{on_top}"
    in_force = found.store.settings
    yield from differences_from_defaults(SettingsRecord.of(in_force))
    if isinstance(in_force, RecalledSettings) and in_force.unapproved:
        yield f"Recorded by another user or in another place, so check before use: {', '.join(in_force.unapproved)}."
    if found.missing:
        yield f"Not recorded, and so missing here: {', '.join(found.missing)}."
    if in_force.archive_days == FOR_GOOD_DAYS:
        yield "Nothing in the archive expires, until a settings file or archive_days is given."
