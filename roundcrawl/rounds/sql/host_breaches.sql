-- Each start has to find a free connection, and to keep its gap from the host's last start or end. An end is taken a
-- little early, since times are rounded to microseconds. Inputs: fetches, $round, $slack.
WITH paced AS (FROM fetches WHERE required_gap_seconds IS NOT NULL),
events AS (
    SELECT host, round, epoch(started_at) AS moment, 1 AS step, required_gap_seconds, connections FROM paced
    UNION ALL
    SELECT host, NULL, epoch(started_at) + duration_ms / 1000 - 5e-6, -1, NULL, NULL FROM paced),
judged AS (
    SELECT host, round, sum(step) OVER by_time > connections AS is_crowded,
        moment - lag(moment) OVER by_time < required_gap_seconds - $slack AS is_early
    FROM events WINDOW by_time AS (PARTITION BY host ORDER BY moment, step ROWS UNBOUNDED PRECEDING))
SELECT host, count(*) FILTER (is_early), count(*) FILTER (is_crowded) FROM judged
WHERE round = $round AND (is_early OR is_crowded) GROUP BY host ORDER BY host
