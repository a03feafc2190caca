-- Inputs: urls, $now.
SELECT url_id, purpose = 'page' AS is_page, depth, hops, linker_bits,
    lane_of(next_due_at, hint, last_fetched_at) AS lane, has_live_page(purpose, last_checked_at) AS is_live,
    if(next_due_at > $now, next_due_at, NULL) AS due_at, shard
FROM urls
