-- URLs that are to be fetched for another purpose. Inputs: urls, $purpose, $now.
SELECT * REPLACE (
    $purpose AS purpose, $now AS next_due_at, 'queued' AS state, NULL AS reason, NULL AS detail, 0 AS attempts)
FROM urls
