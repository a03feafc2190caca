"""Makes pages due on a host whose login, headers or `follow_nofollow` are no longer those of its last visit.

The values of a login or header come from the environment, so no digest of the settings shows that they have changed.
"""

import json
from contextlib import suppress
from typing import TYPE_CHECKING

from roundcrawl.errors import InputError
from roundcrawl.model.reasons import Reason
from roundcrawl.settings import Settings
from roundcrawl.store.schema import HOSTS
from roundcrawl.store.sql import Relation, queries_beside
from roundcrawl.store.store import Store

if TYPE_CHECKING:
    from roundcrawl.frontier.url_edits import UrlEdits
    from roundcrawl.store.database import Database

_sql = queries_beside(__file__)
# The ways in which a site turns a stranger away. After enough of them, the rest of its URLs are held as traps.
_REFUSALS = (
    *(Reason.LOGIN, Reason.SIGN_IN, Reason.HTTP_ERROR, Reason.NOT_FOUND, Reason.NOINDEX, Reason.TRAP, Reason.SHELL),
    *(Reason.REDIRECT, Reason.REDIRECT_LOOP, Reason.BOT_CHECK, Reason.ERROR_PAGE, Reason.EMPTY, Reason.STAND_IN),
)


def apply_new_access(db: "Database", hosts: Relation, edits: "UrlEdits") -> None:
    """Make the pages due that a changed login, header or `follow_nofollow` may open."""
    changed = _hosts_with_new_access(db, hosts)
    for reads_all in (False, True):
        if names := [host for host, needs_all in changed.items() if needs_all is reads_all]:
            urls = edits.rows(db.texts("host", names), by="host")
            edits.put(_sql("newly_open", urls=urls, now=edits.now, refusals=_REFUSALS, reads_all=reads_all))


def access_has_changed(store: Store) -> bool:
    """Return whether any host's access has changed. Only a process that has the variables can tell."""
    if not _tables(store.settings):
        return False
    from roundcrawl.store.database import database  # it loads Arrow, which is slow to import

    with database(store) as db:
        return bool(_hosts_with_new_access(db, db.current(HOSTS, store.head())))


def _tables(settings: Settings) -> list[str]:
    return [site.host for site in settings.site if site.login or site.headers_from_env or site.follow_nofollow]


def _hosts_with_new_access(db: "Database", hosts: Relation) -> dict[str, bool]:
    """Return each such host, with whether its documents have to be read again for links that we missed."""
    if not (tables := _tables(db.settings)):
        return {}
    changed = {}
    for host, stored in db.rows(_sql("accessed_hosts", hosts=hosts, endings=[name.lstrip("*.") for name in tables])):
        with suppress(InputError):  # a variable is not set, which the first request for the host reports
            before, now = json.loads(stored or "{}"), db.settings.for_host(host).access()
            if now.items() - before.items():
                changed[host] = bool(now.keys() - before.keys() - {"headers"})
    return changed
