"""Why the crawl of a seed's host ended with next to nothing, and which setting would help."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

from roundcrawl.model.controls import covers
from roundcrawl.model.reasons import Reason
from roundcrawl.model.wording import counted
from roundcrawl.query.connection import execute_query, stream_rows
from roundcrawl.settings import Settings
from roundcrawl.store.sql import queries_beside
from roundcrawl.web.session_links import says_sign_out, signs_in, signs_out
from roundcrawl.web.urls import domain_of, host_of

_sql = queries_beside(__file__)
_MOST_PAGES = 3
_MOST_HOSTS = 20
_SHOWN_CAUSES = 6
_OF_LINKS = ("nofollow", Reason.SCOPE)
_WORDS_PER_SIGNPOST = 30  # with more text for each link to another site, a host has content of its own
_WORDS = "SELECT host, sum(word_count) FROM internal.catalog WHERE host IN ? AND standing <> 'removed' GROUP BY host"
_RETURN_TO = re.compile(r"[?&](?:next|return_?(?:to|url)|redirect(?:_?(?:to|ur[il]))?|back_?url|continue)=", re.I)
_NOT_RENDERED = '{} gave no document. To run their scripts, set render = "auto".'
_STILL_EMPTY = (
    "{} stayed empty in the browser. Mend the cause below, or name in a [[site]] table the POSTs that they need"
    " (allow_posts) or what has to be pressed (click)."
)
_Rows = Sequence[dict[str, Any]]
_Cause = tuple[str, str, str]  # the fields of a DeadEnd after its host


@dataclass(frozen=True)
class DeadEnd:
    host: str
    cause: str
    remedy: str
    example: str


def dead_end_advice(connection: DuckDBPyConnection, settings: Settings, blocks: Collection[str] = ()) -> Iterator[str]:
    """Yield advice for a finished crawl. Hosts under `blocks` are skipped, since they may just be waiting."""
    ends = [end for end in dead_ends(connection, settings) if not any(covers(block, end.host) for block in blocks)]
    for end in ends[:_SHOWN_CAUSES]:
        yield from (f"{end.host} gave next to nothing: {end.cause}.", f"  {end.example[:300]}", f"  {end.remedy}.")


def shell_advice(connection: DuckDBPyConnection, settings: Settings) -> Iterator[str]:
    """Count the shells that gave no document, by what would help."""
    found: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in stream_rows(connection, _sql("advice/shells")):
        found[_NOT_RENDERED if settings.render_mode(row["host"]) == "never" else _STILL_EMPTY].append(row)
    for advice, rows in found.items():
        yield advice.format(counted(sum(row["pages"] for row in rows), "app shell"))
        yield f"  {rows[0]['example'][:400]}"


def dead_ends(connection: DuckDBPyConnection, settings: Settings) -> list[DeadEnd]:
    """Return each likely cause, with its remedy, for the seeds' hosts that gave almost no pages."""
    is_list = settings.scope == "seeds"  # one page is then all that is wanted of a host, and its links do not matter
    lean_hosts = _sql("advice/lean_hosts", most_pages=0 if is_list else _MOST_PAGES, most_hosts=_MOST_HOSTS)
    pages = dict(execute_query(connection, lean_hosts).fetchall())
    found: dict[str, dict[str, list[dict[str, Any]]]] = {host: defaultdict(list) for host in pages}
    for row in stream_rows(connection, _sql("advice/dead_ends", hosts=list(found))) if found else ():
        if not (is_list and row["cause"] in _OF_LINKS) and not _is_link_to_sign_out(row):
            found[row["host"]][row["cause"]].append(row)
    words = dict(connection.execute(_WORDS, [list(found)]).fetchall()) if found else {}
    return [
        DeadEnd(host, *each)
        for host, rows in found.items()
        for each in _causes(host, rows, settings, pages[host], words.get(host) or 0)
    ]


def _is_link_to_sign_out(row: Mapping[str, Any]) -> bool:
    """Whether the row is a sign-out link, which no advice may lead the crawl to."""
    is_link = row["cause"] in _OF_LINKS
    return is_link and (signs_out(row["url"]) or any(map(says_sign_out, (row["detail"] or "").splitlines())))


def _causes(host: str, rows: Mapping[str, _Rows], settings: Settings, pages: int, words: int) -> Iterator[_Cause]:
    """Any site keeps crawlers from a page or two. That is a cause only if it is half of the known pages, or more."""
    causes = [*_login(host, rows, settings)]
    if not causes:  # a page that demands a login often says nofollow too
        causes += _nofollow(host, rows["nofollow"], pages)
    if rows["shell"] and settings.render_mode(host) == "never":
        remedy = 'render = "auto" runs its scripts'
        causes.append(("its page is an app shell, with scripts and next to no text", remedy, rows["shell"][0]["url"]))
    if len(forbidden := rows[Reason.ROBOTS]) >= max(pages, 1):
        remedy = f'No setting overrules that. Its owner can allow "User-agent: {settings.agent}"'
        example = f"{forbidden[0]['url']} ({forbidden[0]['detail']})"
        causes.append((f"its robots.txt forbids {len(forbidden):,} of its URLs", remedy, example))
    yield from causes
    is_signpost = not causes and words < _WORDS_PER_SIGNPOST * len(rows[Reason.SCOPE])
    yield from _scope(host, rows[Reason.SCOPE], settings, is_signpost=is_signpost)


def _login(host: str, rows: Mapping[str, _Rows], settings: Settings) -> Iterator[_Cause]:
    if failed := rows[Reason.LOGIN]:
        yield "its login did not work", "Check login in its [[site]] table, and the variables", failed[0]["detail"]
        return
    offers_sign_in = any(signs_in(row["url"]) for row in rows["nofollow"])
    closed = [
        *rows[Reason.SIGN_IN],
        *(row for row in rows[Reason.HTTP_ERROR] if row["status"] in (401, 403)),
        *(row for row in rows[Reason.REDIRECT] if signs_in(row["detail"]) or _RETURN_TO.search(row["detail"])),
        *([*rows[Reason.NOINDEX], *rows[Reason.ERROR_PAGE]] if offers_sign_in else ()),
    ]
    if closed and not settings.for_host(host).login:
        remedy = "If you have an account, set login or headers_from_env in a [[site]] table"
        yield "it seems to want a login", remedy, closed[0]["url"]


def _nofollow(host: str, links: _Rows, pages: int) -> Iterator[_Cause]:
    if len(own := [row["url"] for row in links if _same_host(row["url"], host)]) >= max(pages, 1):
        remedy = "If the site is yours, set follow_nofollow = true in a [[site]] table"
        yield f"nofollow marks its links to {len(own):,} more of its URLs", remedy, own[0]


def _scope(host: str, links: _Rows, settings: Settings, *, is_signpost: bool) -> Iterator[_Cause]:
    urls = [row["url"] for row in links]
    own = [url for url in urls if _same_host(url, host)]
    near = [url for url in urls if domain_of(host_of(url)) == domain_of(host)]
    if own and settings.scope == "prefix":
        outside, remedy = own, 'scope = "host" takes them in'
    elif near and not own and settings.scope != "domain":
        outside, remedy = near, 'scope = "domain" takes them in'
    else:
        outside, remedy = near or urls * is_signpost, 'Give the sites that you want as seeds, or set scope = "web"'
    if outside:
        yield f"{len(outside):,} of its links lead out of scope", remedy, outside[0]


def _same_host(url: str, host: str) -> bool:
    return host_of(url).removeprefix("www.") == host.removeprefix("www.")
