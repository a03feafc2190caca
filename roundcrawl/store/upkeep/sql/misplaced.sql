-- Inputs: stored (the rows of the table $name), owners.
SELECT DISTINCT $name, 'a host in a shard that does not own it', host FROM stored JOIN owners USING (host)
WHERE shard <> owner
