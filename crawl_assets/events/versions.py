"""The versions from which Dagster works out what is stale."""

import hashlib

import dagster as dg

from roundcrawl.corpus.reparse import stale_in_store
from roundcrawl.errors import CrawlError
from roundcrawl.extract.parsing import PageParser
from roundcrawl.settings import Settings
from roundcrawl.store.database import database
from roundcrawl.store.store import Store

CODE_VERSION, DATA_VERSION = "dagster/code_version", "dagster/data_version"


def extractor_version(settings: Settings) -> str | None:
    """Return a version that changes whenever pages could parse differently, or None if extractors are missing."""
    try:
        parsing = PageParser(settings)
    except CrawlError:
        return None
    usual = parsing.version("", "text/html")
    by_site = {site.host: parsing.version(site.host, "text/html") for site in settings.site}
    unusual = sorted(item for item in by_site.items() if item[1] != usual)
    return f"{settings.extractor}-{hashlib.sha256(repr((usual, unusual)).encode()).hexdigest()[:8]}"


def has_stale_pages(store: Store) -> bool:
    """Whether any page was derived by another extractor. A newer template or a failed parse does not count."""
    with database(store) as db:
        stale = stale_in_store(db, store.head(), PageParser(store.settings))
        return bool(db.value("SELECT count(*) FROM stale WHERE extractor_version <> ''", stale=stale))


def version_tags(
    *, code: str | None, data: str | None = None, upstream: dg.AssetKey, upstream_data: str = "INITIAL"
) -> dict[str, str]:
    """What Dagster itself records when it runs an asset, for an event that is only reported to it.

    With no pointer to an event of a partitioned upstream, a later round there does not make this one stale.
    """
    name = upstream.to_user_string()
    tags = {
        CODE_VERSION: code or "unknown",
        f"dagster/input_data_version/{name}": upstream_data,
        f"dagster/input_event_pointer/{name}": "NULL",
    }
    return tags | ({DATA_VERSION: data} if data else {})
