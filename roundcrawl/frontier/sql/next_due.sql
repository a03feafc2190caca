-- By shard, the commit's fields for when work is next due. Hinted URLs do not wait for a parked host.
-- Inputs: by_host, pings, paces.
SELECT shard,
    least(
        min(greatest(epoch(due_at), ready, blocked_until, parked_until)) FILTER (due_at IS NOT NULL),
        min(greatest(epoch(hinted_at), ready, blocked_until)) FILTER (hinted_at IS NOT NULL)) AS due_at,
    min(greatest(epoch(sitemap_at), ready, blocked_until, parked_until)) FILTER (sitemap_at IS NOT NULL)
        AS sitemap_due_at,
    min(greatest(epoch(ping_at), ready, blocked_until)) FILTER (ping_at IS NOT NULL) AS ping_due_at
FROM (
    SELECT host, shard, due_at, hinted_at, sitemap_at, ping_at FROM by_host
    UNION ALL SELECT host, shard, NULL, next_due_at, NULL, next_due_at FROM pings WHERE state = 'pending')
LEFT JOIN paces USING (host)
GROUP BY shard
