-- The rows of the table meetings. A crowded bucket gives its newest pages, and one of each shard at least.
-- Inputs: posts, stored (the rows of buckets for their keys), $most, $round.
WITH members AS (
    SELECT key, url_id, page_shard, max(round) AS since, bool_or(is_posted) AS is_posted
    FROM (SELECT *, true AS is_posted FROM posts UNION ALL BY NAME SELECT *, false AS is_posted FROM stored)
    GROUP BY ALL
), shared AS (
    SELECT key, if(min(page_shard) = max(page_shard), min(page_shard), NULL) AS shard
    FROM members GROUP BY key HAVING count(*) > 1
)
SELECT key, url_id, page_shard, is_posted, shard, $round AS round
FROM members JOIN shared USING (key)
QUALIFY is_posted OR row_number() OVER (PARTITION BY key, is_posted ORDER BY since DESC, url_id) <= $most
    OR row_number() OVER (PARTITION BY key, is_posted, page_shard ORDER BY since DESC, url_id) = 1
ORDER BY shard
