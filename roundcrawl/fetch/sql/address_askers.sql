-- The shards that wanted a turn at each address in a round. Inputs: hosts, $round.
SELECT address, list(DISTINCT shard ORDER BY shard)
FROM (SELECT unnest(asked_addresses) AS address, shard FROM hosts WHERE round = $round)
GROUP BY address
