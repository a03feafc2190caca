-- The response behind each of some pages, with its latest render as `html` if it has one.
-- Inputs: wanted (url_id, fetched_round, depth), responses, rendered.
WITH renders AS (
    SELECT url_id, fetched_round AS round, arg_max(body, round) AS html, max(fetched_at) AS rendered_at
    FROM rendered SEMI JOIN wanted USING (url_id, fetched_round)
    GROUP BY url_id, fetched_round
)
SELECT r.* REPLACE (epoch(coalesce(rendered_at, fetched_at)) AS fetched_at), depth, html
FROM responses r
JOIN wanted w ON r.url_id = w.url_id AND r.round = w.fetched_round
LEFT JOIN renders h ON r.url_id = h.url_id AND r.round = h.round
