-- Sums over the URLs, in a few rows for each host. Most URLs just wait in the queue, and are spared the other figures.
-- Inputs: urls, $now.
SELECT host, shard, max(round) AS round, min(next_due_at) AS due_at, count(*) AS known,
    count_if(in_sitemap) AS listed
FROM urls WHERE last_fetched_at IS NULL AND purpose = 'page' AND state = 'queued' AND hint IS NULL
GROUP BY host, shard
UNION ALL BY NAME
SELECT host, shard, max(round) AS round,
    min(next_due_at) AS due_at, min(next_due_at) FILTER (hint IS NOT NULL) AS hinted_at,
    min(next_due_at) FILTER (purpose = 'sitemap' OR hint = 'sitemap') AS sitemap_at,
    min(next_due_at) FILTER (hint = 'ping') AS ping_at,
    count_if(counts) AS known, count_if(counts AND is_fetched) AS fetched,
    count_if(counts AND in_sitemap) AS listed, count_if(counts AND in_sitemap AND is_fetched) AS listed_fetched,
    count(age) AS live, sum(age) AS ages, sum(exp(-coalesce(change_rate_per_day, 0) * age / 86400)) AS current,
    count(age) FILTER (next_due_at < to_timestamp($now)) AS overdue,
    count(age) FILTER (hint = 'hot' AND age > 3600) AS hot_overdue
FROM (
    SELECT *, purpose = 'page' AND state <> 'excluded' AS counts, last_fetched_at IS NOT NULL AS is_fetched,
        if(purpose = 'page' AND last_checked_at IS NOT NULL, greatest($now - epoch(last_checked_at), 0), NULL) AS age
    FROM urls WHERE last_fetched_at IS NOT NULL OR NOT (purpose = 'page' AND state = 'queued' AND hint IS NULL))
GROUP BY host, shard
