"""A stage's changes to the known URLs, laid over those in the store."""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import MISSING, fields

import pyarrow as pa

from roundcrawl.model.reasons import BY_RULE
from roundcrawl.model.records import Url
from roundcrawl.policy.admission import Admission
from roundcrawl.store.database import Database
from roundcrawl.store.lookups import admission_for
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import URLS
from roundcrawl.store.sql import listed, literal
from roundcrawl.web.urls import domain_of

_JUDGED = ("url_id", "url", "host", "purpose", "depth", "hops", "linker_bits")
_JUDGED_AT_ONCE = 100_000
_VERDICTS = pa.schema(
    {
        "url_id": pa.uint64(),
        "refusal": pa.string(),
        "importance": pa.float64(),
        "fixed": pa.float64(),
        "hot": pa.bool_(),
    }
)
READMITTED_STATE = "CASE WHEN content_hash IS NULL THEN 'queued' ELSE 'fetched' END"


class UrlEdits:
    def __init__(self, db: Database, round_: OpenRound, shards: Collection[int], seeds: Sequence[DataFile]) -> None:
        self._db = db
        self._round = round_.number
        self._files = round_.head.files_of(URLS, shards)
        self.seeds = list(seeds)
        self.now = f"to_timestamp({time.time()})"
        db.create_table("edited", f"FROM {db.all(URLS, [])}")

    def rows(self, where: str = "true") -> str:
        """The URLs as they now stand, as a subquery. `where` may test only the id, the URL and the host."""
        stored = self._db.current(URLS, self._files, where)
        return f"(FROM {stored} ANTI JOIN edited USING (url_id) UNION ALL FROM edited WHERE {where})"

    def new_rows(self, query: str, **values: str) -> str:
        """Whole rows, from SQL expressions over `query` for some columns and the defaults of the others."""
        values |= {"first_seen_at": self.now, "next_due_at": self.now, "round": "0"}
        for field in fields(Url):
            if field.name not in values and field.default is not MISSING:
                default = field.default
                values[field.name] = (
                    literal(default) if isinstance(default, str) else str(default).replace("None", "NULL")
                )
        columns = (
            f'({values.get(column.name, column.name)})::{column.type} AS "{column.name}"' for column in URLS.columns
        )
        return f"SELECT {', '.join(columns)} FROM ({query})"

    def put(self, query: str) -> int:
        count = self._db.create_table("incoming", f"SELECT * REPLACE ({self._round} AS round) FROM ({query})")
        if count:
            self._db.run("DELETE FROM edited USING incoming WHERE edited.url_id = incoming.url_id")
            self._db.run("INSERT INTO edited BY NAME FROM incoming")
        return count

    def put_judged(self, query: str, *, only_if_changed: bool = False) -> int:
        """Put the rows of `query`, held against the scope and the sites' rules."""
        db = self._db
        if not db.create_table("judged", query):
            return 0
        admission = admission_for(db, self.seeds, db.column("SELECT DISTINCT host FROM judged"))
        has_intervals = any(site.hot or site.revisit_hours for site in db.store.settings.site)
        for index, batch in enumerate(db.batches(f"SELECT {', '.join(_JUDGED)} FROM judged", _JUDGED_AT_ONCE)):
            db.provide("verdicts", _judge(admission, batch, has_intervals), more=index > 0)
        return self.put(
            f"""SELECT * EXCLUDE (refusal, importance, fixed, hot, readmitted, fixed_at) REPLACE (
                    CASE WHEN refusal IS NOT NULL THEN 'excluded' WHEN readmitted THEN {READMITTED_STATE} ELSE state END
                        AS state,
                    CASE WHEN refusal IS NOT NULL OR readmitted THEN refusal ELSE reason END AS reason,
                    CASE WHEN refusal IS NULL THEN detail END AS detail,
                    CASE WHEN refusal IS NOT NULL THEN NULL WHEN readmitted THEN {self.now}
                        ELSE least(next_due_at, fixed_at) END AS next_due_at,
                    CASE WHEN refusal IS NULL
                        THEN coalesce(nullif(hint, 'hot'), if(hot AND state = 'fetched', 'hot', NULL)) END AS hint,
                    importance AS priority)
                FROM (
                    SELECT *, coalesce(reason IN {listed(BY_RULE)}, false) AS readmitted,
                        if(state = 'fetched', to_timestamp(epoch(last_fetched_at) + fixed), NULL) AS fixed_at
                    FROM judged JOIN verdicts USING (url_id))
                WHERE {not only_if_changed} OR refusal IS DISTINCT FROM if(readmitted, reason, NULL)
                    OR importance <> priority OR fixed_at < next_due_at
                    OR (state = 'fetched' AND hot <> coalesce(hint = 'hot', false))"""
        )

    def widen_scope(self, new_seed_hosts: Iterable[str]) -> None:
        """Look again at the URLs that were out of scope, on the domains that have new seeds."""
        if domains := {domain_of(host) for host in new_seed_hosts}:
            hosts = self._db.column(f"SELECT DISTINCT host FROM {self.rows()} WHERE reason = 'scope'")
            if widened := [host for host in hosts if domain_of(host) in domains]:
                self._db.provide_texts("widened", "host", widened)
                self.put_judged(
                    f"FROM {self.rows('host IN (FROM widened)')} WHERE reason = 'scope'", only_if_changed=True
                )

    def relink(self, depths: str) -> None:
        """Before pages move up to `depths`: under max_depth, have their links read again, to move up with them."""
        settings = self._db.store.settings
        if all(site.max_depth is None for site in settings.site):
            return
        self._db.create_table("depths", depths)
        self._db.create_table(
            "nearer",
            f"""SELECT u.* FROM {self.rows("url_id IN (SELECT url_id FROM depths)")} u JOIN depths d USING (url_id)
                WHERE d.depth < u.depth AND state = 'fetched'""",
        )
        hosts = self._db.column("SELECT DISTINCT host FROM nearer")
        self._db.provide_texts("limited", "host", (h for h in hosts if settings.for_host(h).max_depth is not None))
        self.put(
            f"""SELECT * REPLACE (NULL AS etag, NULL AS last_modified, NULL AS answer_hash, {self.now} AS next_due_at)
                FROM nearer SEMI JOIN limited USING (host)"""
        )

    def write(self) -> list[DataFile]:
        return self._db.write(URLS, f"FROM edited ORDER BY shard, {URLS.order}", self._round)


def _judge(admission: Admission, batch: pa.RecordBatch, has_intervals: bool) -> pa.RecordBatch:
    urls, hosts, purposes, depths, hops, bits = (batch[name].to_numpy(False).tolist() for name in _JUDGED[1:])
    columns = [
        batch["url_id"],
        list(map(admission.refusal, urls, hosts, purposes, depths, hops)),
        list(map(admission.importance, hosts, depths, bits)),
        list(map(admission.fixed_interval, urls, hosts)) if has_intervals else pa.nulls(len(urls), pa.float64()),
        list(map(admission.is_hot, urls, hosts)) if has_intervals else pa.repeat(False, len(urls)),
    ]
    return pa.record_batch(columns, schema=_VERDICTS)
