"""Makes seeds and known URLs of the seeds that a round took from the inbox."""

from collections import Counter
from collections.abc import Collection

import pyarrow as pa

from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.model.controls import Action, final_seed_states
from roundcrawl.model.reasons import UNREACHABLE
from roundcrawl.policy.addresses import is_local_host
from roundcrawl.store import inbox
from roundcrawl.store.database import Database, TempTable
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import HOSTS
from roundcrawl.store.seeds import live_seeds
from roundcrawl.store.sql import queries_beside, query, union
from roundcrawl.store.store import INBOX
from roundcrawl.web.seeds.url import NAMES_A_SITEMAP
from roundcrawl.web.urls import host_of

_sql = queries_beside(__file__)
_BYTES_A_SEED = 30
_POSTED = pa.schema({"url": "string", "host": "string", "domain": "string", "opens": "bool", "shard": "int32"})


def add_seeds(db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits) -> list[DataFile]:
    """Store the round's new seeds, make their URLs due, and return the files of the seeds."""
    if not _items_for(round_, shards):
        return []
    committed, typed = round_.committed(shards), posted_seeds(db, round_, shards)
    if withdrawn := withdrawn_urls(round_):
        typed = db.materialize("FROM typed ANTI JOIN gone USING (url)", typed=typed, gone=db.texts("url", withdrawn))
    new = db.materialize(_sql("new_seeds", typed=typed, seeds=live_seeds(db, committed)))
    files = edits.add_seeds(new)
    db.release(new)

    edits.relink(query("SELECT url_id, host, 0 AS depth FROM typed", typed=typed))
    known, hosts = db.materialize(edits.rows(typed)), db.current(HOSTS, committed)
    first = _sql("seeded_first", typed=typed, known=known, hosts=hosts, names_a_sitemap=NAMES_A_SITEMAP)
    edits.put_judged(edits.new_rows(first))
    edits.put_judged(_sql("seeded_again", known=known, now=edits.now, unreachable=UNREACHABLE))
    db.release(typed, known)
    return files


def posted_seeds(db: Database, round_: OpenRound, shards: Collection[int]) -> TempTable:
    """Return the round's seeds that belong to `shards`, each once, with url_id, host, domain, opens and shard."""
    sharding, items = round_.sharding, [db.load(_POSTED.empty_table())]
    for key, shard in _items_for(round_, shards).items():
        urls = inbox.read(round_.store, key).urls
        hosts = list(map(host_of, urls))
        owners = list(map(sharding.shard_of, hosts)) if shard is None else [shard] * len(urls)
        columns = [urls, hosts, list(map(sharding.suffixes.domain_of, hosts)), list(map(is_local_host, hosts)), owners]
        items.append(db.load(pa.table(columns, schema=_POSTED)))
    own = "SELECT md5_number_lower(url) AS url_id, * FROM (SELECT DISTINCT * FROM items WHERE shard IN $shards)"
    posted = db.materialize(own, items=union(*items), shards=list(shards))
    db.release(*items)
    return posted


def withdrawn_urls(round_: OpenRound) -> set[str]:
    """Return the seeds that the round withdraws and does not add again afterwards."""
    if not (named := {url for control in round_.controls(Action.UNSEED) for url in control.urls}):
        return named
    items = (inbox.read(round_.store, key) for key in round_.inbox_keys(Action.SEED, Action.UNSEED))
    return final_seed_states(item.model_copy(update={"urls": list(named.intersection(item.urls))}) for item in items)[1]


def seeds_by_shard(round_: OpenRound) -> Counter[int | None]:
    """Estimate how many seeds the round's long lists bring each shard, from the sizes of their inbox items."""
    owners = {key: shard for key, shard in _items_for(round_, round_.shards).items() if shard is not None}
    counts: Counter[int | None] = Counter()
    for blob in round_.store.blobs.list(INBOX) if owners else ():
        if blob.key in owners:
            counts[owners[blob.key]] += blob.size // _BYTES_A_SEED
    return counts


def _items_for(round_: OpenRound, shards: Collection[int]) -> dict[str, int | None]:
    """The round's items that may have seeds of `shards`, each with the shard that it is addressed to."""
    addressed = {key: inbox.shard_of(key, round_.sharding) for key in round_.inbox_keys(Action.SEED)}
    return {key: shard for key, shard in addressed.items() if shard is None or shard in shards}
