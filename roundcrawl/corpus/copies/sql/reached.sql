-- The rows of clusters that a part notes. Inputs: found (which has buckets too), read, named, $shard.
SELECT *, url_id IN (FROM read) AS is_read, $shard AS shard FROM found WHERE is_read OR url_id IN (FROM named)
