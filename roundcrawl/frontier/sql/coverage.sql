-- A row of coverage for each host that the round touched. Inputs: by_host, touched, $now, $round.
SELECT host, shard, $now AS measured_at, known, fetched, listed, listed_fetched, live, overdue, hot_overdue,
    ages / live / 3600 AS mean_age_hours, current / live AS share_current, $round AS round
FROM by_host SEMI JOIN touched USING (host) WHERE known > 0
