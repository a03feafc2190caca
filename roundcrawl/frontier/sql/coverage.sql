-- A row of coverage for each host that the round touched. Inputs: by_host, $now, $round.
SELECT host, shard, to_timestamp($now) AS measured_at,
    coalesce(
        sum(COLUMNS(['known', 'fetched', 'listed', 'listed_fetched', 'live', 'overdue', 'hot_overdue'])), 0
    )::BIGINT AS '\0',
    sum(ages) / sum(live) / 3600 AS mean_age_hours, sum(current) / sum(live) AS share_current, $round AS round
FROM by_host GROUP BY host, shard
HAVING max(by_host.round) = $round AND sum(by_host.known) > 0
