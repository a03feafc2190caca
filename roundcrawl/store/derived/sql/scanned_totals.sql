-- Rows of host_totals, from all the URLs of some hosts. Most URLs are alike, and are first counted by kind.
-- Inputs: urls, $now.
WITH kinds AS (
    SELECT host, shard, purpose = 'page' AND state <> 'excluded' AS counts, last_fetched_at IS NOT NULL AS is_fetched,
        in_sitemap, hint, purpose = 'sitemap' AS is_sitemap,
        lane_of(next_due_at, hint, last_fetched_at) AS lane, next_due_at <= $now AS is_due,
        if(has_live_page(purpose, last_checked_at), last_checked_at, NULL) AS checked_at,
        coalesce(change_rate_per_day, 0) AS rate,
        count(*) AS urls, min(next_due_at) AS due_at, max(priority) AS best
    FROM urls GROUP BY ALL)
SELECT host,
    sum(if(counts, urls, 0))::BIGINT AS known, sum(if(counts AND is_fetched, urls, 0))::BIGINT AS fetched,
    sum(if(counts AND in_sitemap, urls, 0))::BIGINT AS listed,
    sum(if(counts AND in_sitemap AND is_fetched, urls, 0))::BIGINT AS listed_fetched,
    sum(if(age IS NOT NULL, urls, 0))::BIGINT AS live, sum(if(age IS NOT NULL AND is_due, urls, 0))::BIGINT AS overdue,
    sum(if(hint = 'hot' AND age > 3600, urls, 0))::BIGINT AS hot_overdue,
    sum(if(is_due AND lane = 0, urls, 0))::BIGINT AS due_hinted,
    sum(if(is_due AND lane = 1, urls, 0))::BIGINT AS due_revisits,
    sum(if(is_due AND lane = 2, urls, 0))::BIGINT AS due_discoveries,
    max(if(is_due AND lane = 0, best, NULL)) AS best_hinted, max(if(is_due AND lane = 1, best, NULL)) AS best_revisit,
    max(if(is_due AND lane = 2, best, NULL)) AS best_discovery,
    min(due_at) AS due_at, min(if(lane = 0, due_at, NULL)) AS hinted_at,
    min(if(is_sitemap OR hint = 'sitemap', due_at, NULL)) AS sitemap_at, min(if(hint = 'ping', due_at, NULL)) AS ping_at,
    min(if(hint = 'hot', checked_at, NULL)) AS hot_checked_at, $now AS scanned_at, sum(age * urls) AS ages,
    [
        sum(unchanged_after(rate, age, 0) * urls), sum(unchanged_after(rate, age, 1) * urls),
        sum(unchanged_after(rate, age, 2) * urls), sum(unchanged_after(rate, age, 3) * urls),
        sum(unchanged_after(rate, age, 4) * urls), sum(unchanged_after(rate, age, 5) * urls),
        sum(unchanged_after(rate, age, 6) * urls), sum(unchanged_after(rate, age, 7) * urls),
        sum(unchanged_after(rate, age, 8) * urls), sum(unchanged_after(rate, age, 9) * urls),
        sum(unchanged_after(rate, age, 10) * urls), sum(unchanged_after(rate, age, 11) * urls),
        sum(unchanged_after(rate, age, 12) * urls), sum(unchanged_after(rate, age, 13) * urls),
        sum(unchanged_after(rate, age, 14) * urls), sum(unchanged_after(rate, age, 15) * urls)
    ] AS unchanged,
    shard
FROM (SELECT *, if(checked_at IS NULL, NULL, greatest(epoch($now) - epoch(checked_at), 0)) AS age FROM kinds)
GROUP BY host, shard
