SELECT url AS source_url, unnest(targets) AS target_url, kind, unnest(texts) AS anchor_text,
    unnest(in_content) AND kind IN ('link', 'nofollow') AS in_content
FROM internal.outlinks o
SEMI JOIN (SELECT url_id, max((round, fetched_at)) AS version FROM internal.outlinks GROUP BY url_id) latest
    ON o.url_id = latest.url_id AND (o.round, o.fetched_at) = latest.version
WHERE target_purpose <> 'check'
