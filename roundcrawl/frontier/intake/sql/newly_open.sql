-- The URLs that other credentials may open, due at once. With $reads_all every page is, to be parsed again.
-- Inputs: urls, $now, $refusals, $reads_all.
SELECT * REPLACE (
    if(content_hash IS NULL, 'queued', 'fetched') AS state, $now AS next_due_at, NULL AS reason, NULL AS detail,
    0 AS attempts, NULL AS etag, NULL AS last_modified, NULL AS answer_hash)
FROM urls
WHERE reason IN $refusals OR ($reads_all AND state = 'fetched') OR (reason = 'bad_sitemap' AND state = 'failed')
