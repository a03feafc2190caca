-- By address, the starts that came less than $least seconds after the one $back before. Inputs: fetches, $round.
SELECT address, count(*) FROM (
    SELECT address, round, epoch(started_at) - lag(epoch(started_at), $back) OVER by_time AS span
    FROM fetches WHERE address IS NOT NULL WINDOW by_time AS (PARTITION BY address ORDER BY started_at))
WHERE round = $round AND span < $least GROUP BY address ORDER BY address
