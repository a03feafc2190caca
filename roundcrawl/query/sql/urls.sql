SELECT
    u.url, u.host, u.purpose, u.state,
    CASE
        WHEN u.state <> 'queued' OR u.reason = 'purged' THEN u.reason
        WHEN regexp_replace(u.host, '^www\.', '') IN (
            SELECT regexp_replace(host, '^www\.', '') FROM hosts WHERE state = 'blocked'
        ) OR len([p FOR p IN b.patterns IF internal.matches_wildcard(p, u.host)]) > 0 THEN 'blocked'
        ELSE coalesce(u.reason, if(h.state = 'parked', h.problem, NULL), 'waiting')
    END AS reason,
    u.detail, u.status, u.depth, u.priority * coalesce(r.boost, 1) AS priority, u.discovered_from, u.in_sitemap,
    u.lastmod_at, u.hint, u.first_seen_at, u.last_fetched_at, u.next_due_at, u.change_rate_per_day
FROM internal.urls u LEFT JOIN hosts h USING (host)
LEFT JOIN internal.ranks r ON r.url_id = u.url_id
CROSS JOIN (SELECT list(host) AS patterns FROM hosts WHERE state = 'blocked' AND starts_with(host, '*.')) b
