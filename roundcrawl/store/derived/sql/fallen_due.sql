-- What URLs that are due add to the totals of their hosts. Inputs: fallen (host, shard, lane, priority, is_live).
SELECT host, shard, count_if(is_live) AS overdue,
    count_if(lane = 0) AS due_hinted, count_if(lane = 1) AS due_revisits, count_if(lane = 2) AS due_discoveries,
    max(if(lane = 0, priority, NULL)) AS best_hinted, max(if(lane = 1, priority, NULL)) AS best_revisit,
    max(if(lane = 2, priority, NULL)) AS best_discovery
FROM fallen WHERE lane IS NOT NULL GROUP BY host, shard
