WITH superseded AS (
    SELECT url_id, round, lead(fetched_at) OVER (PARTITION BY url_id ORDER BY round) AS superseded_at
    FROM internal.responses
    QUALIFY superseded_at IS NOT NULL
), extracted AS (
    SELECT url_id, fetched_round, max(round) AS page_round FROM internal.pages GROUP BY ALL
)
SELECT
    md5(r.url) AS doc_id, r.url, r.host, r.fetched_at, s.superseded_at, p.title, p.text, p.content_hash,
    r.status, r.mime_type, r.headers, r.body, r.round
FROM internal.responses r
JOIN superseded s ON s.url_id = r.url_id AND s.round = r.round
LEFT JOIN extracted e ON e.url_id = r.url_id AND e.fetched_round = r.round
LEFT JOIN internal.pages p ON p.url_id = e.url_id AND p.round = e.page_round
