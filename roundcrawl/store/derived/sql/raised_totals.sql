-- The hosts on which links have raised a due URL above the best of its lane. Inputs: raised, stored, $now.
SELECT host, r.shard, max(if(lane = 0, priority, NULL)) AS best_hinted,
    max(if(lane = 1, priority, NULL)) AS best_revisit, max(if(lane = 2, priority, NULL)) AS best_discovery
FROM raised r JOIN stored USING (host)
WHERE lane IS NOT NULL AND coalesce(r.due_at <= $now, true)
    AND coalesce(priority > CASE lane WHEN 0 THEN best_hinted WHEN 1 THEN best_revisit ELSE best_discovery END, true)
GROUP BY host, r.shard
