"""Checks URLs against the scope and the sites' rules.

Most URLs differ in nothing that admission looks at. DuckDB sorts them into cases, and one URL of each case is judged.
"""

from collections.abc import Callable, Hashable, Iterable

import pyarrow as pa

from roundcrawl.policy.admission import Admission
from roundcrawl.store.database import Database, TempTable
from roundcrawl.store.sql import Relation, queries_beside, query, union
from roundcrawl.web.urls import MAX_URL_LENGTH, twins

_sql = queries_beside(__file__)
_AT_ONCE = 100_000
_CASE_TYPES = {"kind": "int32", "own_id": "uint64", "scheme": "string", "is_too_long": "bool", "linkers": "int8"}
_CASE_TYPES |= {"purpose": "string", "depth": "int32", "hops": "int32", "is_listed": "bool"}
_CASE = ", ".join(_CASE_TYPES)
_EXAMPLE = "url, host, named_by, listed_by, linker_bits"
_OF_CASE_ALONE = "kind, own_id, scheme, is_too_long, linkers, is_listed"
_VERDICTS = pa.schema(_CASE_TYPES | {"refusal": "string", "importance": "float64", "fixed": "float64", "hot": "bool"})
_KINDS = pa.schema({"host": "string", "kind": "int32"})
_NO_KIND = -1  # of a host on which each URL is a case of its own


def with_verdicts(db: Database, urls: Relation, admission_for: Callable[[Iterable[str]], Admission]) -> Relation:
    """Return `urls` with the columns refusal, importance, fixed and hot added. They are read three times."""
    numbers: dict[Hashable, int] = {None: _NO_KIND}

    def kind(admission: Admission, host: str) -> int:
        return numbers.setdefault(admission.kind_of(host), len(numbers))

    named = [name for site in db.settings.site for name in twins(site.host)]
    wildcards = [pattern for pattern in named if pattern.startswith("*.")]
    kinds = [db.load(_KINDS.empty_table())]
    distinct = _sql("hosts_to_judge", urls=urls, scope=db.settings.scope, named=named, wildcards=wildcards)
    for batch in db.batches(distinct, _AT_ONCE):
        admission = admission_for(hosts := batch["host"].to_pylist())
        kinds.append(db.load(pa.table([hosts, [kind(admission, host) for host in hosts]], schema=_KINDS)))
    other_kind = kind(Admission(db.settings, ()), "")
    options = {"other_kind": other_kind, "no_kind": _NO_KIND, "longest": MAX_URL_LENGTH}
    cases = _sql("cases", urls=urls, kinds=union(*kinds), **options)
    examples = query(f"SELECT DISTINCT ON ({_CASE}) {_CASE}, {_EXAMPLE} FROM cases", cases=cases)
    verdicts = [_judged(db, admission_for, batch) for batch in db.batches(examples, _AT_ONCE)]
    rows = f"SELECT * EXCLUDE ({_OF_CASE_ALONE}) FROM cases JOIN verdicts USING ({_CASE})"
    return query(rows, cases=cases, verdicts=union(*verdicts) if verdicts else db.load(_VERDICTS.empty_table()))


def _judged(db: Database, admission_for: Callable[[Iterable[str]], Admission], examples: pa.RecordBatch) -> TempTable:
    names = ("url", "host", "purpose", "depth", "hops", "named_by", "listed_by", "linker_bits")
    urls, hosts, purposes, depths, *others, bits = (examples[name].to_numpy(False).tolist() for name in names)
    admission = admission_for(set(hosts))
    has_intervals = any(site.hot or site.revisit_hours for site in db.settings.site)
    columns = [
        *(examples[name] for name in _CASE_TYPES),
        list(map(admission.refusal, urls, hosts, purposes, depths, *others)),
        list(map(admission.importance, hosts, depths, bits)),
        list(map(admission.fixed_interval, urls, hosts)) if has_intervals else [None] * len(urls),
        list(map(admission.is_hot, urls, hosts)) if has_intervals else [False] * len(urls),
    ]
    return db.load(pa.record_batch(columns, schema=_VERDICTS))
