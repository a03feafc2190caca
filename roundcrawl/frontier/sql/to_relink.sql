-- Fetched pages that come nearer to a seed, due for a fetch that parses them again. Inputs: urls, depths, $now.
SELECT u.* REPLACE (NULL AS etag, NULL AS last_modified, NULL AS answer_hash, $now AS next_due_at)
FROM urls u JOIN depths d USING (url_id)
WHERE d.depth < u.depth AND state = 'fetched'
