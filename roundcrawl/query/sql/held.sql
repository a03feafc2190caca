SELECT h.url, h.host, h.reason, h.since_at AS held_at, u.detail, u.last_fetched_at, u.next_due_at
FROM internal.holds h JOIN internal.urls u USING (url_id)
WHERE h.state IN ('doubted', 'held') AND u.content_hash IS NOT NULL AND u.state <> 'excluded'
QUALIFY row_number() OVER (PARTITION BY url_id ORDER BY h.since_at) = 1
