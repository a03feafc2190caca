"""What can be told of the settings that an older store was crawled with.

Format 1 recorded only a hash of those that decide which URLs are fetched. Format 2 has that hash beside its `Rules`.
"""

import hashlib
import json
from typing import Any

from roundcrawl.settings import Settings
from roundcrawl.settings.model import HTML_ALONE
from roundcrawl.settings.record import EVERY_KEY, FOR_GOOD_DAYS, SettingsRecord, Withheld
from roundcrawl.settings.rules import Rules, hashed_values
from roundcrawl.store.manifests import Commit
from roundcrawl.store.store import Store

_HASHED = {"agent", "scope", "schemes", "content", "max_megabytes", "site"}
_HASHED |= {"allow_networks", "dns_servers", "ca_file", "proxy", "render", "hold_days"}
_UNKNOWN_SITEMAP_SECONDS = 1e9  # longer than any setting, so that the next round brings the sitemaps forward
_LATEST_EXTRACTOR = (
    "SELECT arg_max(extractor_version, page_round) FROM internal.catalog WHERE extractor_version LIKE '% html/%'"
)


def last_rules(head: Commit, settings: Settings) -> Rules | None:
    """Return the rules of the last round. Those of format 1 are known only if they are the same as in `settings`."""
    if head.rules is None and head.older and head.older.rules_digest == _digest(settings):
        return Rules.of(settings).model_copy(
            update={"sitemap_seconds": _UNKNOWN_SITEMAP_SECONDS, "rendering": {}, "refuses_shells": False}
        )
    return head.rules


def converted_rules(head: Commit, settings: Settings, *, hosts_have_moved: bool) -> dict[str, Any]:
    """Return the commit's fields that take the place of the hash."""
    # No hash meant that URLs were judged under mixed settings. The open round of format 1 may have used any.
    is_certain = head.rules is not None and head.older is not None and head.older.rules_digest is not None
    return {"rules": last_rules(head, settings), "has_stale_verdicts": hosts_have_moved or not is_certain}


def assumed_record(store: Store, head: Commit) -> SettingsRecord:
    """Stand in for the record that format 1 lacks. The store keeps its extractor, its content and its whole archive."""
    values = {"extractor": _extractor_in_catalog(store), "content": HTML_ALONE, "archive_days": FOR_GOOD_DAYS}
    return SettingsRecord(values=values, withheld=unrecorded_settings(head, Settings(content=HTML_ALONE)))


def unrecorded_settings(head: Commit, settings: Settings) -> list[Withheld]:
    """For a store with no record, mark every key as withheld if it was crawled under other rules than `settings`."""
    rules = last_rules(head, settings)
    is_known = head.round < 0 or head.is_demo or (rules is not None and rules.judges_like(Rules.of(settings)))
    return [] if is_known else [Withheld(key=EVERY_KEY)]


def _digest(settings: Settings) -> str:
    given = json.dumps(hashed_values(settings, _HASHED), sort_keys=True)
    return hashlib.sha256(given.encode()).hexdigest()[:16]


def _extractor_in_catalog(store: Store) -> str:
    from roundcrawl.query.connection import querying

    with querying(store) as connection:
        ((latest,),) = connection.execute(_LATEST_EXTRACTOR).fetchall()
    # Of the two extractors that format 1 knew, only trafilatura, its default, is named in the version.
    return "fast" if latest and " trafilatura/" not in latest else "trafilatura"
