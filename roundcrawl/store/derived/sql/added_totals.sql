-- Stored totals with their gains, which bring no live page. Inputs: parts (the rows of both).
SELECT host,
    coalesce(sum(COLUMNS([
        'known', 'fetched', 'listed', 'listed_fetched', 'live', 'overdue', 'hot_overdue',
        'due_hinted', 'due_revisits', 'due_discoveries'])), 0)::BIGINT AS '\0',
    max(COLUMNS(['best_hinted', 'best_revisit', 'best_discovery'])) AS '\0',
    min(COLUMNS(['due_at', 'hinted_at', 'sitemap_at', 'ping_at', 'hot_checked_at'])) AS '\0',
    any_value(COLUMNS(['scanned_at', 'ages', 'unchanged'])) AS '\0', shard
FROM parts GROUP BY host, shard
