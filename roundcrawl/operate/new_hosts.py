"""Keeps a pace that was loosened for some hosts, by `--set`, from carrying over to hosts that are seeded later."""

from roundcrawl.model.controls import Action
from roundcrawl.operate.seeding import Seeds
from roundcrawl.query.connection import querying
from roundcrawl.query.controls import posted_controls
from roundcrawl.settings.record import RecalledSettings, SettingsRecord, differences
from roundcrawl.store import leases
from roundcrawl.store.store import Store
from roundcrawl.web.urls import host_of, twins


def restore_pace_for(store: Store, seeds: Seeds) -> str | None:
    """Put back the slower pace in `store.settings` if `seeds` bring a new host. Return a note for the user if so."""
    settings = store.settings
    if not isinstance(settings, RecalledSettings) or not settings.for_new_hosts or not _has_new_host(store, seeds):
        return None
    store.settings = settings.for_new_hosts
    changes = "; ".join(differences(SettingsRecord.of(settings), SettingsRecord.of(store.settings)))
    advice = "To keep a pace for one host, put it in that host's [[site]] table."
    if store.blobs.is_leased(leases.CRAWL):
        advice = "The crawl that is running keeps the pace that it was started with: restart it to slow it down."
    return f"The pace that an earlier --set gave does not carry over to a new host: {changes}. {advice}"


def _has_new_host(store: Store, seeds: Seeds) -> bool:
    if not seeds.is_short:  # it can be read only once, and the slower pace is the safe guess
        return True
    hosts = {host_of(url) for part in seeds.parts for url in part}
    names = {name for host in hosts for name in twins(host)}
    if not names:
        return False
    posted = posted_controls(store, [Action.SEED], lambda url: host_of(url) in names)
    with querying(store) as connection:
        query = "SELECT DISTINCT host FROM internal.seeds WHERE host IN ?::VARCHAR[]"
        known = {host for (host,) in connection.execute(query, [list(names)]).fetchall()}
    known |= {host_of(url) for control in posted for url in control.urls}
    return any(known.isdisjoint(twins(host)) for host in hosts)
