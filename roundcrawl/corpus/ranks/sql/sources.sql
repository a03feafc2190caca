-- The node of each document of a shard, with the version of its latest links. Inputs: outlinks, nodes, $shard.
SELECT url_id, node, max((round, fetched_at)) AS version FROM outlinks JOIN nodes USING (url_id)
WHERE is_document AND nodes.shard = $shard GROUP BY url_id, node
