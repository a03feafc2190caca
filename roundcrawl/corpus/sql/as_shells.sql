-- URLs whose stored body is an empty shell, and so no page. Inputs: urls, $round.
SELECT * REPLACE (
    'failed' AS state, 'shell' AS reason, NULL AS detail, NULL AS content_hash,
    NULL AS answer_hash, NULL AS etag, NULL AS last_modified, NULL AS last_checked_at, $round AS round)
FROM urls
