-- Hosts that lie in another shard than their owner, or whose seeds name another domain. Inputs: placed, owners, seeds.
SELECT host FROM placed JOIN owners USING (host) WHERE shard <> owner
UNION
SELECT host FROM seeds s JOIN owners o USING (host) WHERE s.domain <> o.domain
