-- Inputs: totals.
FROM (
    SELECT host, shard, unnest([0, 1, 2]) AS lane, unnest([due_hinted, due_revisits, due_discoveries]) AS urls,
        unnest([best_hinted, best_revisit, best_discovery]) AS best
    FROM totals)
WHERE urls > 0
