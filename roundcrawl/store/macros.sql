-- What the engine's queries may call. The views have to run in a stock DuckDB, and call none of it.
CREATE MACRO host_of(url) AS regexp_extract(url, '://(\[[^\]]*\]|[^/:?]*)', 1);

-- The range lets DuckDB skip row groups.
CREATE MACRO is_among(shard, shards) AS shard BETWEEN list_min(shards) AND list_max(shards) AND shard IN shards;

-- Of the links to one URL, the least gives it its place: a seed's redirect, then a sitemap's, then the nearest.
-- One that is only checked comes last.
CREATE MACRO link_order(purpose, depth, hops) AS
    (purpose = 'check', purpose <> 'page' OR depth > 0, purpose = 'page', depth, hops);

-- The lanes of policy/frontier.py: hinted URLs, revisits and discoveries.
CREATE MACRO lane_of(next_due_at, hint, last_fetched_at) AS CASE
    WHEN next_due_at IS NULL THEN NULL WHEN hint IS NOT NULL THEN 0 WHEN last_fetched_at IS NOT NULL THEN 1 ELSE 2
END;

CREATE MACRO has_live_page(purpose, last_checked_at) AS purpose = 'page' AND last_checked_at IS NOT NULL;

CREATE MACRO due_id_of(url_id, due_at) AS xor(url_id, epoch_us(due_at)::UBIGINT);

-- The chance that a page has not changed, 2^step - 1 quarters of an hour after it had this age in seconds.
CREATE MACRO unchanged_after(change_rate_per_day, age, step) AS
    exp(-change_rate_per_day * (age + 900 * (2 ** step - 1)) / 86400);
