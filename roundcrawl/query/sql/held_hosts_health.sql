-- For each held host: whether one of its documents is still well, and whether any answers with a redirect or a stand-in.
-- Inputs: the views.
SELECT
    host,
    bool_or(u.reason IS NULL AND h.parked_until_at IS NULL AND u.url NOT IN (SELECT url FROM held)) AS has_well_page,
    bool_or(u.state IN ('failed', 'redirected') AND u.status < 400) AS is_diverted
FROM internal.urls u LEFT JOIN internal.hosts h USING (host)
WHERE host IN (SELECT host FROM held) AND u.content_hash IS NOT NULL
GROUP BY host
