"""The fourth stage: merges the batch's outcomes and every shard's links into the known URLs, and finds copies."""

import time
from collections.abc import Sequence

from roundcrawl.corpus.catalog import agreed_catalog
from roundcrawl.frontier.resources import take_renders
from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.policy.outcomes import TRUSTED_LASTMOD
from roundcrawl.store.database import Database, database
from roundcrawl.store.lookups import among, best_source_first, provide_owners, seed_files
from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, DISCOVERIES, HOSTS, PAGES, SEEDS, URLS
from roundcrawl.web.robots import Robots
from roundcrawl.web.urls import origin_of


def dedup_set(round_: OpenRound, shards: Sequence[int]) -> None:
    started_at = time.time()
    discoveries = round_.files(Stage.LINKS, DISCOVERIES, round_.shards)
    with database(round_.store) as db:
        catalog = [file for file in agreed_catalog(db, round_) if file.shard in shards]
        edits = UrlEdits(db, round_, shards, seed_files(round_))
        for stage in (Stage.FRONTIER, Stage.FETCH):
            edits.put(f"FROM {db.all(URLS, round_.files(stage, URLS, shards))}")
        _take_reparsed(db, round_, shards, edits)
        _follow_new_robots_rules(db, round_, shards, edits)
        _gather(db, discoveries, shards)
        seeds = _add_redirected_seeds(db, round_, edits)
        _merge_links(db, round_, shards, edits)
        take_renders(db, round_, shards, edits)
        files = [*edits.write(), *seeds, *catalog]
        figures = {
            "rows": "SELECT shard, count(*) FROM edited GROUP BY shard",
            "links": "SELECT shard, count(*) FROM found GROUP BY shard",
            "new_urls": "SELECT shard, count_if(is_new) FROM news GROUP BY shard",
            "pages": f"SELECT shard, count_if(page_round = round) FROM {db.all(CATALOG, catalog)} GROUP BY shard",
            "copies": f"SELECT shard, count_if(standing = 'copy') FROM {db.all(CATALOG, catalog)} GROUP BY shard",
        }
        found = {name: dict(db.rows(query)) for name, query in figures.items()}
    counts = {shard: {name: found[name].get(shard, 0) for name in figures} for shard in shards}
    round_.publish(Stage.DEDUP, files, counts, started_at)


def _take_reparsed(db: Database, round_: OpenRound, shards: Sequence[int], edits: UrlEdits) -> None:
    outputs = round_.outputs(Stage.LINKS)
    if any(outputs[shard].counts["reparsed"] for shard in shards):
        pages = db.all(PAGES, round_.files(Stage.LINKS, PAGES, shards))
        served = f"{pages} WHERE details['rendered'] IS NULL"  # a revisit compares what is served with what was served
        db.create_table("hashes", f"SELECT url_id, content_hash AS new_hash, fetched_at FROM {served}")
        edits.put(
            f"""SELECT * EXCLUDE (new_hash, fetched_at, mended) REPLACE (
                    new_hash AS content_hash, if(mended, 'fetched', state) AS state, if(mended, NULL, reason) AS reason,
                    if(mended, NULL, detail) AS detail, greatest(last_checked_at, fetched_at) AS last_checked_at)
                FROM (SELECT *, starts_with(reason, 'parse_') AS mended
                      FROM {edits.rows("url_id IN (SELECT url_id FROM hashes)")} JOIN hashes USING (url_id))
                WHERE mended OR content_hash IS DISTINCT FROM new_hash"""
        )


def _follow_new_robots_rules(db: Database, round_: OpenRound, shards: Sequence[int], edits: UrlEdits) -> None:
    """Pages that are now forbidden, or no longer, fall due at once. The gate then decides, without a request."""
    hosts = db.all(HOSTS, round_.files(Stage.FETCH, HOSTS, shards))
    if not db.create_table(
        "changed", f"SELECT host, unnest(origins, recursive := true) FROM {hosts} WHERE robots_changed"
    ):
        return
    robots = {
        origin: Robots(rules) for origin, rules in db.rows("SELECT origin, rules FROM changed WHERE rules NOT NULL")
    }
    db.create_table(
        "ruled",
        f"FROM {edits.rows('host IN (SELECT host FROM changed)')} WHERE content_hash IS NOT NULL OR reason = 'robots'",
    )
    flipped = [
        url
        for url, was_forbidden in db.rows("SELECT url, reason IS NOT DISTINCT FROM 'robots' FROM ruled")
        if (rules := robots.get(origin_of(url))) and bool(rules.forbidding_rule(url)) != was_forbidden
    ]
    db.provide_texts("flipped", "url", flipped)
    edits.put(f"SELECT * REPLACE ({edits.now} AS next_due_at) FROM ruled SEMI JOIN flipped USING (url)")


def _gather(db: Database, files: Sequence[DataFile], shards: Sequence[int]) -> None:
    """Make `found`: each link addressed to `shards`, once. A single file has no link twice, and is read in place."""
    addressed = f"FROM {db.all(DISCOVERIES, files)} WHERE {among(shards)}"
    if len(files) > 1:
        best = best_source_first("purpose", "depth", "hops")
        inherited = ", ".join(
            f"{name} := {name}" for name in ("purpose", "depth", "hops", "discovered_from", "named_by")
        )
        addressed = f"""
            SELECT url_id, url, host, shard, unnest(arg_min(struct_pack({inherited}), {best})),
                bit_or(linker_bits) AS linker_bits, max(listed_at) AS listed_at, max(lastmod_at) AS lastmod_at,
                bool_or(is_reread) AS is_reread
            {addressed} GROUP BY url_id, url, host, shard"""
    db.run(f"CREATE {'TABLE' if len(files) > 1 else 'VIEW'} found AS {addressed}")


def _add_redirected_seeds(db: Database, round_: OpenRound, edits: UrlEdits) -> list[DataFile]:
    """Where a seed redirects to is in scope too. It opens no local address, since nobody typed it."""
    query = f"FROM found ANTI JOIN {db.all(SEEDS, edits.seeds)} USING (url) WHERE depth = 0 AND purpose = 'page'"
    if not db.create_table("new_seeds", query):
        return []
    hosts = db.column("SELECT DISTINCT host FROM new_seeds")
    provide_owners(db, hosts, round_.head.shards)
    query = f"""SELECT url, host, domain, false AS opens, discovered_from AS added_by, shard, {round_.number} AS round
                FROM new_seeds JOIN owners USING (host)"""
    files = db.write(SEEDS, query, round_.number)
    edits.seeds += files
    edits.widen_scope(hosts)
    return files


def _merge_links(db: Database, round_: OpenRound, shards: Sequence[int], edits: UrlEdits) -> None:
    """Most links bring nothing, so whole rows are read only for `news`: those that are new, or change their URL."""
    is_nearer = "(f.depth < u.depth OR (f.depth = u.depth AND f.hops < u.hops)) AND f.purpose = u.purpose"
    is_listed = "(f.listed_at IS NOT NULL AND f.purpose = 'page')"
    # A URL that robots.txt or an index names as a sitemap is one, even if a page has linked to it first.
    is_sitemap = "(f.purpose > u.purpose AND f.listed_at IS NOT NULL AND u.content_hash IS NULL)"
    db.create_table(
        "news_ids",
        f"""SELECT f.url_id, u.url_id IS NULL AS is_new FROM {edits.rows()} u RIGHT JOIN found f ON u.url_id = f.url_id
            WHERE is_new OR ({is_nearer}) OR {is_sitemap} OR f.linker_bits | u.linker_bits <> u.linker_bits
                OR {is_listed} > u.in_sitemap OR f.lastmod_at > coalesce(u.lastmod_at, '-infinity')""",
    )
    db.create_table("news", "FROM found JOIN news_ids USING (url_id)")
    edits.relink("SELECT url_id, depth FROM news WHERE NOT is_new AND purpose = 'page'")
    hosts = db.current(HOSTS, [*round_.head.files_of(HOSTS, shards), *round_.files(Stage.FETCH, HOSTS, shards)])
    is_hinted = f"""(f.lastmod_at > coalesce(u.lastmod_at, u.last_fetched_at) AND u.last_fetched_at < f.listed_at
        AND u.state <> 'excluded'
        AND f.host NOT IN (SELECT host FROM {hosts} WHERE lastmod_trust < {TRUSTED_LASTMOD}))"""
    inherited = ", ".join(
        f"if(({is_nearer}) OR {is_sitemap}, f.{name}, u.{name}) AS {name}"
        for name in ("purpose", "depth", "hops", "discovered_from", "named_by")
    )
    given = ("purpose", "depth", "hops", "linker_bits", "discovered_from", "named_by", "lastmod_at")
    rows = edits.new_rows(
        "FROM news WHERE is_new",
        **{name: name for name in given},
        in_sitemap=is_listed.replace("f.", ""),
        hint="if(is_reread, 'sitemap', NULL)",
    )
    if db.create_table("differing", "SELECT url_id FROM news WHERE NOT is_new"):
        # The link has the URL too, and it is the costliest column to read from the store.
        rows += f"""
            UNION ALL SELECT u.* REPLACE (
                f.url AS url, f.host AS host, {inherited}, f.linker_bits | u.linker_bits AS linker_bits,
                u.in_sitemap OR {is_listed} AS in_sitemap,
                greatest(f.lastmod_at, u.lastmod_at) AS lastmod_at,
                if({is_hinted}, coalesce(nullif(u.hint, 'hot'), 'sitemap'), u.hint) AS hint,
                if({is_hinted} OR {is_sitemap}, least(u.next_due_at, {edits.now}), u.next_due_at) AS next_due_at)
            FROM {edits.rows("url_id IN (FROM differing)")} u JOIN news f USING (url_id)"""
    edits.put_judged(rows)
