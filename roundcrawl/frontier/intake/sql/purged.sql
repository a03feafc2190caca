-- The fetched URLs of purged hosts, queued for the day on which the block is lifted. Inputs: urls, $now.
SELECT * REPLACE ('queued' AS state, 'purged' AS reason, NULL AS detail, NULL AS hint, $now AS next_due_at)
FROM urls WHERE last_fetched_at IS NOT NULL
