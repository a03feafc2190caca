-- A sample of live pages: what is known of their changes, and of their hosts'. Inputs: urls, hosts, $last_id.
SELECT u.shard, url_id, [u.checks, u.changes, u.changed_days, u.unchanged_days] AS page,
    if(h.host IS NULL, [0, 0, 0, 0], [h.checks, h.changes, h.changed_days, h.unchanged_days]) AS host,
    priority * boost
FROM urls u LEFT JOIN hosts h USING (host)
WHERE url_id <= $last_id::UBIGINT AND purpose = 'page' AND last_checked_at IS NOT NULL
