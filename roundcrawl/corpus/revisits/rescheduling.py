"""Takes back the changes that a batch has counted, where the page is published as it was.

A batch sees only that the text is not that of the last visit. If all that differs is noise or the host's template, the
page would be visited ever more often, and so would the others of its host.
"""

from collections.abc import Sequence

from roundcrawl.model.history import History
from roundcrawl.model.records import Hint, Host, Url
from roundcrawl.policy import outcomes
from roundcrawl.policy.admission import Admission
from roundcrawl.policy.recrawl import starting_price
from roundcrawl.store.candidates import write_rows
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, DRAFTS, FRONTIER, HOSTS, URLS
from roundcrawl.store.snapshot import Source
from roundcrawl.store.sql import Relation, queries_beside

_sql = queries_beside(__file__)
_HISTORY = tuple(History.__dataclass_fields__)


def reschedule_unchanged(db: Database, round_: OpenRound, shards: Sequence[int], drafts: Source) -> list[DataFile]:
    """Return the files of the batch's hosts, and those of the URLs whose `drafts` show no change after all."""
    batch = round_.written(Stage.FETCH, shards)
    if batch.has(URLS) and round_.committed(shards).has(CATALOG):
        visited, chosen = db.all(URLS, batch), db.all(FRONTIER, round_.written(Stage.FRONTIER, shards))
        unchanged = db.materialize(_sql("unchanged", drafts=db.all(DRAFTS, drafts), visited=visited, chosen=chosen))
        if unchanged.count:
            return _count_again(db, round_, shards, unchanged)
    return batch.files(HOSTS)


def _count_again(db: Database, round_: OpenRound, shards: Sequence[int], unchanged: Relation) -> list[DataFile]:
    """Go through the revisits of these pages' hosts in their order, since older ones count for less."""
    ids = set(db.column("SELECT url_id FROM pages", pages=unchanged))
    stored = db.records(Host, db.current(HOSTS, round_.committed(shards), only=unchanged))
    recounted, urls = {host.host: host for host in stored}, []
    price = round_.head.revisit_price or starting_price(db.settings.revisit_days)
    revisits = outcomes.Revisits(Admission(db.settings, ()), price, db.settings.sitemap_seconds)
    for before, after in _revisits(db, round_, shards, unchanged):
        at, was_counted = after.last_checked_at or after.last_fetched_at or 0, after.changes > before.changes
        is_change = was_counted and after.url_id not in ids
        url, host = outcomes.checked(before, recounted[after.host], after.status or 0, at, changed=is_change)
        recounted[host.host] = host
        if was_counted and not is_change:
            url = after.replace(**{name: getattr(url, name) for name in _HISTORY})
            urls.append(revisits.schedule(url, host, at) if url.hint in (None, Hint.HOT) else url)
    hosts = db.records(Host, db.all(HOSTS, round_.written(Stage.FETCH, shards)))
    earlier = {host.host: host.history for host in stored}
    for number, host in enumerate(hosts):
        if earlier.get(host.host) not in (None, host.history):  # a host that is held has learned nothing
            learned = {name: getattr(recounted[host.host], name) for name in (*_HISTORY, "lastmod_trust")}
            hosts[number] = host.replace(**learned)
    return [*write_rows(round_, URLS, urls), *write_rows(round_, HOSTS, hosts)]


def _revisits(db: Database, round_: OpenRound, shards: Sequence[int], hosts: Relation) -> list[tuple[Url, Url]]:
    """Return each URL of `hosts` before and after a visit that has added to its history, the earliest first."""
    batch = db.all(URLS, round_.written(Stage.FETCH, shards))
    visited = db.materialize("FROM batch SEMI JOIN hosts USING (host) WHERE checks > 0", batch=batch, hosts=hosts)
    earlier = db.current(URLS, round_.as_of(Stage.FRONTIER, shards), only=visited)
    before = {url.url_id: url for url in db.records(Url, earlier)}
    after = db.records(Url, "FROM visited ORDER BY last_checked_at", visited=visited)
    return [(old, url) for url in after if (old := before.get(url.url_id)) and old.history != url.history]
