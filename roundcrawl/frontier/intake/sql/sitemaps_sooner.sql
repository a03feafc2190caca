-- The sitemaps that a shorter interval brings forward. Inputs: urls, $seconds.
SELECT * REPLACE (to_timestamp(epoch(last_fetched_at) + $seconds) AS next_due_at)
FROM urls
WHERE purpose = 'sitemap' AND state = 'fetched' AND epoch(next_due_at) > epoch(last_fetched_at) + $seconds + 0.001
