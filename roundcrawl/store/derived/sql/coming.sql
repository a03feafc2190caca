-- The rows of due_times for some URLs. Inputs: urls, $now.
SELECT due_id_of(url_id, next_due_at) AS due_id, next_due_at AS due_at, host,
    lane_of(next_due_at, hint, last_fetched_at) AS lane, priority, has_live_page(purpose, last_checked_at) AS is_live,
    shard
FROM urls WHERE next_due_at > $now
