"""The store that a command's flags name, with the settings in force."""

import shlex
from argparse import Namespace

from crawl_cli.output.terminal import say
from roundcrawl.operate.recorded_settings import OpenedStore, open_store, save_settings
from roundcrawl.operate.startup import report_recorded, report_settings_file
from roundcrawl.settings.loading import overridden_keys
from roundcrawl.settings.model import Settings
from roundcrawl.settings.sensitivity import Sensitivity, flags_of
from roundcrawl.store.store import DEFAULT_STORE, Store


def location_of(args: Namespace) -> str:
    return DEFAULT_STORE if args.store is None else str(args.store)


def open_from_flags(args: Namespace, *, replaces_demo: bool = False, ignores_file: bool = False) -> OpenedStore:
    """Open the store with the settings in force, and say what is surprising about the settings file."""
    found = open_store(location_of(args), args.config, args.set, replaces_demo=replaces_demo, ignores_file=ignores_file)
    report_settings_file(found, say)
    return found


def store_of(args: Namespace) -> Store:
    """Return the store that the flags name, with the settings in force."""
    return open_from_flags(args).store


def record_settings(found: OpenedStore) -> None:
    """Record the settings in the store, and say what --set leaves behind for later commands."""
    report_recorded(found, save_settings(found.store), say)


def command_for(args: Namespace, words: str) -> str:
    """Return a command that the user can paste, with the same store and settings. Secrets are left out."""
    flags = [] if args.store is None else ["--store", args.store]
    flags += ["--config", args.config] if args.config else []
    line = f"roundcrawl {words} {shlex.join(flags)}".strip()
    name = words.split()[0]
    for override in args.set:
        (key,) = overridden_keys([override])
        secrecy = flags_of(Settings, key)
        is_asked_again = secrecy or key == "render"  # a store alone starts no browser. `ui` finds the rest recorded
        if name in ("crawl", "prune", "reprocess") or (name == "ui" and is_asked_again):
            line += f" --set {key}=..." if Sensitivity.SECRET in secrecy else f" --set {shlex.quote(override)}"
    return line
