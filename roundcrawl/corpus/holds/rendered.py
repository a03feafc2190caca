"""Reviews a round's renders as served.py does a batch: an app can break while its shell stays the same."""

from collections.abc import Iterable, Mapping, Sequence

from roundcrawl.corpus.holds.lookups import Lookups
from roundcrawl.corpus.holds.review import Reviewer, write_holds
from roundcrawl.model.reasons import MARKED, MEANINGS, Reason
from roundcrawl.model.records import State, Url
from roundcrawl.model.renders import Render, RenderState
from roundcrawl.policy.holds.sightings import Visit
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_records
from roundcrawl.store.candidates import Candidates, write_rows
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, HOLDS, OUTLINKS, PAGES, RENDERED, RENDERS, URLS
from roundcrawl.store.sql import Relation, queries_beside, query

_sql = queries_beside(__file__)


def review_renders(db: Database, round_: OpenRound, shards: Sequence[int], rendered: Candidates) -> list[DataFile]:
    """Reject the renders that are withheld. Return files of renders, holds, and URLs that are due at another time."""
    committed, states = round_.committed(shards), rendered.tables.files(RENDERS)
    if not db.settings.renders or not (rendered.tables.has(PAGES) or committed.has(HOLDS)):
        return states
    pages = rendered.rows(db, PAGES)
    lookups = Lookups(db, round_, shards, pages)
    fetched = parquet.read(db.store, URLS, round_.written(Stage.FETCH, shards))
    urls = {url.url_id: url for url in to_records(Url, fetched)}
    rows = parquet.read(db.store, RENDERS, states)
    renders = {render.url_id: render for render in to_records(Render, rows)}
    urls |= lookups.urls({key: renders[key].host for key in renders.keys() - urls.keys()})
    visits = _visits(db, round_, pages, urls, renders)
    known = query("FROM renders WHERE was_rendered", renders=db.current(RENDERS, committed))
    review = Reviewer(lookups, round_, urls, known).review(visits)

    passed = {key for each in review.verdicts.values() for key in each.passed}
    refused = {key: visit.after.reason for key, visit in visits.items() if visit.after.state == State.FAILED}
    refused |= {key: review.urls[key].reason for key in review.withheld}
    for key, reason in refused.items():
        removes_page = key not in review.withheld if reason == Reason.NOT_FOUND else key in passed and reason in MARKED
        state = RenderState.NOINDEX if removes_page else RenderState.FAILED
        renders[key] = renders[key].replace(state=state, detail=MEANINGS[Reason(reason or Reason.STAND_IN)])
    unindexed = [key for key, render in renders.items() if render.state == RenderState.NOINDEX]
    rendered.reject(PAGES, [*refused, *unindexed])
    rendered.reject(RENDERED, refused)
    rendered.reject(OUTLINKS, refused)
    states = write_rows(round_, RENDERS, _by_host(renders.values())) if refused else states
    # What is known of the URL is of the body as served, and that has not changed.
    due = [urls.get(key, url).replace(next_due_at=url.next_due_at, hint=url.hint) for key, url in review.urls.items()]
    return [*states, *write_holds(round_, review.holds), *write_rows(round_, URLS, _by_host(due))]


def _by_host(records: Iterable[Render | Url]) -> list[Render | Url]:
    return sorted(records, key=lambda record: (record.host, record.url_id))


def _visits(
    db: Database, round_: OpenRound, pages: Relation, urls: Mapping[int, Url], renders: Mapping[int, Render]
) -> dict[int, Visit]:
    """Each render, as if the server had answered with it, and with the render before it last time."""
    rows = db.rows(
        _sql(
            "render_visits",
            pages=pages,
            renders=db.current(RENDERS, round_.head, only=pages),
            catalog=db.current(CATALOG, round_.head, only=pages),
        )
    )
    visits = {}
    for key, old_hash, new_hash, at, stand_in in rows:
        before = urls[key].replace(content_hash=old_hash)
        after = before.replace(state=State.FETCHED, reason=None, content_hash=new_hash, last_fetched_at=at)
        if stand_in:
            after = after.replace(state=State.FAILED, reason=stand_in, content_hash=old_hash)
            if stand_in == Reason.NOT_FOUND:  # no second 404 is waited for, but other pages have to vouch
                after = after.without_page()
        elif renders[key].state == RenderState.NOINDEX:
            after = after.replace(reason=Reason.NOINDEX, content_hash=None)
        visits[key] = Visit(before, after)
    return visits
