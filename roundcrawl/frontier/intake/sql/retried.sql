-- URLs that new settings may let through, due at once. Inputs: urls, $now, $unreachable.
SELECT * REPLACE (
    if(content_hash IS NULL, 'queued', 'fetched') AS state, $now AS next_due_at, NULL AS reason, NULL AS detail,
    if(reason IN $unreachable, 'operator', hint) AS hint)
FROM urls
