-- The URLs that a recrawl moves to the front. Inputs: urls, $are_named, $now, $by_rule, $unreachable.
-- Unless it is named, a link that has never given a document is only made due, and its host may put it off.
-- One that is named is asked for with no validators, since those of some servers never change.
SELECT * REPLACE (
    if(NOT $are_named AND depth > 0 AND purpose = 'page' AND (
        (reason = 'noindex' AND checks = 0)
        OR (reason IN ('not_found', 'http_error', 'redirect') AND change_rate_per_day IS NULL)), NULL, 'operator') AS hint,
    $now AS next_due_at, 0 AS attempts, NULL AS check_result,
    if($are_named, NULL, etag) AS etag, if($are_named, NULL, last_modified) AS last_modified)
FROM urls
WHERE check_result IS NOT NULL OR coalesce(reason, '') NOT IN $by_rule
    AND ($are_named OR (last_fetched_at IS NOT NULL AND state <> 'excluded')
        OR reason IN $unreachable OR reason IN ('robots', 'use', 'login'))
