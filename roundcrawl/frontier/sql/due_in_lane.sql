-- The URLs of one lane that are due. Each lane is read on its own, since the order of `urls` then lets DuckDB skip most
-- row groups. Inputs: urls, $lane (0 for hinted URLs, 1 for revisits, 2 for discoveries), $now.
SELECT *, $lane AS lane FROM urls
WHERE next_due_at <= to_timestamp($now) AND CASE $lane
    WHEN 0 THEN hint IS NOT NULL
    WHEN 1 THEN hint IS NULL AND last_fetched_at IS NOT NULL
    ELSE hint IS NULL AND last_fetched_at IS NULL
END
