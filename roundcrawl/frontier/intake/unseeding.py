"""Withdraws seeds, with those that their redirects added, and takes what they brought out of the scope again."""

from collections.abc import Collection

from roundcrawl.frontier.intake.seeding import posted_seeds, withdrawn_urls
from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.store.database import Database, TempTable
from roundcrawl.store.manifests import Commit, DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import SEEDS, URLS
from roundcrawl.store.seeds import live_seeds
from roundcrawl.store.sql import Relation, queries_beside, query

_sql = queries_beside(__file__)


def withdrawn_seeds(db: Database, head: Commit, named: Collection[str], typed: Relation) -> TempTable:
    """Return the seeds `named` and all that their redirects added, in any shard, except those in `typed`."""
    seeds = live_seeds(db, head)
    urls = db.current(URLS, head, query("SELECT md5_number_lower(url) AS url_id, host FROM seeds", seeds=seeds))
    staying = query("SELECT url FROM typed ANTI JOIN named USING (url)", typed=typed, named=db.texts("url", named))
    added = db.materialize(_sql("added_seeds", seeds=seeds, urls=urls, typed=staying))
    going = dict(zip(named, named, strict=True))
    while more := db.rows(
        "SELECT url, added_by FROM added WHERE added_by IN (FROM going) AND url NOT IN (FROM going)",
        added=added,
        going=db.texts("url", going),
    ):
        going |= {url: going[source] for url, source in more}
    withdrawals = db.load({"url": list(going), "named": list(going.values())})
    return db.materialize(
        "SELECT seeds.* REPLACE (false AS opens, named AS withdrawn_with) FROM seeds JOIN withdrawals USING (url)",
        seeds=seeds,
        withdrawals=withdrawals,
    )


def unseed(db: Database, round_: OpenRound, shards: Collection[int], edits: UrlEdits) -> list[DataFile]:
    """Withdraw the seeds that the round names, judge their domains' URLs again, and return the seeds' files."""
    if not (named := withdrawn_urls(round_)):
        return []
    withdrawn = withdrawn_seeds(db, round_.head, named, posted_seeds(db, round_, round_.shards))
    own = db.materialize("SELECT * EXCLUDE (round) FROM seeds WHERE shard IN $shards", seeds=withdrawn, shards=shards)
    files = db.write(SEEDS, own, round_.number)
    edits.seeds = edits.seeds.plus(files)
    edits.put_judged(_sql("unlisted", urls=edits.rows(), seeds=withdrawn))
    if domains := set(db.column("SELECT domain FROM seeds", seeds=own)):
        edits.put(_sql("unseeded", urls=edits.rows(own, by="host"), seeds=own))
        hosts = db.column("SELECT DISTINCT host FROM urls", urls=edits.rows())
        narrowed = db.texts("host", (host for host in hosts if db.suffixes.domain_of(host) in domains))
        edits.put_judged(edits.rows(narrowed, by="host"), only_if_changed=True)
    return files
