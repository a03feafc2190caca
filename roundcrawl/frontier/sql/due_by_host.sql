-- In each shard and lane, the best hosts that can be served in the round. Only hinted URLs are tried on a parked host.
-- Inputs: due, paces, $now, $seconds, $most_hosts.
SELECT shard, host, lane, urls, greatest(ready - $now, 0) AS wait,
    coalesce(crawl_delay_seconds, 0), coalesce(latency_seconds, 0)
FROM due LEFT JOIN paces USING (host)
WHERE wait < $seconds AND greatest(blocked_until, if(lane = 0, NULL, parked_until), 0) <= $now
QUALIFY row_number() OVER (PARTITION BY shard, lane ORDER BY best DESC, host) <= $most_hosts
