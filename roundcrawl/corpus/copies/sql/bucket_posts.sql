-- The rows of the table bucket_posts. Inputs: leaves and arrives, both with the columns of buckets.
SELECT key, url_id, page_shard, shard, round, bool_or(is_stored) AS is_stored
FROM (SELECT *, true AS is_stored FROM leaves UNION ALL SELECT *, false FROM arrives)
GROUP BY ALL ORDER BY shard
