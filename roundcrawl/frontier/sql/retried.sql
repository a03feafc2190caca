-- URLs that new settings may let through, due at once. Inputs: urls, $now, $by_setting, $unreachable.
SELECT * REPLACE (
    if(content_hash IS NULL, 'queued', 'fetched') AS state, $now AS next_due_at, NULL AS reason, NULL AS detail,
    if(reason IN $unreachable, 'operator', hint) AS hint)
FROM urls WHERE reason IN list_concat($by_setting, $unreachable)
