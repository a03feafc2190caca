-- What each host adds to its shard's gauges. Inputs: by_host, hosts.
SELECT shard, due_hinted + due_revisits + due_discoveries AS queued_urls, hot_overdue AS overdue_hot_pages, 0 AS held_hosts
FROM by_host
UNION ALL BY NAME SELECT shard, 1 AS parked_hosts FROM hosts WHERE parked_until_at IS NOT NULL OR backoff_seconds >= 600
