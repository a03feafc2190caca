SELECT url, host, fetched_at, status, mime_type, headers, body, round
FROM internal.responses
SEMI JOIN (
    SELECT unnest(max(struct_pack(round, fetched_at, url_id))) FROM internal.responses GROUP BY url
) USING (url_id, round, fetched_at)
