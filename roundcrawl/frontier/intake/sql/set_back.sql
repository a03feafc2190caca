-- The URLs that were written under a clock that was ahead, each due after the wait that it was given then.
-- Inputs: urls, stages, $now, $ahead (a later time than this has not happened).
WITH rounds AS (
    SELECT round, max(greatest(started_at, finished_at)) AS ended_at FROM stages GROUP BY round HAVING ended_at > $ahead),
dated AS (
    SELECT *, greatest(ended_at, last_fetched_at, first_seen_at) AS written_at FROM urls LEFT JOIN rounds USING (round))
SELECT * EXCLUDE (ended_at, written_at) REPLACE (
    if(next_due_at > $now, to_timestamp(epoch($now) + greatest(epoch(next_due_at) - epoch(written_at), 0)), next_due_at)
        AS next_due_at,
    least(first_seen_at, $now) AS first_seen_at,
    if(last_fetched_at > $now, $now, last_fetched_at) AS last_fetched_at,
    if(last_checked_at > $now, $now, last_checked_at) AS last_checked_at)
FROM dated
WHERE written_at > $ahead
