-- Deals whole clusters out into parts of about one size, the largest first. Inputs: clusters, pages, $parts, $shards.
WITH places AS (
    SELECT cluster, (sum(count(*)) OVER (ORDER BY count(*) DESC, cluster) - count(*)) * $parts // sum(count(*)) OVER () AS part
    FROM clusters GROUP BY cluster
)
SELECT url_id, cluster, true AS is_read, (part * $shards // $parts)::INTEGER AS shard
FROM clusters SEMI JOIN pages USING (url_id) JOIN places USING (cluster)
