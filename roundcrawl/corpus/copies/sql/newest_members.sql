-- As in meetings.sql, for buckets that no page was posted to. Inputs: stored, $most.
SELECT key, url_id, page_shard FROM (SELECT key, url_id, page_shard, max(round) AS round FROM stored GROUP BY ALL)
QUALIFY row_number() OVER (PARTITION BY key ORDER BY round DESC, url_id) <= $most
    OR row_number() OVER (PARTITION BY key, page_shard ORDER BY round DESC, url_id) = 1
