-- The rows of the table address_askers. Inputs: hosts, $last (the last round).
SELECT address, list(DISTINCT shard ORDER BY shard) AS shards, $last + 1 AS round
FROM (SELECT unnest(asked_addresses) AS address, shard FROM hosts WHERE round = $last)
GROUP BY address
