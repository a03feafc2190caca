-- Each shard's parts of the commit's gauges. `documents` is the change from the entries `before` to those `after`.
-- Inputs: by_host, hosts, held_urls, before, after.
SELECT shard, due_hinted + due_revisits + due_discoveries AS queued_urls, hot_overdue AS overdue_hot_pages FROM by_host
UNION ALL BY NAME SELECT shard, 1 AS parked_hosts FROM hosts WHERE parked_until_at IS NOT NULL OR backoff_seconds >= 600
UNION ALL BY NAME SELECT shard, count(DISTINCT host) AS held_hosts FROM held_urls
    WHERE content_hash IS NOT NULL AND state <> 'excluded' GROUP BY shard
UNION ALL BY NAME SELECT shard, 1 AS documents FROM after WHERE standing = 'kept'
UNION ALL BY NAME SELECT shard, -1 AS documents FROM before WHERE standing = 'kept'
