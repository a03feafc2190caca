-- The latest links of earlier rounds, as links that are only checked, so that they move no known URL.
-- Inputs: stored, fresh (the links of this round, which replace them).
SELECT * REPLACE ('check' AS target_purpose, greatest(target_depth, 1) AS target_depth, NULL::VARCHAR AS listed_by)
FROM stored o ANTI JOIN fresh USING (url_id)
SEMI JOIN (SELECT url_id, max((round, fetched_at)) AS version FROM stored GROUP BY url_id) latest
    ON o.url_id = latest.url_id AND (o.round, o.fetched_at) = latest.version
WHERE kind IN ('link', 'image', 'redirect') AND target_purpose <> 'sitemap'
