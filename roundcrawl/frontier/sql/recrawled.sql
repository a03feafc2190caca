-- The URLs that a recrawl moves to the front. Inputs: urls, $are_named, $now, $by_rule, $unreachable.
SELECT * REPLACE ('operator' AS hint, $now AS next_due_at, 0 AS attempts)
FROM urls
WHERE coalesce(reason, '') NOT IN $by_rule
    AND ($are_named OR (last_fetched_at IS NOT NULL AND state <> 'excluded')
        OR reason IN $unreachable OR reason = 'robots')
