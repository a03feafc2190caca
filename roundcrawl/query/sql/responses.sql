SELECT url, host, fetched_at, status, mime_type, headers, body, round
FROM internal.responses
SEMI JOIN (SELECT url_id, max(round) AS round FROM internal.responses GROUP BY url_id) USING (url_id, round)
