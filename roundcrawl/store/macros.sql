-- What the engine's queries may call. The views have to run in a stock DuckDB, and call none of it.
CREATE MACRO host_of(url) AS regexp_extract(url, '://(\[[^\]]*\]|[^/:?]*)', 1);

-- The range lets DuckDB skip row groups.
CREATE MACRO is_among(shard, shards) AS shard BETWEEN list_min(shards) AND list_max(shards) AND shard IN shards;

-- Of the links to one URL, the least gives it its place: a seed's redirect, then a sitemap's, then the nearest.
CREATE MACRO link_order(purpose, depth, hops) AS (purpose <> 'page' OR depth > 0, purpose = 'page', depth, hops);
