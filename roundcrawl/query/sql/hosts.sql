WITH latest AS (
    FROM internal.standing_controls WHERE host IS NOT NULL
), covered AS (
    SELECT host, action, delay_seconds, until_at FROM latest
    UNION ALL
    SELECT h.host, p.action, p.delay_seconds, p.until_at
    FROM (FROM latest WHERE starts_with(host, '*.')) p JOIN internal.hosts h ON internal.matches_wildcard(p.host, h.host)
    UNION ALL
    SELECT h.host, p.action, p.delay_seconds, p.until_at
    FROM latest p JOIN internal.hosts h ON regexp_replace(h.host, '^www\.', '') = regexp_replace(p.host, '^www\.', '')
), in_force AS (
    SELECT
        host, bool_or(action IN ('block', 'purge')) AS is_blocked,
        max(delay_seconds) FILTER (action = 'throttle') AS throttle_seconds
    FROM covered
    WHERE until_at IS NULL OR to_timestamp(until_at) > now()
    GROUP BY host
)
SELECT
    host,
    CASE
        WHEN is_blocked THEN 'blocked'
        WHEN parked_until_at IS NOT NULL OR backoff_seconds >= 600 THEN 'parked'
        WHEN backoff_seconds > 0 OR held_until_at > now() THEN 'slowed'
        WHEN throttle_seconds > 0 THEN 'throttled'
        ELSE 'healthy'
    END AS state,
    problem, coalesce(pages, 0) AS pages, crawl_delay_seconds, throttle_seconds, backoff_seconds, latency_seconds,
    last_request_at,
    greatest(ready_at, parked_until_at, to_timestamp(epoch(last_request_at) + throttle_seconds)) AS ready_at,
    addresses, lastmod_trust, shard
FROM internal.hosts FULL JOIN in_force USING (host)
