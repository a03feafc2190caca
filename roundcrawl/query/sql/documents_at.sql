WITH live AS (
    SELECT url_id FROM internal.changes WHERE round <= at_round GROUP BY url_id HAVING arg_max(op, round) = 'upsert'
), version AS (
    SELECT url_id, max(round) AS round FROM internal.pages WHERE round <= at_round GROUP BY url_id
)
SELECT
    md5(url) AS doc_id, url, host, domain, title, text, language, description, published_at, canonical_url,
    word_count, json_ld, fields, details, signals, mime_type, content_hash, fetched_at, markdown,
    headline, authors, modified_at, tags, kind, comments
FROM internal.pages SEMI JOIN version USING (url_id, round) SEMI JOIN live USING (url_id)
