-- The ids of the kept pages in each of some LSH buckets: the newest, where a bucket is crowded.
-- Inputs: catalog, buckets (key), $most.
SELECT DISTINCT unnest(max_by(url_id, round, $most))
FROM (SELECT url_id, round, unnest(bands) AS key FROM catalog) SEMI JOIN buckets USING (key)
GROUP BY key
