-- The latest render of each of some responses.
-- Inputs: wanted (url_id, fetched_round), rendered.
SELECT url_id, arg_max(body, round) AS html, epoch(max(fetched_at)) AS fetched_at
FROM rendered SEMI JOIN wanted USING (url_id, fetched_round)
GROUP BY url_id
